"""Asks `rrm.probing` what only JAX can tell, without importing JAX into this process.

An answer is cached with the checksum of each file that it came from, and holds while they do.
"""

import hashlib
import json
import os
import subprocess
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import psutil

from rrm.config.errors import OptionError
from rrm.records.hashing import digest, package_versions

PACKAGE_PARENT = Path(__file__).resolve().parents[2]
MOST_WORKERS = 8  # each holds several hundred MB
MOST_VERSIONS = 32  # of one answer, in the cache
_idle: dict[str, list[subprocess.Popen[str]]] = defaultdict(list)  # by their flags


def cache_dir() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "rrm"
    return Path(os.environ.get("RRM_CACHE") or default)


def dismiss_workers() -> None:
    while _idle:
        for worker in _idle.popitem()[1]:
            worker.communicate()


@cache
def _libraries() -> list[Any]:
    return [package_versions(), version("numpy"), version("pydantic"), sys.version_info[:2]]


@dataclass(frozen=True)
class Question:
    function: str  # in rrm.probing
    arguments: list[Any]
    same_as: Any = None  # stands for the arguments in the cache, where some of them don't matter


class Probe:
    """Reads each file once, so make a new one to see an edit."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._path = [Path(entry).absolute() for entry in sys.path]
        flags = {k: x for k, x in os.environ.items() if k.startswith(("JAX_", "XLA_FLAGS"))}
        self._flags = dict(sorted((flags | {"JAX_PLATFORMS": "cpu", "PJRT_NPROC": "1"}).items()))
        self._replies: dict[str, dict[str, Any]] = {}
        self.checksum = cache(self._read_checksum)

    def ask(self, question: Question) -> Any:
        """The answer, or an OptionError."""
        key = self._key(question)
        reply = self._cached(key) or self._answer(question, key)
        if "problem" in reply:
            raise OptionError(reply["key"], reply["problem"])
        return reply["answer"]

    def data_digest(self, question: Question) -> str:
        """Of the data files that were read for an answer that is already in."""
        return self._replies[self._key(question)]["data"]

    def own_files(self) -> dict[str, str | None]:
        """The checksums of rrm's and the study's files that the answers so far came from."""
        names = {name for reply in self._replies.values() for name in reply["files"]}
        folders = {x: PACKAGE_PARENT if x.startswith("rrm/") else self.root for x in sorted(names)}
        return {
            name: self.checksum(name)
            for name, folder in folders.items()
            if not Path(name).is_absolute() and (folder / name).is_file()
        }

    def prepare(self, questions: list[Question], progress: str = "") -> None:
        """Has the new ones answered on all cores, so that `ask` need not wait."""
        keyed = {self._key(question): question for question in questions}
        new = {key: question for key, question in keyed.items() if not self._cached(key)}
        if len(new) < 2:
            return
        from rich.console import Console
        from rich.progress import track

        if progress:
            print(progress.format(len(new)), file=sys.stderr, flush=True)
        cores = len(getattr(psutil.Process(), "cpu_affinity", lambda: [0])())
        pool = ThreadPoolExecutor(min(cores, MOST_WORKERS, 1 + len(new) // 3))
        try:
            replies, console = pool.map(self._answer, new.values(), new), Console(stderr=True)
            for reply in track(replies, "tracing", len(new), console=console, disable=not progress):
                if "problem" in reply and progress:  # `ask` will raise it
                    break
        finally:
            pool.shutdown(cancel_futures=True)

    def _key(self, question: Question) -> str:
        asked = question.arguments if question.same_as is None else question.same_as
        return digest([question.function, asked, self._flags, _libraries()])

    def _read_checksum(self, name: str) -> str | None:
        """Of the file that an import of this name would find, or of a folder's listing."""
        folders = [PACKAGE_PARENT] if name.startswith("rrm/") else [self.root, *self._path]
        for path in (Path(folder, name) for folder in folders):
            with suppress(OSError):
                listing = path.is_dir() and repr(sorted(x.name for x in path.iterdir())).encode()
                return hashlib.sha256(listing or path.read_bytes()).hexdigest()[:16]
        return None

    def _name(self, file: Path) -> str:
        """Relative where it can be, so that copies of a study or of the package share answers."""
        ours = file.is_relative_to(PACKAGE_PARENT / "rrm")
        folders = [PACKAGE_PARENT] if ours else [self.root, *self._path]
        names = (file.relative_to(x).as_posix() for x in folders if file.is_relative_to(x))
        return min(names, key=len, default=str(file))

    def _cached(self, key: str) -> dict[str, Any] | None:
        for path in () if key in self._replies else _versions(key):
            with suppress(OSError, ValueError, KeyError, TypeError):
                reply = json.loads(path.read_bytes())
                if all(self.checksum(name) == x for name, x in reply["files"].items()):
                    self._replies[key] = reply
                    break
        return self._replies.get(key)

    def _answer(self, question: Question, key: str) -> dict[str, Any]:
        started = time.time()
        where = {"root": self.root, "path": self._path, "package_parent": PACKAGE_PARENT}
        asked = {"function": f"rrm.probing.{question.function}", "arguments": question.arguments}
        reply = self._replies[key] = _ask_a_worker(where | asked, self._flags)
        read = {Path(file): self._read_checksum(file) for file in reply.get("files", [])}
        reply["files"] = {self._name(file): checksum for file, checksum in read.items()}
        reply["data"] = digest(sorted(str(read[Path(file)]) for file in reply.get("data", [])))
        with suppress(OSError):  # it is only a cache
            # A file that was saved meanwhile may have been read as it was before.
            saved = (file.stat().st_mtime for file in read if file.exists())
            if "answer" in reply and not any(started <= x <= time.time() for x in saved):
                for old in _versions(key)[MOST_VERSIONS:]:
                    old.unlink()
                path = cache_dir() / "answers" / key / f"{time.time_ns()}.json"
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(json.dumps(reply))
        return reply


def _versions(key: str) -> list[Path]:
    """The newest first."""
    return sorted((cache_dir() / "answers" / key).glob("*.json"), reverse=True)


def _ask_a_worker(question: dict[str, Any], flags: dict[str, str]) -> dict[str, Any]:
    idle = _idle[digest(flags)]
    try:
        worker = idle.pop()
    except IndexError:
        command = [sys.executable, "-P", str(Path(__file__).parents[1] / "probing/worker.py")]
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        # A group of its own, so that Ctrl-C reaches only us. It ends when its input does.
        worker = subprocess.Popen(command, env=os.environ | flags, process_group=0, **pipes)
    assert worker.stdin and worker.stdout
    with suppress(BrokenPipeError):
        print(json.dumps(question, default=str), file=worker.stdin, flush=True)
    if not (line := worker.stdout.readline()):
        return {"key": "name", "problem": f"ended Python with status {worker.wait()}."}
    reply = json.loads(line)
    if reply.pop("reusable"):
        idle.append(worker)
    else:
        worker.communicate()
    return reply
