"""Puts a new report in its folder, and loses no file that rrm didn't write there."""

import base64
import json
import os
import re
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import unquote

from rrm.records import files
from rrm.records.work import set_aside

WRITTEN = ".written.json"  # each file that rrm wrote, with its checksum
SUBFOLDERS = ("figures", "tables")
_LINK = re.compile(rf'(?:href|src)="((?:{"|".join(SUBFOLDERS)})/[^"]+)"')


def _files_in(folder: Path) -> dict[str, Path]:
    found = (path for part in (".", *SUBFOLDERS) for path in (folder / part).glob("*"))
    return {path.relative_to(folder).as_posix(): path for path in found if path.is_file()}


def _shown_by_page(present: dict[str, Path]) -> list[str]:
    """Return the files that rrm's page links, or holds as pictures."""
    page = present["index.html"].read_text("utf-8", "replace") if "index.html" in present else ""
    if "<title>rrm: " not in page:
        return []
    pictures = (name for name in present if name.startswith("figures/picture-"))
    held = [
        x for x in pictures if f',{base64.b64encode(present[x].read_bytes()).decode()}"' in page
    ]
    return [*map(unquote, _LINK.findall(page)), *held]


def _written(present: dict[str, Path]) -> dict[str, str | None]:
    """Without the list, the page says which files are rrm's, and nothing says they are unedited."""
    try:
        listed = json.loads(present[WRITTEN].read_bytes())["files"]
        return {**listed, WRITTEN: files.checksum(present[WRITTEN])}
    except (KeyError, ValueError, TypeError):
        return dict.fromkeys(_shown_by_page(present))


def _has(path: Path, checksum: str | None) -> bool:
    return path.is_file() and not path.is_symlink() and files.checksum(path) == checksum


def _keep(root: Path, folder: Path, names: list[str]) -> None:
    """Set the files aside in one folder, under their own names."""
    with TemporaryDirectory() as temporary:
        (empty := Path(temporary, folder.name)).mkdir()
        kept = set_aside(root, empty, "reports")
    for name in names:
        (kept / name).parent.mkdir(exist_ok=True)
        shutil.move(folder / name, kept / name)
    listed = ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")
    print(f"Files in {folder} that may hold your work are now in {kept}: {listed}.", flush=True)


def install(draft: Path, folder: Path, root: Path) -> None:
    """Copy the draft's files to `folder`, and remove those of the report before it.

    Any other file stays. One that is in the way, or that was edited, is set aside in `root`.
    """
    new = {name: files.checksum(path) for name, path in sorted(_files_in(draft).items())}
    files.write_json(draft / WRITTEN, {"format": files.FORMAT, "files": new})
    new[WRITTEN] = files.checksum(draft / WRITTEN)
    present = _files_in(folder)
    old = {name: x for name, x in _written(present).items() if name in present}
    precious = [
        name
        for name in sorted(old | new)
        if os.path.lexists(folder / name)
        and not any(_has(folder / name, known.get(name)) for known in (old, new))
    ]
    precious += [x for x in SUBFOLDERS if os.path.lexists(folder / x) and not (folder / x).is_dir()]
    if precious:
        _keep(root, folder, precious)
    for name in old.keys() - new.keys():
        (folder / name).unlink(missing_ok=True)
    for name in new:  # the list comes last
        files.write_bytes(folder / name, (draft / name).read_bytes())
