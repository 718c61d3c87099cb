"""The contracts of the components, as checks."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from rrm.bonuses.base import Bonus, BonusContext
from rrm.bonuses.counts import Counts, CountsOptions
from rrm.config.registry import BUILT_IN, load_section
from rrm.core.actions import Actions
from rrm.core.statistics import unit_norm
from rrm.core.types import Array, Sequence, TimeStep, Tree, at_time
from rrm.envs.batch import EnvBatch
from rrm.envs.factory import trainable
from rrm.envs.flat_spaces import SpaceError
from rrm.envs.plain_state import PlainState
from rrm.envs.stacking import FrameStack
from rrm.envs.task import Task
from rrm.envs.tmaze import TMaze, TMazeOptions
from rrm.memories.base import Memory
from rrm.testing.assertions import CheckError, close, layout, require, run_once
from rrm.testing.situations import VECTOR, Shape, check_where_it_works
from rrm.training.experiment import collect, random_policy, seed_key

LENGTH, COLUMNS = 12, 4  # unequal, so that a swapped axis shows
HIDDEN_STATES = 9
_COUNTED: tuple[Any, ...] = ("states", "observations")


def check_env(env: Task | type[Task], steps: int = 200) -> None:
    """Runs a random policy under jit and vmap, and checks what comes back."""
    task: Any = env if isinstance(env, Task) else env(env.Options())
    try:
        _check_task(task if isinstance(task, FrameStack) else trainable(task), steps)
    except SpaceError as error:
        raise CheckError(str(error)) from None


def _check_task(task: Task, steps: int) -> None:
    params, key = task.default_params, seed_key(0)
    action_space = task.action_space(params)
    first = jax.eval_shape(lambda: task.reset_env(key, params))
    require(hasattr(first[0], "shape"), "view must give one array where observation_space is a Box")
    after = jax.eval_shape(
        lambda state: task.step_env(key, state, action_space.sample(key), params), first[1]
    )
    require(
        layout(first) == layout(after[:2]),
        f"a step must keep the shapes and types of a reset: {layout(first)}, {layout(after[:2])}",
    )
    require(after[2].shape == after[3].shape == (), "reward and terminated must be scalars")
    require(after[3].dtype == bool, "terminated must be a boolean")
    space = task.observation_space(params)
    require(
        tuple(space.shape) == first[0].shape,
        f"observations have shape {first[0].shape}, and observation_space says {space.shape}",
    )

    envs = EnvBatch(task, COLUMNS)
    (batch, _), (arrivals, facts, _) = run_once(
        lambda key: collect(envs, random_policy(envs), envs.initial_state(), (), key, steps), key
    )
    obs = np.asarray(arrivals.obs)
    require(np.isfinite(obs).all(), "observations must be finite, and a Discrete's below its n")
    require(np.isfinite(arrivals.reward).all(), "rewards must be finite")
    require(np.all((obs >= space.low) & (obs <= space.high)), "observations leave their space")
    states = batch.states.inner if isinstance(batch.states, PlainState) else batch.states
    if (time := getattr(states, "time", None)) is not None:
        moved = np.any(time > 0) or np.all(arrivals.start[-1])
        require(moved, "each step must raise state.time, or episodes are never truncated")
    require(
        facts.hidden.min() >= 0 and facts.hidden.max() < max(task.num_hidden_states, 1),
        "hidden_state must be an index below num_hidden_states",
    )


def check_stack(stack: type[FrameStack]) -> None:
    """Around a T-maze, it must be a sound task."""
    check_env(stack(TMaze(TMazeOptions(length=3)), 2))


def check_memory(memory: Memory | type[Memory]) -> None:
    """Unrolling must equal stepping, restart at each start, and depend on the input."""
    unit = memory if isinstance(memory, Memory) else memory(memory.Options())
    size, input_size = unit.options.size, 7
    inputs = unit_norm(jax.random.normal(seed_key(1), (LENGTH, COLUMNS, input_size)))
    starts = np.zeros((LENGTH, COLUMNS), bool)
    starts[0] = starts[5, 1] = True

    def run() -> Tree:
        params = unit.init(seed_key(0), input_size)
        initial = unit.initial_state(params)
        require(initial.shape == (size,), f"initial_state must have shape ({size},)")

        def by_hand(state: Array, step: tuple[Array, Array]) -> tuple[Array, Array]:
            state = jnp.where(step[1][:, None], initial, state)
            state = unit.step(params, state, unit.project(params, step[0]))
            require(state.shape == (COLUMNS, size), f"step must return states [B, {size}]")
            return state, state

        leftover = jnp.ones((COLUMNS, size))
        stepped = jax.lax.scan(by_hand, leftover, (inputs, jnp.asarray(starts)))[1]
        alone = unit.unroll(params, leftover[:1], inputs[:, :1], jnp.asarray(starts[:, :1]))
        states = unit.unroll(params, leftover, inputs, jnp.asarray(starts))
        return stepped, states, alone, unit.output(states)

    stepped, states, alone, outputs = run_once(run)
    require(outputs.shape == states.shape, "output must keep the state's shape")
    require(np.isfinite(outputs).all(), "states must stay finite")
    require(close(stepped, states), "unroll must equal repeated steps, restarting at each start")
    require(close(alone, states[:, :1]), "one environment's state must not depend on another's")
    require(not close(states[:, 0], states[:, 2]), "the state must depend on the inputs")


def _random_sequence(actions: Actions, seen: Shape) -> Sequence:
    random, shape = np.random.RandomState(0), (LENGTH, COLUMNS)
    obs = random.randint(256, size=(*shape, *seen), dtype=np.uint8)
    vectors = random.normal(size=obs.shape).astype(np.float32)
    start = np.zeros(shape, bool)
    start[0] = start[4, 1] = start[8, 2] = True
    steps = TimeStep(
        obs=jnp.asarray(vectors if seen == VECTOR else obs),
        prev_action=actions.random(seed_key(0), shape),
        reward=jnp.zeros(shape),
        discount=jnp.where(start, 0.0, 0.99),
        start=jnp.asarray(start),
        last=jnp.roll(start, -1, 0),
    )
    return Sequence(steps, hidden=jnp.asarray(random.randint(HIDDEN_STATES, size=shape)))


def _check_metrics(metrics: Any, shape: Shape) -> None:
    require(isinstance(metrics, dict), "metrics must return a dict of numbers, by name")
    for name, value in metrics.items():
        require(isinstance(name, str) and name.strip(), f"a metric needs a name, not {name!r}")
        is_number = isinstance(value, int | float | np.generic | np.ndarray | jax.Array)
        require(
            is_number and jnp.shape(value) in ((), shape),
            f"the metric '{name}' must be a scalar or [T, B]",
        )


def _exercise(bonus: Bonus, given: Sequence) -> Tree:
    key = seed_key(0)
    state = bonus.init(key, Sequence(given.steps))
    carry = bonus.initial_carry(state, COLUMNS)
    hidden = given.hidden if bonus.reads_hidden_state else None
    observed, extras = bonus.observe(state, Sequence(given.steps, None, carry, None, hidden), key)
    for leaf in jax.tree.leaves(extras):
        require(leaf.shape[:2] == given.shape, "extras must have shape [T, B, ...]")
    sequence = Sequence(given.steps, None, carry, extras)
    scores, after = bonus.rewards(observed, sequence)
    require(scores.shape == given.shape, f"rewards must be [T, B], and are {scores.shape}")
    require(layout(after) == layout(carry), "rewards must return a carry like initial_carry")

    _check_metrics(bonus.metrics(observed, sequence), given.shape)

    halves = []
    for part in (slice(LENGTH // 2), slice(LENGTH // 2, None)):
        steps, stored = at_time((given.steps, extras), part)
        half, carry = bonus.rewards(observed, Sequence(steps, None, carry, stored))
        halves.append(half)
    alone = bonus.rewards(observed, sequence.columns(jnp.array([1])))[0]
    trained, loss = bonus.train(observed, sequence, key)
    require(jnp.shape(loss) == (), "train must return a scalar loss")
    for name, changed in (("observe", observed), ("train", trained)):
        require(layout(changed) == layout(state), f"{name} must keep the state's shapes and types")
    return (
        scores,
        jnp.concatenate(halves),
        alone,
        bonus.rewards(bonus.weights(trained), sequence)[0],
    )


def _second_episode(bonus: Bonus, given: Sequence) -> tuple[Array, Array]:
    """One episode's scores after itself, and after another episode."""
    key, half = seed_key(0), LENGTH // 2
    starts = jnp.zeros((LENGTH, COLUMNS), bool).at[::half].set(True)
    state = bonus.init(key, Sequence(given.steps))
    carry = bonus.initial_carry(state, COLUMNS)

    def scores(first: int) -> Array:
        order = np.r_[first : first + half, half:LENGTH]
        steps, hidden = jax.tree.map(lambda x: x[order], (given.steps, given.hidden))
        steps = steps.replace(start=starts, last=jnp.roll(starts, -1, 0))
        seen = Sequence(steps, None, carry, None, hidden if bonus.reads_hidden_state else None)
        observed, extras = bonus.observe(state, seen, key)
        return bonus.rewards(observed, Sequence(steps, None, carry, extras))[0][half + 1 :]

    return scores(half), scores(0)


def _bonuses(bonus: type[Bonus], options: Any, actions: Actions) -> Iterator[Bonus]:
    """Yield the bonus in each context that it might ask for."""
    names = BUILT_IN["memory"] if bonus.needs_memory else ()
    memories = [found(parsed) for found, parsed in map(_small_memory, names)] or [None]
    for memory, replayed, hidden_states in product(memories, (False, True), (HIDDEN_STATES, 0)):
        context = BonusContext(actions, LENGTH, hidden_states, replayed=replayed)
        counts = (Counts(CountsOptions(over=x, table=64), context) for x in _COUNTED)
        parts = dict[str, Bonus](zip(_COUNTED, counts, strict=True)) if bonus.needs_parts else {}
        yield bonus(options, replace(context, memory=memory, parts=parts))


def _small_memory(name: str) -> tuple[Any, Any]:
    return load_section("memory", {"name": name, "size": 8})


def _check_bonus(unit: Bonus, seen: Shape) -> None:
    sequence = _random_sequence(unit.context.actions, seen)
    scores, halves, alone, later = run_once(partial(_exercise, unit), sequence)
    require(np.isfinite(scores).all() and np.isfinite(later).all(), "rewards must be finite")
    require(close(scores, halves), "rewards must not depend on where a sequence is cut")
    require(close(scores[:, 1:2], alone), "one environment's rewards must not depend on another's")
    if unit.episodic:
        twice = run_once(partial(_second_episode, unit), sequence)
        require(close(*twice), "it is episodic, so it must forget the last episode at a start")


def check_bonus(bonus: type[Bonus], options: Any = None) -> list[str]:
    """With each kind of actions and of observations that it takes: a replayed part of a sequence
    must earn what it earned within the whole. Returns the kinds that were checked."""
    candidates = partial(_bonuses, bonus, options or bonus.Options())
    return check_where_it_works(bonus.__name__, candidates, _check_bonus)
