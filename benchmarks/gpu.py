"""Checks and times training on a GPU: `python -m benchmarks.gpu`. It stores nothing.

Each agent and each bonus makes a few updates on the device and on the CPU. A gap is the distance
between two sets of weights, over the distance that training moved them.
"""

import argparse
import math
import os
import sys
import tempfile
import time
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

from benchmarks.cells import iterations_to_learn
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
# These price Figure 4: each agent's history bonus, on vectors and on images.
PRICED = [(task, method) for task in ("clock", "my-way-home") for method in ("rnd-tru", "sac-tru")]
IMAGES = ("pointmaze", "my-way-home")
TOLERANCE = 0.25  # rounding changes a few sampled actions, and with them a part of each update
SECONDS = 1.0  # of each timing


class Bench:
    """One config's programs on one device. They compile side by side, in `pool`."""

    def __init__(self, config: RunConfig, device: Any, counts: list[int], pool: Any) -> None:
        import jax

        from rrm.training.program import Program

        self.config, self.placed = config, lambda: jax.default_device(device)
        with self.placed():
            self.program = Program(config)
            stages = [self.program.init, *map(self.program.side_by_side, counts)]
            self.ready: list[Future[Any]] = []
            for stage in stages:
                _ = stage.traced  # tracing holds Python's lock, and compiling doesn't
                self.ready.append(pool.submit(self._compile, stage))

    def _compile(self, stage: Any) -> None:
        with self.placed():
            _ = stage.compiled

    def engine(self, seeds: int, saved: Path | None = None) -> Any:
        from rrm.training import storage
        from rrm.training.lockstep import Lockstep
        from rrm.training.trainer import Trainer

        trainers = [Trainer(self.config.seeded(seed), self.program) for seed in range(seeds)]
        for seed, trainer in enumerate(trainers):
            trainer.start()
            if saved:
                storage.load_checkpoint(saved / f"{seed}.npz", trainer, "")
        return Lockstep(trainers) if seeds > 1 else trainers[0]

    def weights(self, seeds: int, iterations: int, resumed: bool = False) -> np.ndarray:
        """Seed 0's, beside `seeds` − 1 others. If `resumed`, they come from checkpoints before the
        last iteration."""
        import jax

        from rrm.training import storage

        with self.placed(), tempfile.TemporaryDirectory() as folder:
            engine = self.engine(seeds)
            for done in range(iterations):
                if resumed and done == iterations - 1:
                    engine.hand_back()
                    for seed, trainer in enumerate(engine.trainers):
                        storage.save_checkpoint(Path(folder, f"{seed}.npz"), trainer, {"hash": ""})
                    engine = self.engine(seeds, Path(folder))
                engine.advance(1)
            engine.hand_back()
            found = self.program.weights(engine.trainers[0].state)["agent"]
        floats = (x for x in map(np.asarray, jax.tree.leaves(found)) if x.dtype.kind == "f")
        return np.concatenate([x.ravel() for x in floats])

    def steps_a_second(self, seeds: int) -> float:
        """Over all seeds, once updates have begun."""
        import jax

        def seconds(iterations: int) -> float:
            started = time.perf_counter()
            engine.advance(iterations)
            jax.block_until_ready(engine.state)
            return time.perf_counter() - started

        with self.placed():
            engine = self.engine(seeds)
            lead = engine.trainers[0]
            seconds(iterations_to_learn(self.config))
            iterations, before = math.ceil(SECONDS / seconds(1)), lead.steps
            spent = seconds(iterations)
        return seeds * (lead.steps - before) / spent


@dataclass(frozen=True)
class Case:
    reference: Bench  # on the CPU
    tested: Bench

    def gaps(self, seeds: int) -> dict[str, float]:
        iterations = iterations_to_learn(self.tested.config) + 1
        first, expected = (self.reference.weights(1, x) for x in (0, iterations))
        alone, together = (self.tested.weights(x, iterations) for x in (1, seeds))
        pairs = {
            "gap to CPU": (alone, expected),
            "resumed": (self.tested.weights(1, iterations, resumed=True), alone),
            "under vmap": (together, alone),
            "resumed under vmap": (self.tested.weights(seeds, iterations, resumed=True), together),
        }
        moved = np.linalg.norm(expected - first)
        return {name: float(np.linalg.norm(a - b) / moved) for name, (a, b) in pairs.items()}


def lower_for_cuda(config: RunConfig, seeds: int) -> None:
    """As far as a GPU's program can be taken without one."""
    from rrm.training.program import Program

    with mock.patch("jax.default_backend", return_value="gpu"):
        program = Program(config)
        for stage in (program.init, program.side_by_side(seeds)):
            stage.traced.lower(lowering_platforms=("cuda",))


def _config(planner: Planner, task: str, method: str, **changes: Any) -> RunConfig:
    """So long that no timing meets a point of its curve."""
    settings = from_command_line({"steps": 10**11} | changes)
    return planner.config(task, method, settings, tuned=False)


def price(planner: Planner, benches: list[Bench], seeds: int) -> list[Row]:
    rates = {
        (x.config.agent["name"], x.config.task in IMAGES): x.steps_a_second(seeds) for x in benches
    }
    hours = dict.fromkeys(rates, 0.0)
    for condition in planner.conditions():
        if (kind := (condition.config.agent["name"], condition.config.task in IMAGES)) in rates:
            hours[kind] += condition.seeds * condition.config.steps / rates[kind] / 3600
    rows: list[Row] = [
        {"agent": agent, "observations": "images" if images else "vectors"}
        | {"steps/s": rates[agent, images], "device-hours": spent}
        for (agent, images), spent in hours.items()
    ]
    return [*rows, {"agent": "all", "device-hours": sum(hours.values())}]


def main(device: str, scale: str, priced: str, seeds: list[int], methods: list[str]) -> int:
    started, counts = time.monotonic(), sorted({1, *seeds})
    small, large = (
        Planner(params.nearest(), {"scale": x, "groups": "exploration"}) for x in (scale, priced)
    )
    configs = [_config(small, "tmaze" if x.startswith("q-") else "clock", x) for x in methods]
    # A replay's size changes no step's work.
    less = {"rnd-tru": {}, "sac-tru": {"agent.capacity": 20_000}}
    dear = [_config(large, task, method, **less[method]) for task, method in PRICED]
    job = large.conditions()[0].seeds
    chosen = runtime.prepare(device)
    import jax

    print(f"JAX {jax.__version__} on {chosen.device_kind}. Compiling.", file=sys.stderr)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        cpu = jax.devices("cpu")[0]
        cases = [Case(Bench(x, cpu, [1], pool), Bench(x, chosen, counts, pool)) for x in configs]
        benches = [Bench(config, chosen, [job], pool) for config in dear]
    for bench in (*benches, *(x for case in cases for x in (case.reference, case.tested))):
        for compiled in bench.ready:
            compiled.result()
    rows = []
    for case in cases:
        gaps = case.gaps(counts[1])
        rates = {f"steps/s, {x} seeds": case.tested.steps_a_second(x) for x in counts}
        passed = all(gap <= TOLERANCE for gap in gaps.values())
        rows.append({"method": case.tested.config.method} | gaps | rates | {"passed": passed})
    print_table(f"{chosen.device_kind}, JAX {jax.__version__}, at {scale} scale on Clock", rows)
    title = f"Figure 4's first look at {priced} scale, with {job} seeds a job"
    print_table(title, price(large, benches, job))
    for config in (*configs, *dear) if device == "cpu" else ():
        lower_for_cuda(config, counts[1])
    lowered = " Every program also lowers for CUDA." * (device == "cpu")
    print(f"\nThis took {(time.monotonic() - started) / 60:.1f} minutes.{lowered}")
    return int(not all(row["passed"] for row in rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="gpu", choices=runtime.DEVICES)
    parser.add_argument("--scale", default="standard", help="of the checks and timings")
    parser.add_argument("--priced", default="paper", help="the scale whose cost is estimated")
    parser.add_argument("--seeds", nargs="+", type=int, default=[16, 256], help="side by side")
    parser.add_argument("--methods", nargs="+", default=METHODS)
    arguments = parser.parse_args()
    if min(arguments.seeds) < 2:
        parser.error("--seeds: each is 2 or more. One seed alone is always timed")
    with exit_on_errors():
        sys.exit(main(**vars(arguments)))
