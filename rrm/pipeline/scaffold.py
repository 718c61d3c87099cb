"""Sets up a study in a folder of its own."""

import shutil
from pathlib import Path

from ruamel.yaml import YAML

from rrm.config.errors import UserError
from rrm.config.params import template_dir

FILES = ("Snakefile", "params.yaml", "claims.yaml", "dvc.yaml", "workflow/curves.json")
APPENDED = (".gitignore", ".gitattributes")
DOTFILES = (*APPENDED, ".dvcignore", ".dvc/config", ".dvc/.gitignore")
FOLDERS = ("profiles", "tuning")
SNAKEFILE = '''\
"""The rules come with rrm, and are upgraded with it. Add your own below."""

from rrm.config.params import template_dir


include: template_dir() / "Snakefile"


workflow.default_target = "all"
'''


def create_study(folder: Path) -> None:
    source = template_dir()
    names = [Path(name) for name in (*FILES, *DOTFILES)]
    for part in FOLDERS:
        names += [p.relative_to(source) for p in (source / part).rglob("*") if p.is_file()]
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} is a file. Name a folder.")
    kept = {name for name in names if (folder / name).exists()}
    # A new git or DVC repository may have these already.
    clashes = sorted(str(name) for name in kept if not str(name).startswith("."))
    if clashes:
        raise UserError(f"{folder} already has {', '.join(clashes)}. Nothing was changed.")
    for name in set(names) - kept:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / name, folder / name)
    (folder / "Snakefile").write_text(SNAKEFILE)
    for name in kept & set(map(Path, APPENDED)):
        with (folder / name).open("a") as file:
            file.write("\n" + (source / name).read_text())

    # Here the code is an installed package that DVC can't watch, so Snakemake alone decides.
    yaml = YAML()
    pipeline = yaml.load(folder / "dvc.yaml")
    stage = pipeline["stages"]["all"]
    stage["cmd"] = "snakemake --cores all"
    stage["deps"].remove("rrm")
    stage["always_changed"] = True
    yaml.dump(pipeline, folder / "dvc.yaml")
