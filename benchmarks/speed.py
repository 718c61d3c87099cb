"""Prints the tables of docs/speed.md: `python -m benchmarks.speed [SECTION ...]`.

Run it on an idle machine. Rates are per CPU-second, and efficiency is a model's matrix FLOPs per
CPU-second over the matmul rate that the same run measures.
"""

import itertools
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib.util import find_spec
from typing import Any

from benchmarks import jobs
from benchmarks.timing import Row, isolated, print_table
from rrm.config import params, registry
from rrm.config.errors import suggestion
from rrm.records.provenance import processor

SIZES = ((64, 32), (128, 32), (256, 8))  # (width, environments)
AS_THE_BASELINE = {"agent.layer_norm": False}


@cache
def peak() -> float:
    return isolated("timing:matmul_rate")


def rated(row: Row) -> Row:
    flops = row.pop("flops", 0)
    return {"steps/s": row["steps/s"], "efficiency": flops / peak() if flops else ""} | row


def ours(env: str, method: str, changes: dict[str, Any] | None = None, fill: bool = False) -> Row:
    return rated(isolated("ours:training", env, method, changes or {}, fill))


def ppo() -> Iterator[Row]:
    """PPO on RockSample(11, 11): rollout 128, 4 epochs × 4 minibatches"""
    for width, num_envs in SIZES:
        size = {"width": width, "envs": num_envs}
        changes = {"agent.width": width, "agent.num_envs": num_envs} | AS_THE_BASELINE
        yield {"trainer": "rrm"} | size | ours("rocksample", "ppo", changes)
        yield (
            {"trainer": "plain Flax"}
            | size
            | rated(isolated("plain_flax:training", width, num_envs))
        )


def bonuses() -> Iterator[Row]:
    """Bonuses under PPO on RockSample, with predictor and memory as wide as the policy (128)"""
    plain = ours("rocksample", "ppo", {"agent.width": 128})
    for method in ("rnd-tru", "rnd-gru"):
        row = ours(
            "rocksample", method, dict.fromkeys(("agent.width", "bonus.width", "memory.size"), 128)
        )
        yield {"method": method} | row | {"of ppo's rate": row["steps/s"] / plain["steps/s"]}


def sac() -> Iterator[Row]:
    """SAC's update on RockSample, at 16 updates a rollout so that acting hardly counts"""
    changes = {"agent.width": 128, "agent.updates": 16, "agent.num_envs": 16, "optimise": "full"}
    row = ours("rocksample", "sac", changes)
    yield {"width": 128, "ms/update": 1000 * 8 / row.pop("steps/s")} | row


def replay() -> Iterator[Row]:
    """sac-tru on My Way Home with a full replay, at the usual capacity and ten times it"""
    for capacity in (200_000, 2_000_000):
        yield {"capacity": f"{capacity:,}"} | ours(
            "my-way-home", "sac-tru", {"agent.capacity": capacity}, True
        )


def tabular() -> Iterator[Row]:
    """Q-learning on the continual passive T-maze of length 6"""
    yield {"method": "q-adaptive"} | ours(
        "tmaze", "q-adaptive", {"env.length": 6, "env.continual": True}
    )


def environments() -> Iterator[Row]:
    """Environments at full size, 32 at a time"""
    for name in registry.BUILT_IN["env"]:
        yield {"task": name} | isolated("ours:environment", name)


def peers() -> Iterator[Row]:
    """Other libraries on RockSample, at width 128 with 32 environments"""
    if not (find_spec("rejax") and find_spec("sb3_contrib")):
        yield {"trainer": "not installed: run with `uv run --group peers`"}
        return
    yield {"trainer": "sb3-contrib RecurrentPPO"} | isolated("peers:recurrent_ppo")
    yield {"trainer": "Rejax PPO"} | isolated("peers:rejax_ppo")
    yield {"trainer": "Rejax SAC"} | isolated("peers:rejax_sac")
    yield {"trainer": "rrm sac"} | ours("rocksample", "sac", {"agent.width": 128})


def commands() -> Iterator[Row]:
    """Whole commands, in wall time"""
    yield from jobs.measure()


def _figure_4(entries: dict[str, Any]) -> list[str]:
    return [name for name, entry in entries.items() if entry.study == "exploration"]


def methods() -> Iterator[Row]:
    """Every method on every task, at `standard` scale, two at a time"""
    values = params.nearest().values
    cells = list(itertools.product(_figure_4(values.envs), _figure_4(values.methods)))
    with ThreadPoolExecutor(2) as pool:
        for (task, method), row in zip(cells, pool.map(lambda c: ours(*c), cells), strict=True):
            yield {"task": task, "method": method} | row


def paper() -> Iterator[Row]:
    """An estimate for Figure 4 at `paper` scale: counted FLOPs, at half of the matmul rate"""
    values = params.nearest().values
    for task in _figure_4(values.envs):
        one_seed = isolated("ours:paper_flops", task, _figure_4(values.methods))
        flops = one_seed * values.scales["paper"].seeds
        yield {"task": task, "PFLOPs": flops / 1e15, "core-hours": flops / (0.5 * peak()) / 3600}


_ALL = (ppo, bonuses, sac, replay, tabular, environments, peers, commands, methods, paper)
SECTIONS: dict[str, Callable[[], Iterator[Row]]] = {section.__name__: section for section in _ALL}

if __name__ == "__main__":
    for name in set(sys.argv[1:]) - set(SECTIONS):
        sys.exit(f"Unknown section '{name}'. {suggestion(name, SECTIONS)}")
    print(f"{processor()}: {peak() / 1e9:.0f} GFLOP/s of float32 matmul on one core.")
    for name in sys.argv[1:] or SECTIONS:
        print_table(str(SECTIONS[name].__doc__), list(SECTIONS[name]()))
