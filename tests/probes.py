"""Tiny tasks whose values and best policies are known."""

from typing import Literal

import jax
import jax.numpy as jnp
from flax import struct
from gymnax.environments import spaces

from rrm.config.schemas.base import EnvOptions
from rrm.envs.task import Task

KINDS = ("terminated", "truncated", "recall")
TERMINATED, TRUNCATED, RECALL = range(3)


class ProbeOptions(EnvOptions):
    kind: Literal["terminated", "truncated", "recall", "mixed"] = "recall"
    continuous: bool = False
    image: bool = False
    max_steps: int = 3


class ProbeState(struct.PyTreeNode):
    time: jax.Array
    cue: jax.Array
    kind: jax.Array


class Probe(Task):
    """terminated and truncated: 1 a step, for max_steps. recall: a cue of ±1 shows on the first
    step only, and the last action earns its product with the cue. mixed: each episode is of one
    of those three kinds, which a vector observation shows throughout."""

    Options = ProbeOptions
    num_hidden_states = 8

    def begin(self, key):
        cue, kind = jax.random.uniform(key, (2,))
        kind = 3 * kind if self.options.kind == "mixed" else KINDS.index(self.options.kind)
        return ProbeState(jnp.int32(0), jnp.where(cue < 0.5, jnp.float32(-1), 1), jnp.int32(kind))

    def advance(self, key, state, action):
        state = state.replace(time=state.time + 1)
        over = state.time >= self.options.max_steps
        # Earlier actions are visible to the agent, but only memory can carry anything in them.
        answer = action[0] if self.options.continuous else 2.0 * action - 1
        reward = jnp.where(state.kind == RECALL, over * answer * state.cue, 1.0)
        return state, reward, over & (state.kind != TRUNCATED)

    def view(self, state):
        shown = state.cue * (state.time == 0) * (state.kind == RECALL)
        if self.options.image:
            return jnp.full((2, 3, 3), 128 + 100 * shown).astype(jnp.uint8)
        return jnp.append(shown, jax.nn.one_hot(state.kind, 3))

    def hidden_state(self, state):
        return 2 * jnp.minimum(state.time, 3) + (state.cue > 0)

    def action_space(self, params):
        return spaces.Box(-1.0, 1.0, (1,)) if self.options.continuous else spaces.Discrete(2)

    def observation_space(self, params):
        if self.options.image:
            return spaces.Box(0, 255, (2, 3, 3), jnp.uint8)
        return spaces.Box(-1.0, 1.0, (4,))


def probe(**options):
    return "tests.probes:Probe", options
