"""The contract of an agent, as a check."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from rrm.agents.base import Agent, AgentContext, Rollout
from rrm.core.types import Sequence, Tree, at_time
from rrm.envs.batch import EnvBatch
from rrm.envs.pointmaze import PointMaze, PointMazeOptions
from rrm.envs.stacking import AdaptiveStack
from rrm.envs.tmaze import TMaze, TMazeOptions
from rrm.testing.assertions import CheckError, close, layout, require, run_once
from rrm.training.experiment import collect, random_policy, seed_key

COLUMNS = 3


def _first_setting_it_accepts(agent: type[Agent], options: Any) -> tuple[Agent, EnvBatch]:
    maze, objections = TMaze(TMazeOptions(length=3)), []
    ball = PointMaze(PointMazeOptions(pixels=2))
    for task, reader in ((maze, None), (AdaptiveStack(maze, 2), "mlp"), (ball, None)):
        envs = EnvBatch(task, options.num_envs)
        unit = agent(options, AgentContext(envs.actions, None, reader))
        if not (objection := unit.objection()):
            return unit, envs
        objections.append(objection)
    raise CheckError(f"it objects to every task that the check has: {objections[0]}")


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


def check_agent(agent: type[Agent], options: Any = None) -> None:
    """On the first small task that it doesn't object to: an update must keep its state's layout,
    and its carry must restart with each episode."""
    unit, envs = _first_setting_it_accepts(agent, options or agent.Options())
    jax.eval_shape(lambda: _update(unit, envs))
    weights, fresh, used, alone = run_once(lambda: _carries(unit, envs))
    require(all(np.isfinite(x).all() for x in jax.tree.leaves(weights)), "weights must be finite")
    require(close(fresh, used), "the carry must restart at an episode's start")
    first = at_time(fresh, slice(1))
    require(close(first, alone), "one environment's carry must not depend on another's")
