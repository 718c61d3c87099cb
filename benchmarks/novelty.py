"""Do the bonuses fall with visits? `python -m benchmarks.novelty [METHOD ...]`.

A bonus trains as it does on My Way Home at `standard` scale, but on a stream of fixed histories
whose visits are known. It exits with 1 if RND or CFN falls short.
"""

import argparse
import sys

import numpy as np
from scipy import stats

from benchmarks.timing import Row, print_table
from rrm.config.run import RunConfig
from rrm.pipeline.failures import exit_on_errors
from rrm.pipeline.single import configure
from rrm.training import runtime

runtime.prepare()

import jax  # noqa: E402

from rrm.bonuses.base import Bonus  # noqa: E402
from rrm.core.replay import Replay  # noqa: E402
from rrm.core.types import Array, Sequence, TimeStep, Tree  # noqa: E402
from rrm.training.experiment import seed_key  # noqa: E402
from rrm.training.parts import build  # noqa: E402

METHODS = ["rnd-fc", "rnd-gru", "rnd-tru", "cfn-fc", "sac-gru", "sac-tru", "ppo-icm", "sac-icm"]
HISTORIES, LENGTH, FEATURES = 48, 16, 16
SPREAD = 3000  # how much likelier the commonest history is than the rarest
TARGET = -0.5


def library(actions: int, shared: bool, random: np.random.Generator) -> TimeStep:
    """[LENGTH, 2 · HISTORIES], the second half held out. If they are `shared`, all histories hold
    the same observations and actions, and differ in their order alone."""
    shape = (LENGTH, 2 * HISTORIES)
    index = np.arange(np.prod(shape)).reshape(shape)
    if shared:
        index = np.stack([[0, *random.permutation(range(1, LENGTH))] for _ in index.T], 1)
    obs = random.normal(size=(index.size, FEATURES)).astype(np.float32)[index]
    start, zeros = np.broadcast_to(np.arange(LENGTH)[:, None] == 0, shape), np.zeros(shape, "f")
    action = random.integers(actions, size=index.size)[index]
    steps = TimeStep(obs, action, zeros, zeros, start, np.roll(start, -1, 0))  # type: ignore[arg-type]
    return jax.tree.map(jax.numpy.asarray, steps)


def trained(bonus: Bonus, config: RunConfig, histories: TimeStep, order: Array) -> Tree:
    """`order` [episodes, B] says which history each environment goes through, in turn."""
    agent, columns, key = config.agent, order.shape[1], seed_key(config.seed)

    def rollout(first: Array | int, length: int) -> TimeStep:
        times = first + np.arange(length)
        return jax.tree.map(lambda x: x[times[:, None] % LENGTH, order[times // LENGTH]], histories)

    def observe(state: Tree, carry: Tree, index: Array | int) -> tuple[Tree, Sequence]:
        fresh = Sequence(rollout(index * agent["rollout"], agent["rollout"]), None, carry)
        state, extras = bonus.observe(state, fresh, jax.random.fold_in(key, 2 * index + 1))
        return state, fresh.replace(extras=extras)

    def iterate(index: Array, now: Tree) -> Tree:
        state, carry, replay = now
        state, lesson = observe(state, carry, index)
        carry = bonus.rewards(state, lesson)[1]
        draw_key, train_key = jax.random.split(jax.random.fold_in(key, 2 * index + 2))
        if replay is not None:
            replay, span = replay.add(lesson), agent["burn_in"] + agent["window"]
            lesson = replay.sample(draw_key, agent["batch"], span // agent["rollout"])
        return bonus.train(state, lesson, train_key)[0], carry, replay

    state = bonus.init(key, Sequence(rollout(0, max(agent["rollout"], 128))))
    carry, replay = bonus.initial_carry(state, columns), None
    if bonus.context.replayed:
        replay = Replay.empty(observe(state, carry, 0)[1], agent["capacity"])
    iterations = len(order) * LENGTH // agent["rollout"]
    return jax.lax.fori_loop(0, iterations, iterate, (state, carry, replay))[0]


def measure(config: RunConfig, streams: list[bool]) -> list[Row]:
    """For each stream, by whether its histories share their observations."""
    bonus, random = build(config).bonus, np.random.default_rng(config.seed)
    chances, columns = np.geomspace(1, SPREAD, HISTORIES), config.agent["num_envs"]
    shape = (config.steps // (LENGTH * columns), columns)
    order = random.choice(HISTORIES, shape, p=chances / chances.sum())
    visits = np.bincount(order.ravel(), minlength=HISTORIES)

    met = visits > 0

    @jax.jit
    def scores(histories: TimeStep, order: Array) -> Array:
        state = bonus.weights(trained(bonus, config, histories, order))
        every = Sequence(histories, None, bonus.initial_carry(state, 2 * HISTORIES))
        every = every.replace(extras=bonus.observe(state, every, seed_key(0))[1])
        return bonus.rewards(state, every)[0][1:].mean(0)

    rows: list[Row] = []
    for shared in streams:
        found = scores(library(bonus.context.actions.size, shared, random), order)
        seen, held_out = np.split(np.asarray(found), 2)
        rows.append(
            {
                "method": config.method,
                "histories differ in": "order" if shared else "observations",
                "rank correlation": float(stats.spearmanr(seen, visits).statistic),
                # A count's bonus falls as visits^(−½).
                "exponent": float(np.polyfit(np.log(visits[met]), np.log(seen[met]), 1)[0]),
                "held out / seen": float(held_out.mean() / seen.mean()),
                "commonest / held out": float(seen[-1] / held_out.mean()),
            }
        )
    return rows


def main(methods: list[str], changes: list[str], seed: int) -> bool:
    rows = []
    for method in methods:
        config = configure("my-way-home", method, seed, None, "standard", changes)
        sees_order = config.memory is None or config.memory["name"] != "fc"
        for row in measure(config, [False, True] if sees_order else [False]):
            met = row["rank correlation"] <= TARGET and row["held out / seen"] > 1
            rows.append(row | {"met": met if config.memory else "–"})
    print_table("The bonus against visits", rows)
    return all(row["met"] for row in rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=METHODS)
    parser.add_argument("--set", dest="changes", action="append", default=[])
    parser.add_argument("--seed", type=int, default=0)
    with exit_on_errors():
        sys.exit(not main(**vars(parser.parse_args())))
