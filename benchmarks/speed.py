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

import numpy as np

from benchmarks import jobs
from benchmarks.timing import Call, Row, isolated, print_table, race
from rrm.config import params, registry
from rrm.config.errors import suggestion
from rrm.records.provenance import processor

SIZES = ((64, 32), (128, 32), (256, 8))  # (width, environments)
AS_THE_BASELINE = {"agent.layer_norm": False}
MATMUL = ("timing:matmul",)
WINDOWS = 12


def _median(values: Any) -> float:
    return float(np.median(values))


@cache
def peak() -> float:
    return race([MATMUL], WINDOWS)[0]["rates"].max()


def _rated(row: Row, matmul_rates: Any) -> Row:
    """The matmul has a rate for each turn, or else one best rate, to go with the best window."""
    rates, flops = row.pop("rates"), row.pop("flops a step", 0)
    shares = rates / matmul_rates if np.ndim(matmul_rates) else rates.max() / matmul_rates
    efficiency = _median(shares * flops) if flops else ""
    return {"steps/s": rates.max(), "efficiency": efficiency} | row


def compared(calls: list[Call]) -> list[Row]:
    """Trainers that take turns with each other and with the matmul. Ratios are within a turn."""
    yardstick, *rows = race([MATMUL, *calls], WINDOWS)
    shares = [{"of the first": _median(row["rates"] / rows[0]["rates"])} for row in rows]
    return [
        _rated(row, yardstick["rates"]) | (share if len(rows) > 1 else {})
        for row, share in zip(rows, shares, strict=True)
    ]


def ours(env: str, method: str, changes: dict[str, Any] | None = None, fill: bool = False) -> Call:
    return "ours:training", env, method, changes or {}, fill


def ppo() -> Iterator[Row]:
    """PPO on RockSample(11, 11): rollout 128, 4 epochs × 4 minibatches"""
    for width, num_envs in SIZES:
        size = {"width": width, "envs": num_envs}
        changes = {"agent.width": width, "agent.num_envs": num_envs} | AS_THE_BASELINE
        calls = [ours("rocksample", "ppo", changes), ("plain_flax:training", width, num_envs)]
        for name, row in zip(("rrm", "plain Flax"), compared(calls), strict=True):
            yield {"trainer": name} | size | row


def bonuses() -> Iterator[Row]:
    """Bonuses under PPO on RockSample, with predictor and memory as wide as the policy (128)"""
    wide = dict.fromkeys(("agent.width", "bonus.width", "memory.size"), 128)
    changes = {"ppo": {"agent.width": 128}, "rnd-tru": wide, "rnd-gru": wide}
    rows = compared([ours("rocksample", *method) for method in changes.items()])
    for method, row in zip(changes, rows, strict=True):
        yield {"method": method} | row


def trail() -> Iterator[Row]:
    """TRAIL against the paper's bonus over the TRU, at `standard` scale"""
    pairs = (("ppo-trail", "rnd-tru"), ("sac-trail", "sac-tru"))
    for task, pair in itertools.product(_figure_4("envs"), pairs):
        new, old = (row["rates"] for row in race([ours(task, x) for x in pair], WINDOWS // 2))
        yield {"task": task, "methods": " / ".join(pair), "ratio of speeds": _median(new / old)}


def sac() -> Iterator[Row]:
    """SAC's update on RockSample, at 16 updates a rollout so that acting hardly counts"""
    changes = {"agent.width": 128, "agent.updates": 16, "agent.num_envs": 16, "optimise": "full"}
    (row,) = compared([ours("rocksample", "sac", changes)])
    yield {"width": 128, "ms/update": 1000 * 8 / row.pop("steps/s")} | row


def replay() -> Iterator[Row]:
    """sac-tru on My Way Home with a full replay, at the usual capacity and ten times it"""
    sizes = (200_000, 2_000_000)
    rows = compared([ours("my-way-home", "sac-tru", {"agent.capacity": n}, True) for n in sizes])
    return ({"capacity": f"{size:,}"} | row for size, row in zip(sizes, rows, strict=True))


def tabular() -> Iterator[Row]:
    """Q-learning on the continual passive T-maze of length 6"""
    (row,) = race([ours("tmaze", "q-adaptive", {"env.length": 6, "env.continual": True})], 6)
    yield {"method": "q-adaptive", "steps/s": row["rates"].max(), "compile s": row["compile s"]}


def environments() -> Iterator[Row]:
    """Environments at full size, 32 at a time"""
    for name in registry.BUILT_IN["env"]:
        yield {"task": name, "frames/s": race([("ours:environment", name)], 4)[0]["rates"].max()}


def peers() -> Iterator[Row]:
    """Other libraries on RockSample, at width 128 with 32 environments"""
    if not (find_spec("rejax") and find_spec("sb3_contrib")):
        yield {"trainer": "not installed: run with `./run --group peers`"}
        return
    calls = {
        "rrm ppo": ours("rocksample", "ppo", {"agent.width": 128} | AS_THE_BASELINE),
        "sb3-contrib RecurrentPPO": ("peers:recurrent_ppo",),
        "Rejax PPO": ("peers:rejax_ppo",),
        "rrm sac": ours("rocksample", "sac", {"agent.width": 128}),
        "Rejax SAC": ("peers:rejax_sac",),
    }
    for name, row in zip(calls, compared(list(calls.values())), strict=True):
        yield {"trainer": name} | row


def commands() -> Iterator[Row]:
    """Whole commands, in wall time"""
    yield from jobs.measure()


def _figure_4(section: str) -> list[str]:
    return params.nearest().members(params.EXPLORATION, section)


def methods() -> Iterator[Row]:
    """Each agent alone and with the TRU's bonus, at `standard` scale, two at a time"""
    cells = list(itertools.product(_figure_4("envs"), ("ppo", "rnd-tru", "sac", "sac-tru")))
    with ThreadPoolExecutor(2) as pool:
        rows = pool.map(lambda cell: race([ours(*cell)], 4)[0], cells)
        for (task, method), row in zip(cells, rows, strict=True):
            yield {"task": task, "method": method} | _rated(row, peak())


def paper() -> Iterator[Row]:
    """5 seeds of Figure 4 at `paper` scale, estimated from FLOPs at half of the matmul rate"""
    for task in _figure_4("envs"):
        one_seed = isolated("ours:paper_flops", task, _figure_4("methods"))
        flops = 5 * one_seed
        yield {"task": task, "PFLOPs": flops / 1e15, "core-hours": flops / (0.5 * peak()) / 3600}


_ALL = (ppo, bonuses, trail, sac, replay, tabular, environments, peers, commands, methods, paper)
SECTIONS: dict[str, Callable[[], Iterator[Row]]] = {section.__name__: section for section in _ALL}

if __name__ == "__main__":
    for name in set(sys.argv[1:]) - set(SECTIONS):
        sys.exit(f"Unknown section '{name}'. {suggestion(name, SECTIONS)}")
    print(f"{processor()}: {peak() / 1e9:.0f} GFLOP/s of float32 matmul on one core.")
    for name in sys.argv[1:] or SECTIONS:
        print_table(str(SECTIONS[name].__doc__), list(SECTIONS[name]()))
