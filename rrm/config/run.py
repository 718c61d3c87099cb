"""The fully resolved description of one run."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

Section = dict[str, Any]  # a component's `name` and all its options
Effort = Literal["none", "light", "full"]


class RunConfig(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    task: str  # the labels in params.yaml
    method: str
    seed: int
    steps: int
    optimise: Effort = (
        "full"  # how hard the compiler tries. It changes rounding, so it is part of a run.
    )
    env: Section
    agent: Section
    bonus: Section
    memory: Section | None = None
    stack: Section | None = None
    evaluate: Section | None = None

    def sections(self) -> dict[str, Section]:
        """The components that this run has, by kind."""
        kinds = ("env", "agent", "bonus", "memory", "stack")
        return {kind: getattr(self, kind) for kind in kinds if getattr(self, kind) is not None}

    def flat(self) -> dict[str, Any]:
        """The labels, and every option under its `--set` key."""
        flat = self.model_dump(include={"task", "method", "seed", "steps", "optimise"})
        for kind, section in self.sections().items():
            flat |= {f"{kind}.{option}": value for option, value in section.items()}
        return flat
