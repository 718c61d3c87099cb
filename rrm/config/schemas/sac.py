from typing import Annotated, Self

from pydantic import Field, model_validator

from rrm.config.schemas.base import (
    TRACED,
    AgentOptions,
    Count,
    Natural,
    Positive,
    Rate,
    Share,
    Weight,
)


class SACOptions(AgentOptions):
    num_envs: Count = 16
    """Environments stepped side by side."""
    rollout: Count = 8
    """Steps between rounds of updates. Carries are stored, and windows start, this far apart."""
    width: Count = 128
    """Width of every layer."""
    updates: Count = 2
    """Gradient steps per rollout."""
    batch: Count = 16
    """Windows per gradient step."""
    window: Annotated[int, Field(ge=2)] = 24
    """Steps of a window after its burn-in. A multiple of rollout."""
    burn_in: Natural = 8
    """Steps that only refresh a stored carry. A multiple of rollout."""
    n_step: Count = 4
    """Rewards summed before bootstrapping."""
    capacity: Annotated[int, Field(ge=1)] = 200_000
    """Steps that the replay buffer holds."""
    warmup: Natural = 2000
    """Steps collected before the first update."""
    learning_rate: Rate = 1e-3
    """Adam's step size for the actor and the critics."""
    polyak: Share = 0.02
    """How far the target critics move in each update."""
    temperature: Rate = 0.01
    """Weight of the entropy reward, or its first value if it is learned."""
    learn_temperature: bool = True
    """Adjust the temperature to hold the entropy at its target."""
    temperature_rate: Rate = 3e-3
    """Adam's step size for the log temperature."""
    entropy_share: Annotated[float, Field(gt=0, lt=1), TRACED] = 0.7
    """Target entropy for discrete actions, as a share of log |A|."""
    entropy_per_dimension: Annotated[float, Field(lt=0.69), TRACED] = -1.0
    """Target entropy for continuous actions in [-1, 1], per dimension."""
    centre_entropy: bool = True
    """Pay only for entropy above its target, or staying alive can be worth more than a goal."""
    reward_scale: Weight = 1.0
    """Multiplies the task's reward. At 0 only a bonus drives the agent."""
    max_grad_norm: Positive = 10.0
    """Gradients are scaled down to this norm."""
    standardise_obs: bool = False
    """Standardise observations with frozen statistics from a random policy."""

    @model_validator(mode="after")
    def _windows_fit(self) -> Self:
        for name in ("window", "burn_in"):
            if getattr(self, name) % self.rollout:
                raise ValueError(f"{name} must be a multiple of rollout ({self.rollout})")
        if self.window < 2 * self.rollout:
            # Otherwise no window holds the transition between two rollouts.
            raise ValueError(f"window must be at least twice rollout ({2 * self.rollout})")
        if self.n_step >= self.window:
            raise ValueError(f"n_step must be less than window ({self.window})")
        least = self.num_envs * (self.burn_in + self.window)
        if self.capacity < least:
            raise ValueError(f"capacity must be at least {least}: one window per environment")
        return self
