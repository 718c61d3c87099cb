"""Measures rrm's own trainers and environments."""

import math
import time
from typing import Any

import jax

from benchmarks.timing import WINDOW_SECONDS, Workload
from rrm.computations.flops import matrix_flops
from rrm.core.types import Array, Tree, add_time_axis
from rrm.envs.batch import EnvBatch
from rrm.envs.factory import make
from rrm.pipeline.single import configure
from rrm.training.compiler import compiler_options
from rrm.training.experiment import random_policy, seed_key
from rrm.training.trainer import Trainer


def flops_per_step(trainer: Trainer) -> float:
    """For plain PPO, forward FLOPs × (1 + 3 × epochs). Otherwise all matmuls of an iteration."""
    agent: Any = trainer.parts.agent
    state, options = trainer.program.state_shapes, agent.options
    if trainer.config.agent["name"] == "ppo" and not trainer.experiment.has_bonus:

        def act(state: Tree) -> Tree:
            step = add_time_axis(state.envs.step)
            return agent.evaluate(agent.weights(state.agent), state.agent_carry, step)

        forward = matrix_flops(act, state)
        return forward / options.num_envs * (1 + 3 * options.epochs)
    updates = getattr(options, "updates", None)
    flops = matrix_flops(trainer.experiment.iterate, state, 1, while_trips=updates)
    return flops / trainer.steps_per_iteration


def training(env: str, method: str, changes: dict[str, Any], fill: bool = False) -> Workload:
    """At `standard` scale, with `changes`. With `fill`, only once the replay is full."""
    started = time.process_time()
    trainer = Trainer(configure(env, method, steps=10**11, scale="standard", set=changes))
    trainer.start()
    _ = trainer.chunk.compiled
    compile_seconds = time.process_time() - started
    while trainer.steps < trainer.config.agent.get("capacity" if fill else "warmup", 0):
        trainer.advance(16)

    def work(iterations: int) -> float:
        before = trainer.steps
        trainer.advance(iterations)
        return trainer.steps - before

    # Chunks last about a window, as a real run's last about a second.
    work(1)
    started = time.process_time()
    work(4)
    chunk = math.ceil(4 * WINDOW_SECONDS / (time.process_time() - started))
    facts = {"flops a step": flops_per_step(trainer), "compile s": compile_seconds}
    return Workload(lambda: work(chunk), facts)


def paper_flops(env: str, methods: list[str]) -> float:
    """Matrix FLOPs of one seed of each method at `paper` scale, counted without running."""
    configs = (configure(env, method, scale="paper") for method in methods)
    return sum(config.steps * flops_per_step(Trainer(config)) for config in configs)


def environment(name: str) -> Workload:
    """32 copies at full size under a random policy, with every observation drawn."""
    envs = EnvBatch(make(name)[0], 32)

    def run(batch: Tree, key: Array) -> Tree:
        def step(batch: Tree, keys: Array) -> tuple[Tree, Array]:
            batch = envs.step(keys[0], batch, random_policy(envs)((), batch.step, keys[1])[1])[0]
            return batch, batch.step.obs

        return jax.lax.scan(step, batch, jax.random.split(key, (32, 2)))

    compiled, now = jax.jit(run, compiler_options=compiler_options("full")), [envs.initial_state()]
    keys = map(seed_key, range(10**6))

    def work() -> float:
        now[0] = jax.block_until_ready(compiled(now[0], next(keys)))[0]
        return 32 * 32

    return Workload(work)
