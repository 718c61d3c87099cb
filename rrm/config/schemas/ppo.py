from typing import Self

from pydantic import model_validator

from rrm.config.schemas.base import AgentOptions, Count, Positive, Rate, Share, Weight


class PPOOptions(AgentOptions):
    width: Count = 128
    """Width of every layer."""
    layer_norm: bool = False
    """Normalise the GRU's input. A sparse observation's is otherwise faint, and learned late."""
    epochs: Count = 4
    """Passes over each rollout."""
    minibatches: Count = 4
    """Gradient steps per pass, each on whole environment columns."""
    learning_rate: Rate = 2.5e-3
    """Adam's first step size."""
    anneal: bool = True
    """Lower the step size linearly to zero."""
    gae_lambda: Share = 0.95
    """λ of generalised advantage estimation."""
    entropy: Weight = 0.01
    """Weight of the entropy term."""
    clip: Rate = 0.2
    """Clipping range of the probability ratio."""
    value_weight: Weight = 0.5
    """Weight of the value loss."""
    max_grad_norm: Positive = 0.5
    """Gradients are scaled down to this norm."""
    normalise_reward: bool = False
    """Divide the task's reward by the running deviation of its return."""
    reward_scale: Weight = 1.0
    """Multiplies the task's reward, after any normalising. At 0 only a bonus drives the agent."""
    standardise_obs: bool = False
    """Standardise observations with frozen statistics from a random policy."""

    @model_validator(mode="after")
    def _whole_columns(self) -> Self:
        if self.num_envs % self.minibatches:
            raise ValueError(
                f"minibatches ({self.minibatches}) must divide num_envs ({self.num_envs})"
            )
        return self
