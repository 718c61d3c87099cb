"""Layers that every network shares. Time and batch are one axis, so each layer is one matmul."""

from typing import TYPE_CHECKING, Any

import flax.linen as nn
import jax.numpy as jnp
import numpy as np

from rrm.core.devices import on_cpu
from rrm.core.types import Array
from rrm.memories.gru import gru_unroll, orthogonal_gates
from rrm.networks.affine import Dense

SMALLEST_CNN_SIDE = 36  # below this the three convolutions don't fit


def dense(features: int, variance: float = 2.0, name: str | None = None) -> nn.Dense:
    """A dense layer. The default variance suits a ReLU after it."""
    init = nn.initializers.variance_scaling(variance, "fan_in", "uniform")
    return Dense(features, kernel_init=init, name=name)


def merge_time(x: Array) -> Array:
    """[T, B, ...] -> [T·B, ...]."""
    return x.reshape(-1, *x.shape[2:])


class Network(nn.Module):
    """A top-level module. None has mutable collections, so `apply` returns only its outputs."""

    if TYPE_CHECKING:

        def apply(self, *args: Any, **kwargs: Any) -> Any: ...


class MLP(nn.Module):
    hidden: tuple[int, ...]
    outputs: int
    output_variance: float = 1.0
    hidden_variance: float = 2.0

    @nn.compact
    def __call__(self, x: Array) -> Array:
        for width in self.hidden:
            x = nn.relu(dense(width, self.hidden_variance)(x))
        return dense(self.outputs, self.output_variance)(x)


def convolve_by_matmul(
    images: Array, kernel: Array, strides: tuple[int, int], *_: Any, **__: Any
) -> Array:
    """An unpadded convolution. In a loop, XLA's own has a naive and very slow gradient on a CPU."""
    rows, columns = (
        jnp.arange(0, size - side + 1, stride)[:, None] + jnp.arange(side)
        for size, side, stride in zip(images.shape[1:3], kernel.shape[:2], strides, strict=True)
    )
    patches = images[:, rows[:, None, :, None], columns[None, :, None, :]]
    return jnp.tensordot(patches, kernel, 3)


def convolution(channels: int, side: int, stride: int) -> nn.Conv:
    convolve = convolve_by_matmul if on_cpu() else None
    return nn.Conv(channels, (side, side), stride, "VALID", conv_general_dilated=convolve)


class Encoder(nn.Module):
    """[N, ...] observations -> [N, width]. Large images first pass DQN's convolutions."""

    width: int

    @nn.compact
    def __call__(self, obs: Array, *others: Array) -> Array:
        if obs.ndim == 4 and min(obs.shape[1:3]) >= SMALLEST_CNN_SIDE:
            for channels, side, stride in ((32, 8, 4), (64, 4, 2), (64, 3, 1)):
                obs = nn.relu(convolution(channels, side, stride)(obs))
        return nn.relu(dense(self.width)(jnp.concatenate([obs.reshape(len(obs), -1), *others], 1)))


class GRU(nn.Module):
    recall: int = 0  # if set, a fresh GRU's units remember for between 1 and this many steps

    @nn.compact
    def __call__(self, carry: Array, x: Array, starts: Array) -> tuple[Array, Array]:
        """[B, H], [T·B, D], [T, B] -> the last state [B, H], and all states [T·B, H]."""
        size = carry.shape[-1]
        kernel = self.param("recurrent", orthogonal_gates, size)
        projected = dense(3 * size, 1.0, "input")(x).reshape(*starts.shape, -1)
        if self.recall:
            # An update gate at σ(log τ) forgets 1 / (1 + τ) a step (Tallec and Ollivier, 2018).
            offsets = np.log(np.geomspace(1, self.recall, size, dtype=np.float32))
            projected += np.pad(offsets, size)
        states = gru_unroll(kernel, carry, projected, starts)
        # States lie in [-1, 1] already. The clip only gives the carry a buffer of its own, so
        # that an acting loop's cell doesn't overwrite its input and compile to scalar code.
        return jnp.clip(states[-1], -2.0, 2.0), merge_time(states)


class History(nn.Module):
    """Summarises an episode's observations and actions so far."""

    shortcut: bool = False  # add the latest input's embedding to the summary
    layer_norm: bool = False
    recall: int = 0

    @nn.compact
    def __call__(
        self, carry: Array, obs: Array, actions: Array, starts: Array
    ) -> tuple[Array, Array]:
        """[B, H], [T, B, ...], [T, B, A], [T, B] -> the next carry, and summaries [T·B, H]."""
        embedded = Encoder(carry.shape[-1])(merge_time(obs), merge_time(actions))
        if self.layer_norm:
            embedded = nn.LayerNorm()(embedded)
        carry, states = GRU(self.recall)(carry, embedded, starts)
        return carry, states + embedded if self.shortcut else states
