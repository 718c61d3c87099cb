"""Steps many copies of a task, and resets each on the step after its episode ends."""

import math

import jax
import jax.numpy as jnp
from flax import struct
from gymnax.environments import spaces

from rrm.core.actions import Actions
from rrm.core.devices import on_cpu
from rrm.core.types import Array, Metrics, TimeStep, Tree, where
from rrm.envs.stacking import FrameStack
from rrm.envs.task import Task


class Facts(struct.PyTreeNode):
    """What metrics may know about an arrival, and agents may not."""

    reward: Array  # undiscounted, in the task's own units
    hidden: Array
    diagnostics: Metrics


class BatchState(struct.PyTreeNode):
    states: Tree
    step: TimeStep  # the latest arrival


def actions_of(task: Task) -> Actions:
    space, slots = task.action_space(task.default_params), 0
    if isinstance(space, spaces.Tuple):
        space, slots = space.spaces[0], space.spaces[1].n
    if isinstance(space, spaces.Discrete):
        return Actions(int(space.n), True, slots)
    return Actions(math.prod(space.shape), False, slots)


class EnvBatch:
    def __init__(self, task: Task, size: int) -> None:
        self.task = task
        self.size = size
        self.params = task.default_params
        self.actions = actions_of(task)

    def initial_state(self) -> BatchState:
        """Every episode counts as over, so that the first step is an ordinary reset."""
        key = jax.random.key(0)
        shapes = jax.eval_shape(lambda: (self._reset(key), self.actions.random(key, (self.size,))))
        (obs, states), action = jax.tree.map(lambda x: jnp.zeros(x.shape, x.dtype), shapes)
        zeros, ended = jnp.zeros(self.size), jnp.ones(self.size, bool)
        return BatchState(states, TimeStep(obs, action, zeros, zeros, ~ended, ended))

    def step(self, key: Array, batch: BatchState, action: Tree) -> tuple[BatchState, Facts]:
        step_key, reset_key = jax.random.split(key)
        obs, states, reward, terminated, info = jax.vmap(self.task.step_env, (0, 0, 0, None))(
            jax.random.split(step_key, self.size), batch.states, self._to_task(action), self.params
        )
        truncated = jax.vmap(self.task.is_truncated, (0, None))(states, self.params)
        start = batch.step.last
        obs, states = self._restarted(reset_key, start, (obs, states))
        discount = self.task.options.gamma ** jnp.float32(info.get("ticks", 1))
        step = TimeStep(
            obs=obs,
            prev_action=action,
            reward=jnp.where(start, 0.0, reward),
            discount=jnp.where(start | terminated, 0.0, discount),
            start=start,
            last=~start & (terminated | truncated),
        )
        seen = obs if isinstance(self.task, FrameStack) else obs[:, None]
        facts = Facts(
            reward=jnp.where(start, 0.0, info.get("undiscounted", reward)),
            hidden=jax.vmap(self.task.hidden_state)(states),
            diagnostics=jax.vmap(self.task.diagnostics)(states, seen),
        )
        return BatchState(states, step), facts

    def _reset(self, key: Array) -> tuple[Array, Tree]:
        keys = jax.random.split(key, self.size)
        return jax.vmap(self.task.reset_env, (0, None))(keys, self.params)

    def _restarted(self, key: Array, start: Array, stepped: Tree) -> Tree:
        """Return the observations and states, with new episodes where `start` holds."""
        if not (self.task.slow_to_begin and on_cpu()):
            # Most steps reset nothing, and then no first frame is drawn.
            return jax.lax.cond(
                start.any(), lambda: where(start, self._reset(key), stepped), lambda: stepped
            )

        def restart_one(now: tuple[Array, Tree]) -> tuple[Array, Tree]:
            copy = now[0].argmax()
            first = self.task.reset_env(jax.random.split(key, self.size)[copy], self.params)
            replaced = jax.tree.map(lambda x, new: x.at[copy].set(new), now[1], first)
            return now[0].at[copy].set(False), replaced

        return jax.lax.while_loop(lambda now: now[0].any(), restart_one, (start, stepped))[1]

    def _to_task(self, action: Tree) -> Tree:
        """Stretch continuous actions from [-1, 1] to the task's own bounds."""
        if self.actions.discrete:
            return action
        space = self.task.action_space(self.params)
        box, own = (space.spaces[0], action[0]) if self.actions.slots else (space, action)
        unit = (jnp.clip(own, -1.0, 1.0).reshape(self.size, *box.shape) + 1) / 2
        stretched = box.low + unit * (box.high - box.low)
        return (stretched, action[1]) if self.actions.slots else stretched
