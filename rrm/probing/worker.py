"""The process behind `rrm.planning.probe`. It reads a question a line, and writes a reply a line.

A reply lists every file that its answer came from. So that this list is short, and no answer comes
from an old file, rrm and the study's modules are imported anew for each question.
"""

import gc
import importlib
import json
import os
import sys
import sysconfig
import traceback
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

# Every library that rrm traces with. One that arrives later ends the process: see `_forget`.
import flax.linen  # noqa: F401
import gymnax  # noqa: F401
import jax
import optax  # noqa: F401
import psutil  # noqa: F401
from pydantic import BaseModel, Field  # noqa: F401

for optional in ("flatbuffers", "xminigrid"):
    with suppress(ImportError):
        importlib.import_module(optional)

# The libraries' versions are in every question. These hold tasks, so their files count as well.
KEPT = {"gymnax", "xminigrid", "__main__"}
LIBRARIES = {name.partition(".")[0] for name in sys.modules} - KEPT
LIBRARIES |= sys.stdlib_module_names
_INSTALLED = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})
_opened: set[str] = set()


def _note_reads(event: str, arguments: tuple[Any, ...]) -> None:
    if event in ("open", "os.listdir", "os.scandir") and isinstance(arguments[0], str | Path):
        writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        imports = sys._getframe(1).f_code.co_filename.startswith("<frozen importlib")
        if not writes and not imports:
            _opened.add(os.path.abspath(arguments[0]))  # noqa: PTH100


def _loaded() -> dict[str, str]:
    """Each module that is no library's, with its file. A folder without an __init__.py has none."""
    others = (name for name in [*sys.modules] if name.partition(".")[0] not in LIBRARIES)
    return {name: getattr(sys.modules[name], "__file__", None) or "" for name in others}


def _forget(modules: dict[str, str], root: str) -> bool:
    """Whether all could be forgotten. An outside package may not bear a second import."""
    outside = False
    for name, file in modules.items():
        top = name.partition(".")[0]
        if top in KEPT:
            continue
        in_study = file.startswith(root) and not file.startswith(_INSTALLED)
        outside |= bool(file) and top != "rrm" and not in_study
        del sys.modules[name]
    return not outside


def _problem(error: Exception) -> dict[str, Any]:
    errors = importlib.import_module("rrm.config.errors")
    if isinstance(error, errors.UserError):
        return {"key": getattr(error, "key", ""), "problem": getattr(error, "problem", str(error))}
    frames = traceback.extract_tb(error.__traceback__)[1:]
    elsewhere = [f for f in frames if not f.filename.startswith((*_INSTALLED, "<"))]
    theirs = [f for f in elsewhere if not f.filename.startswith(str(Path(__file__).parents[1]))]
    place = f" at {last[-1].filename}:{last[-1].lineno}" if (last := theirs or elsewhere) else ""
    cause = str(error).partition("\n")[0]
    return {"key": "name", "problem": f"raised {type(error).__name__}{place}: {cause}"}


def reply_to(question: dict[str, Any]) -> dict[str, Any]:
    os.chdir(question["root"])
    importlib.invalidate_caches()
    sys.path[:] = [question["package_parent"]]
    importlib.import_module("rrm")
    sys.path[:] = question["path"]
    _opened.clear()
    flags = dict(jax.config.values)
    try:
        reply = {"answer": resolve_name(question["function"])(*question["arguments"])}
    except Exception as error:  # a user's code may raise anything
        reply = _problem(error)
    modules = _loaded()
    code = set(filter(None, modules.values()))
    read = {x for x in _opened if not x.startswith(("/proc/", "/sys/", "/dev/"))} - set(sys.path)
    data = sorted(x for x in read - code if not x.startswith(_INSTALLED))
    reusable = _forget(modules, question["root"]) and flags == jax.config.values
    return reply | {"files": sorted(code | read), "data": data, "reusable": reusable}


if __name__ == "__main__":
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # what a user's code prints is no reply
    gc.freeze()
    gc.set_threshold(200_000, 50, 100)  # tracing makes many objects, and few cycles
    sys.addaudithook(_note_reads)
    for line in sys.stdin:
        print(json.dumps(reply_to(json.loads(line))), file=replies, flush=True)
    os._exit(0)
