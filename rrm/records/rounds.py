"""An invocation's plan files, from which its jobs learn what to do.

A target is reached in rounds: the records of one say which runs the next needs.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter

from rrm.records import files
from rrm.records.plan import Plan, Sweep
from rrm.records.work import STATE

PLANS = STATE / "plans"
Stored = TypeVar("Stored")


@dataclass(frozen=True)
class Goal:
    """This is what a target asks for, whichever records exist."""

    target: str
    invocation: str
    plan: Plan  # with the seeds of the first stage. For `publish` it is the whole scale.
    sweeps: list[Sweep] = field(default_factory=list)  # that `tune` has no choice for
    selected: list[str] = field(default_factory=list)  # the conditions and computations to publish

    @property
    def path(self) -> Path:
        return PLANS / self.invocation / self.target / "goal.json"

    def round_path(self, number: int) -> Path:
        return self.path.with_name(f"{number}.json")


@dataclass(frozen=True)
class Round:
    """This is what a goal needs, as far as the records so far can say."""

    invocation: str
    plan: Plan  # the runs and computations
    is_last: bool  # whether no result of them can call for more
    products: dict[str, list[str]] = field(default_factory=dict)  # by file, the records it is from
    to_publish: Plan | None = None  # the conditions and computations that those files will hold
    jobs: list[list[str]] = field(default_factory=list)  # the hashes that each job trains, in order


def save(path: Path, value: Goal | Round) -> None:
    files.write_bytes(path, TypeAdapter(type(value)).dump_json(value))


def load(path: Path, kind: type[Stored]) -> Stored:
    return TypeAdapter(kind).validate_json(path.read_bytes())


def round_paths(root: Path) -> list[Path]:
    """Return those of the latest invocation, the newest first."""
    paths = (root / PLANS).glob("*/*/[0-9]*.json")
    return sorted(paths, key=lambda path: (path.stat().st_mtime_ns, path.name), reverse=True)


def latest_plan(root: Path) -> Plan | None:
    try:
        return load(round_paths(root)[0], Round).plan
    except (IndexError, OSError, ValueError):  # there is none, or another release wrote it
        return None
