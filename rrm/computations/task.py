"""Pictures a task, and finds its best scores and those of a random policy."""

import jax
import pandas as pd

from rrm.computations.base import Computation, Outputs
from rrm.core.types import Array, Metrics, Tree
from rrm.envs.batch import EnvBatch
from rrm.envs.scores import METRICS, best_score
from rrm.pictures.frame import portrait
from rrm.training.compiler import compiler_options
from rrm.training.experiment import collect, random_policy, seed_key
from rrm.training.parts import build_task
from rrm.training.sums import means
from rrm.training.tally import Tally

NUM_ENVS, BLOCK, MOST_BLOCKS = 64, 128, 200
EPISODES_EACH = 16


def random_scores(envs: EnvBatch) -> dict[str, float]:
    """Over the first few episodes of every environment, so that short ones don't count more."""

    def block(now: Tree, key: Array) -> tuple[Tree, Metrics]:
        (batch, _), (steps, facts, _) = collect(envs, random_policy(envs), now[0], (), key, BLOCK)
        episode = now[1].episode_number + steps.start.cumsum(0)
        tally, sums = now[1].add(steps.replace(last=steps.last & (episode <= EPISODES_EACH)), facts)
        return (batch, tally), sums

    run = jax.jit(block, compiler_options=compiler_options("light"))
    now, blocks = (envs.initial_state(), Tally.empty(envs.size, 0, False)), []
    for key in jax.random.split(seed_key(0), MOST_BLOCKS):
        now, sums = run(now, key)
        blocks.append({name: float(x) for name, x in sums.items()})
        if now[1].episode_number.min() > EPISODES_EACH:
            break
    return means(pd.DataFrame(blocks).sum().to_dict())


class TaskSummary(Computation):
    def compute(self) -> Outputs:
        task = build_task(self.subject["env"])
        return {
            "random": pd.DataFrame([random_scores(EnvBatch(task, NUM_ENVS))]),
            "best": pd.DataFrame([{metric: best_score(task, metric) for metric in METRICS}]),
            "picture": portrait(task),
        }
