"""The contract of an agent, as a check."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from gymnax import EnvParams
from gymnax.environments import spaces

from rrm.agents.base import Agent, AgentContext, Rollout
from rrm.config.schemas.base import EnvOptions
from rrm.core.actions import Actions
from rrm.core.returns import IntrinsicStream
from rrm.core.types import Array, Sequence, Tree, at_time
from rrm.envs.batch import EnvBatch
from rrm.envs.plain_state import with_plain_state
from rrm.envs.stacking import AdaptiveStack, FrameStack
from rrm.envs.task import Task
from rrm.testing.assertions import close, layout, require, run_once
from rrm.testing.situations import VECTOR, Shape, check_where_it_works
from rrm.training.experiment import collect, random_policy, seed_key

COLUMNS, SLOTS = 3, 2


class _Noise(Task):
    """It shows noise, pays nothing, and takes any of the check's actions and observations."""

    class Options(EnvOptions):
        max_steps: int = 4

    def __init__(self, actions: Actions, seen: Shape) -> None:
        super().__init__(self.Options())
        self.actions, self.seen = actions, seen

    def begin(self, key: Array) -> Array:
        noise = jax.random.bits(key, self.seen, jnp.uint8)
        return noise / 255 if self.seen == VECTOR else noise

    def advance(self, key: Array, state: Array, action: Tree) -> tuple[Array, Array, Array]:
        return self.begin(key), jnp.zeros(()), jnp.bool_(False)

    def view(self, state: Array) -> Array:
        return state

    def observation_space(self, params: EnvParams) -> spaces.Box:
        return spaces.Box(0, 255, self.seen, jnp.float32 if self.seen == VECTOR else jnp.uint8)

    def action_space(self, params: EnvParams) -> spaces.Space:
        size = self.actions.size
        return spaces.Discrete(size) if self.actions.discrete else spaces.Box(-1.0, 1.0, (size,))


def _agents(agent: type[Agent], options: Any, actions: Actions) -> Iterator[Agent]:
    """Yield the agent in each context that it might ask for."""
    stacks = [(0, None), *product((SLOTS, 0), ("mlp", "lstm", "transformer"))]
    for intrinsic, (slots, reader) in product((None, IntrinsicStream(0.1, 0.99, True)), stacks):
        yield agent(options, AgentContext(replace(actions, slots=slots), intrinsic, reader))


def _init(unit: Agent, envs: EnvBatch) -> Tree:
    key, length = seed_key(0), unit.options.rollout
    steps = collect(envs, random_policy(envs), envs.initial_state(), (), key, length)[1][0]
    return unit.init(key, Sequence(steps, None, (), ()))


def _update(unit: Agent, envs: EnvBatch) -> None:
    key, state, first = seed_key(0), _init(unit, envs), envs.initial_state()
    weights, carry = unit.weights(state), unit.initial_carry(envs.size)

    def act(*arguments: Any) -> Tree:
        after, action, decision = unit.act(weights, *arguments)
        require(layout(after) == layout(carry), "act must return a carry like initial_carry")
        wanted = layout(first.step.prev_action)
        require(layout(action) == wanted, f"actions must be {wanted}, and are {layout(action)}")
        return after, action, decision

    (_, last), (steps, _, decisions) = collect(envs, act, first, carry, key, unit.options.rollout)
    sequence = Sequence(steps, carry, (), ())
    rollout = Rollout(first.step, sequence, decisions, last, jnp.zeros(sequence.shape))
    updated, lesson, metrics = unit.update(
        state, rollout, lambda replayed: jnp.zeros(replayed.shape), key, jnp.zeros(())
    )
    require(layout(updated) == layout(state), "update must keep the state's shapes and types")
    require(isinstance(lesson, Sequence), "update must return a Sequence for the bonus to train on")
    require(set(metrics) == set(unit.metric_names), "update's metrics must be metric_names")
    require(not any(map(jnp.shape, metrics.values())), "update's metrics must be scalars")


def _carries(unit: Agent, envs: EnvBatch) -> Tree:
    """At an episode's start: from a fresh carry, from a used one, and in one environment alone."""
    key, few = seed_key(0), EnvBatch(envs.task, COLUMNS)
    weights = unit.weights(_init(unit, envs))

    def after(carry: Tree, step: Tree) -> Tree:
        return unit.act(weights, carry, step, key, greedy=True)[0]

    steps = collect(few, random_policy(few), few.initial_state(), (), key, 2)[1][0]
    start, second = at_time(steps, 0), at_time(steps, 1)
    fresh = after(unit.initial_carry(COLUMNS), start)
    alone = after(unit.initial_carry(1), at_time(start, slice(1)))
    return weights, fresh, after(after(fresh, second), start), alone


def _check_agent(unit: Agent, seen: Shape) -> None:
    actions = unit.context.actions
    task = with_plain_state(_Noise(actions, seen))
    if unit.context.reader:
        task = (AdaptiveStack if actions.slots else FrameStack)(task, SLOTS)
    envs = EnvBatch(task, unit.options.num_envs)
    jax.eval_shape(lambda: _update(unit, envs))
    weights, fresh, used, alone = run_once(lambda: _carries(unit, envs))
    require(all(np.isfinite(x).all() for x in jax.tree.leaves(weights)), "weights must be finite")
    require(close(fresh, used), "the carry must restart at an episode's start")
    first = at_time(fresh, slice(1))
    require(close(first, alone), "one environment's carry must not depend on another's")


def check_agent(agent: type[Agent], options: Any = None) -> list[str]:
    """On the first small task that it takes: an update must keep its state's layout, and its carry
    must restart with each episode. Returns the kinds of actions and observations of that task."""
    candidates = partial(_agents, agent, options or agent.Options())
    return check_where_it_works(agent.__name__, candidates, _check_agent, once=True)
