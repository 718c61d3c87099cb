"""Sets up a study in a folder of its own."""

import shutil
from pathlib import Path

from rrm.config.errors import UserError
from rrm.config.params import template_dir

FILES = ("Snakefile", "params.yaml", "claims.yaml", "dvc.yaml", "workflow/curves.json")
APPENDED = (".gitignore", ".gitattributes")
DOTFILES = (*APPENDED, ".dvcignore", ".dvc/config", ".dvc/.gitignore")
FOLDERS = ("profiles", "tuning")
# A checkout's experiments run their own copy of the package. A study has none.
OWN_PACKAGE = 'PYTHONPATH="$PWD:$PYTHONPATH" '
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
    (folder / "dvc.yaml").write_text((source / "dvc.yaml").read_text().replace(OWN_PACKAGE, ""))
    for name in kept & set(map(Path, APPENDED)):
        with (folder / name).open("a") as file:
            file.write("\n" + (source / name).read_text())
