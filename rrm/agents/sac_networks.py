"""SAC's actor and twin critics, each with a recurrent encoder of its own (Ni et al., 2022)."""

import flax.linen as nn
import jax.numpy as jnp

from rrm.core.actions import Actions
from rrm.core.types import Array, TimeStep
from rrm.networks.distributions import Categorical, Gaussian, TanhGaussian
from rrm.networks.layers import MLP, History, Network

LOG_STD_RANGE = (-5.0, 1.0)


class Recurrent(Network):
    width: int
    actions: Actions
    layer_norm: bool
    recall: int

    def summarise(self, carry: Array, steps: TimeStep) -> tuple[Array, Array]:
        """[B, H], [T, B] -> the next carry, and summaries [T·B, H]."""
        return self.history(carry, steps.obs, self.actions.encode_previous(steps), steps.start)


class Actor(Recurrent):
    def setup(self) -> None:
        self.history = History(shortcut=True, layer_norm=self.layer_norm, recall=self.recall)
        outputs = self.actions.size * (1 if self.actions.discrete else 2)
        self.head = MLP((self.width,), outputs, 1e-4)

    def __call__(self, carry: Array, steps: TimeStep) -> tuple[Array, Categorical | TanhGaussian]:
        carry, summary = self.summarise(carry, steps)
        outputs = self.head(summary)
        if self.actions.discrete:
            return carry, Categorical(outputs)
        mean, spread = jnp.split(outputs, 2, axis=-1)
        low, high = LOG_STD_RANGE
        # The offset starts the deviation near 0.8, where tanh's output is about uniform.
        return carry, TanhGaussian(Gaussian(mean, low + (high - low) * nn.sigmoid(spread + 1.4)))


class Critics(Recurrent):
    streams: int
    predicts_reward: bool

    def setup(self) -> None:
        self.history = History(shortcut=True, layer_norm=self.layer_norm, recall=self.recall)
        self.rewards = MLP((self.width,), self.actions.size if self.actions.discrete else 1, 1e-3)
        if self.actions.discrete:
            hidden, outputs = 1, self.streams * (1 + self.actions.size)
        else:
            hidden, outputs = 2, self.streams
        self.twins = [MLP((self.width,) * hidden, outputs, 1e-3) for _ in range(2)]

    def of_all(self, summary: Array) -> Array:
        """Q [2, N, K, A] of every discrete action, as a value plus centred advantages."""
        outputs = jnp.stack([twin(summary) for twin in self.twins])
        outputs = outputs.reshape(2, len(summary), self.streams, -1)
        advantages = outputs[..., 1:]
        return outputs[..., :1] + advantages - advantages.mean(-1, keepdims=True)

    def of(self, summary: Array, action: Array) -> Array:
        """Q [2, N, K] of the given actions."""
        if self.actions.discrete:
            return jnp.sum(
                self.of_all(summary) * nn.one_hot(action, self.actions.size)[:, None], -1
            )
        joined = jnp.concatenate([summary, action], axis=-1)
        return jnp.stack([twin(joined) for twin in self.twins])

    def reward(self, summary: Array, action: Array) -> Array:
        """[N]: a guess at what the actions earn at once. It only shapes the summary."""
        if self.actions.discrete:
            return jnp.sum(self.rewards(summary) * nn.one_hot(action, self.actions.size), -1)
        return self.rewards(jnp.concatenate([summary, action], axis=-1))[:, 0]

    def __call__(self, carry: Array, steps: TimeStep, action: Array) -> Array:
        summary = self.summarise(carry, steps)[1]
        if self.predicts_reward and self.is_initializing():
            self.reward(summary, action)
        return self.of(summary, action)
