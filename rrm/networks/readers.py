"""Stack readers: [N, k, ...] -> [N, width]. A reader sees the stack and nothing else."""

from collections.abc import Callable

import flax.linen as nn
import jax.numpy as jnp

from rrm.core.types import Array
from rrm.networks.layers import MLP, Encoder, Network, dense


def _embed_slots(stack: Array, width: int) -> Array:
    return Encoder(width)(stack.reshape(-1, *stack.shape[2:])).reshape(*stack.shape[:2], width)


class MLPReader(Network):
    width: int

    @nn.compact
    def __call__(self, stack: Array) -> Array:
        if stack.ndim == 5:  # images: slots become channels
            stack = jnp.moveaxis(stack, 1, 3).reshape(len(stack), *stack.shape[2:4], -1)
        else:
            stack = stack.reshape(len(stack), -1)
        return nn.relu(MLP((self.width,), self.width, 2.0)(Encoder(self.width)(stack)))


class LSTMReader(Network):
    """Runs over the slots from a zero state, anew on every step."""

    width: int

    @nn.compact
    def __call__(self, stack: Array) -> Array:
        slots = _embed_slots(stack, self.width)
        zeros = jnp.zeros((len(stack), self.width))
        lstm = nn.RNN(nn.OptimizedLSTMCell(self.width))
        return jnp.asarray(lstm(slots, initial_carry=(zeros, zeros)))[:, -1]


class TransformerReader(Network):
    """Pre-norm blocks with learned positions, read out at the newest slot."""

    width: int
    layers: int = 2
    heads: int = 4

    @nn.compact
    def __call__(self, stack: Array) -> Array:
        shape = (stack.shape[1], self.width)
        x = _embed_slots(stack, self.width) + self.param("at", nn.initializers.normal(0.1), shape)
        for _ in range(self.layers):
            x += nn.MultiHeadDotProductAttention(self.heads)(nn.LayerNorm()(x))
            x += dense(self.width, 1.0)(nn.relu(dense(2 * self.width)(nn.LayerNorm()(x))))
        return nn.LayerNorm()(x[:, -1])


READERS: dict[str, Callable[[int], Network]] = {
    "mlp": MLPReader,
    "lstm": LSTMReader,
    "transformer": TransformerReader,
}
