"""Every component's options build on these."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator

from rrm.config.errors import AMBIGUOUS

TRACED = "traced"
"""Marks a float that enters the compiled program as an argument, so sweeps share a compilation."""

Count = Annotated[int, Field(ge=1, lt=2**31)]
Copies = Annotated[int, Field(ge=1, le=2**20)]  # of a task, side by side
Natural = Annotated[int, Field(ge=0, lt=2**31)]
Positive = Annotated[float, Field(gt=0)]
Fraction = Annotated[float, Field(ge=0, le=1)]
Discount = Annotated[float, Field(gt=0, le=1)]
Rate = Annotated[float, Field(gt=0), TRACED]
Weight = Annotated[float, Field(ge=0), TRACED]
Share = Annotated[float, Field(ge=0, le=1), TRACED]


def unambiguous(count: Any) -> Any:
    values = count if isinstance(count, list) else [count]
    for text in values:
        if isinstance(text, str) and AMBIGUOUS.fullmatch(text.strip()):
            whole = text.strip().partition(".")[0]
            raise ValueError(f"is ambiguous. Write {whole} or {whole}000")
    return count


class Options(BaseModel):
    """Options are immutable, and refuse unknown keys."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        validate_default=True,
        use_attribute_docstrings=True,
    )

    @field_validator("*", mode="before")
    @classmethod
    def _numbers_are_numbers(cls, value: Any, info: ValidationInfo) -> Any:
        field = cls.model_fields[str(info.field_name)]
        if isinstance(value, bool) and field.annotation in (int, float):
            raise ValueError("should be a number")
        return unambiguous(value) if field.annotation in (int, int | None, list[int]) else value

    @classmethod
    def traced(cls) -> list[str]:
        return sorted(name for name, field in cls.model_fields.items() if TRACED in field.metadata)


class EnvOptions(Options):
    gamma: Discount = 0.99
    """Discount per tick."""
    repeat: Annotated[int, Field(ge=1, le=64)] = 1
    """Ticks for which each action is held."""

    @property
    def full_stack(self) -> int | None:
        """The frame stack that makes the task Markov, if it is known."""
        return None


class MemoryOptions(Options):
    size: Count = 64
    """Length of the state vector."""


class BonusOptions(Options):
    scale: Weight = 0.1
    """Weight of the intrinsic return against the extrinsic one."""
    centre: bool = True
    """Subtract the batch's mean bonus, so that merely staying alive earns nothing."""
    episodic: bool = True
    """If false, intrinsic returns run on across the ends of episodes."""
    gamma: Annotated[float, Field(gt=0, lt=1)] = 0.99
    """Discount of intrinsic rewards, per step."""


class LearnedBonusOptions(BonusOptions):
    width: Count = 64
    """Width of the predictor's layers."""
    learning_rate: Rate = 1e-3
    """The predictor's Adam step size."""
    minibatches: Count = 4
    """Most gradient steps per batch: the largest common divisor with its columns is used."""
    passes: Count = 1
    """Passes over each batch. CFN draws a new batch for each."""


class AgentOptions(Options):
    num_envs: Copies = 32
    """Environments stepped side by side."""
    rollout: Count = 128
    """Steps of each environment between updates."""


class DeepAgentOptions(AgentOptions):
    width: Count = 128
    """Width of every layer."""
    reward_scale: Weight = 1.0
    """Multiplies the task's reward, after any normalising. At 0 only a bonus drives the agent."""
    layer_norm: bool = False
    """Normalise the GRU's input. A sparse observation's is otherwise faint, and learned late."""
    recall: Natural = 0
    """Start the GRU's units with memories of 1 up to this many steps. At 0 all have about 1."""
    standardise_obs: bool = False
    """Standardise observations with frozen statistics from a random policy."""
