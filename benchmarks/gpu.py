"""Checks and times training on a GPU: `python -m benchmarks.gpu`. It stores nothing.

Each agent and each bonus makes a few updates on the device and on the CPU. A gap is the distance
between two sets of weights, over the distance that training moved them.
"""

import argparse
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from unittest import mock

import numpy as np

from benchmarks.cells import iterations_to_learn
from benchmarks.leads import DETERMINISTIC, FLAGS, Timing
from benchmarks.timing import Row, print_table
from rrm.config import params
from rrm.config.run import RunConfig
from rrm.config.settings import from_command_line
from rrm.pipeline.failures import exit_on_errors
from rrm.planning.grid import Planner
from rrm.training import runtime

METHODS = [
    *("ppo", "rnd-tru", "ppo-icm", "ppo-e3b", "ppo-noveld", "ppo-trail", "ppo-oracle"),
    *("sac-placebo", "sac-tru", "q-adaptive"),
]
TIMED = ("rnd-tru", "sac-tru")  # each agent's history bonus
IMAGES = ("pointmaze", "my-way-home")
TOLERANCE = 0.25  # rounding changes a few sampled actions, and with them a part of each update
CHECKED_WIDTH = 4
PRICED_WIDTH = 5  # the seeds of a first stage


def _config(planner: Planner, task: str, method: str) -> RunConfig:
    """It is so long that no timing meets a point of its curve. Its replays are small."""
    changes = {"steps": 10**11}
    if method == "sac-tru":  # a replay's size changes no step's work
        changes |= {"agent.capacity": 20_000, "bonus.capacity": 20_000}
    return planner.config(task, method, from_command_line(changes), tuned=False)


def _check(reference: Any, tested: Any) -> Row:
    iterations = iterations_to_learn(tested.config) + 1
    first, expected = (reference.weights(1, x) for x in (0, iterations))
    alone, together = (tested.weights(x, iterations) for x in (1, CHECKED_WIDTH))
    moved = np.linalg.norm(expected - first)
    gaps = {
        "gap to CPU": float(np.linalg.norm(alone - expected) / moved),
        "gap under vmap": float(np.linalg.norm(together - alone) / moved),
    }
    exact = tested.repeats(1) and tested.repeats(CHECKED_WIDTH)
    passed = exact and all(gap <= TOLERANCE for gap in gaps.values())
    verdict = {"repeats and resumes exactly": exact, "passed": passed}
    return {"method": tested.config.method} | gaps | verdict


def lower_for_cuda(config: RunConfig) -> str:
    """Take a population's program as far as it can go without a GPU, and return its text."""
    import jax

    from rrm.training.lockstep import LaneStages, counters
    from rrm.training.program import Program

    with jax.default_device(None), mock.patch("jax.default_backend", return_value="gpu"):
        program = Program(config)
        lanes = LaneStages.of(program, CHECKED_WIDTH, counters(program))
        stages = (lanes.init, lanes.chunk)
        return "".join(x.traced.lower(lowering_platforms=("cuda",)).as_text() for x in stages)


def _price(planner: Planner, timed: list[Row]) -> list[Row]:
    rates = {
        ("sac" if x["method"] == "sac-tru" else "ppo", x["task"] in IMAGES): x[str(PRICED_WIDTH)]
        for x in timed
    }
    hours = dict.fromkeys(rates, 0.0)
    for condition in planner.conditions():
        kind = condition.config.agent["name"], condition.config.task in IMAGES
        if kind in rates:
            hours[kind] += condition.seeds * condition.config.steps / rates[kind] / 3600
    rows: list[Row] = [
        {"agent": agent, "observations": "images" if images else "vectors"}
        | {"steps/s": rates[agent, images], "device-hours": spent}
        for (agent, images), spent in hours.items()
    ]
    return [*rows, {"agent": "all", "device-hours": sum(hours.values())}]


def main(device: str, scale: str, priced: str, seeds: list[int], methods: list[str]) -> int:
    started, widths = time.monotonic(), sorted({1, *seeds})
    os.environ["XLA_FLAGS"] = f"{os.environ.get('XLA_FLAGS', '')} {DETERMINISTIC}".strip()
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # the leads' processes share the card
    chosen = runtime.prepare(device)
    import jax

    from benchmarks.lanes import Bench

    small, large = (
        Planner(params.nearest(), {"scale": x, "groups": "exploration"}) for x in (scale, priced)
    )
    configs = [_config(small, "tmaze" if x.startswith("q-") else "clock", x) for x in methods]
    timed = [config for config in configs if config.method in TIMED] or configs[:1]
    dear = [
        _config(large, task, x) for task in ("clock", "my-way-home") for x in TIMED if x in methods
    ]
    print(f"JAX {jax.__version__} on {chosen.device_kind}. Compiling.", file=sys.stderr)
    timings = {lead: Timing(lead, device, timed, widths) for lead in FLAGS}
    timings["one CPU core"] = Timing("defaults", "cpu", timed, [1])
    pricing = Timing("defaults", device, dear, [PRICED_WIDTH])
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        pairs, compiling = [], []
        for config in configs:
            reference = Bench(config, jax.devices("cpu")[0], [1])
            tested = Bench(config, chosen, [CHECKED_WIDTH])
            compiling += reference.compile_in(pool) + tested.compile_in(pool)
            pairs.append((reference, tested))
        for compiled in compiling:
            compiled.result()
    checks = [_check(*pair) for pair in pairs]
    about = f"{chosen.device_kind}, JAX {jax.__version__}, at {scale} scale on Clock"
    print_table(f"Checks, with deterministic operations: {about}", checks)

    for timing in (*timings.values(), pricing):
        timing.wait_until_compiled()
    results = {name: timing.results() for name, timing in timings.items()}
    rates = [{"lead": name} | row for name, rows in results.items() for row in rows]
    print_table(f"Steps a second, by the runs side by side, beside {os.cpu_count()} cores", rates)
    title = f"Figure 4's first stage at {priced} scale, with {PRICED_WIDTH} runs a job"
    print_table(title, _price(large, pricing.results()))
    for config in configs if device == "cpu" else ():
        lower_for_cuda(config)
    lowered = " Every population also lowers for CUDA." * (device == "cpu")
    print(f"\nThis took {(time.monotonic() - started) / 60:.1f} minutes.{lowered}")
    failed = pricing.process.returncode or not all(results.values())
    return int(failed or not all(row["passed"] for row in checks))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="gpu", choices=runtime.DEVICES)
    parser.add_argument("--scale", default="standard", help="of the checks and timings")
    parser.add_argument("--priced", default="paper", help="the scale whose cost is estimated")
    parser.add_argument("--seeds", nargs="+", type=int, default=[32, 1024], help="side by side")
    parser.add_argument("--methods", nargs="+", default=METHODS)
    arguments = parser.parse_args()
    if min(arguments.seeds) < 2:
        parser.error("--seeds: each is 2 or more. One seed alone is always timed")
    with exit_on_errors():
        sys.exit(main(**vars(arguments)))
