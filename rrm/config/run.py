"""A RunConfig is the fully resolved description of one run."""

from collections.abc import Iterator
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

Section = dict[str, Any]  # a component's `name` and all its options
Effort = Literal["none", "light", "full"]
KINDS = ("env", "agent", "bonus", "memory", "stack")


class RunConfig(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    task: str  # the labels in params.yaml
    method: str
    rung: int = 0  # of the task's ladder, whose options are in `env`
    seed: int
    steps: int
    optimise: Effort = "full"  # how hard the compiler tries
    env: Section
    agent: Section
    bonus: Section
    memory: Section | None = None
    stack: Section | None = None
    evaluate: Section | None = None

    def components(self) -> Iterator[tuple[str, str, Section]]:
        """Yield the `--set` key, the kind and the section of each component, and of each part."""
        for kind in KINDS:
            yield from _components(kind, kind, getattr(self, kind))

    def flat(self) -> dict[str, Any]:
        """Return the labels, and every option under its `--set` key."""
        flat = self.model_dump(include={"task", "method", "rung", "seed", "steps", "optimise"})
        for key, _, section in self.components():
            flat |= {f"{key}.{option}": value for option, value in section.items()}
        return flat

    @property
    def place(self) -> str:
        """This is `clock-rung-2`, or on rung 0 `clock`."""
        return f"{self.task}-rung-{self.rung}" if self.rung else self.task

    def seeded(self, seed: int) -> "RunConfig":
        return self.model_copy(update={"seed": seed})


def parts_of(bonus: Section) -> dict[str, tuple[Section, Section | None]]:
    """Return by label each part of a product or a sum, and its memory."""
    parts = bonus["of"] if isinstance(bonus.get("of"), dict) else {}
    return {label: (part["bonus"], part["memory"]) for label, part in parts.items()}


def without_parts(bonus: Section) -> Section:
    return {key: x for key, x in bonus.items() if key != "of" or not isinstance(x, dict)}


def _components(key: str, kind: str, section: Section | None) -> Iterator[tuple[str, str, Section]]:
    if section is None:
        return
    if kind != "bonus":
        yield key, kind, section
        return
    yield key, kind, without_parts(section)
    for label, (bonus, memory) in parts_of(section).items():
        yield from _components(f"{key}.of.{label}", "bonus", bonus)
        yield from _components(f"{key}.of.{label}.memory", "memory", memory)
