"""The functions that a run compiles. Its seed, its length and its traced options are arguments."""

import copy
from functools import cached_property, partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from rrm.config import components
from rrm.config.run import Effort, RunConfig
from rrm.core.types import Array, Metrics, Tree
from rrm.envs.batch import EnvBatch
from rrm.training.experiment import Experiment, collect, seed_key
from rrm.training.footprint import largest_array, tree_bytes
from rrm.training.parts import TracedValues, build, build_task
from rrm.training.stage import Stage
from rrm.training.state import RunState
from rrm.training.tally import Tally

SEED, COUNT = np.uint32(0), np.int32(1)  # stand for any, when tracing


class Program:
    def __init__(self, config: RunConfig) -> None:
        self.config = config
        # A constant that a GPU had rounded would give the program another fingerprint.
        with jax.default_device(jax.devices("cpu")[0]):
            self.parts = build(config)
        self.experiment = Experiment(self.parts)
        self.traced_values = traced_values = [
            np.float32(value) for value in self.parts.traced_options.values()
        ]
        self.init = Stage(self.begin, (traced_values, SEED), "none")
        self.state_shapes: RunState = self.init.traced.out_info
        arguments = (traced_values, self.state_shapes, COUNT, COUNT)
        self.chunk = Stage(self.iterate, arguments, config.optimise, donated=(1,))
        self.saving = Stage(self.save, (traced_values, self.state_shapes), "none")
        options = self.parts.agent.options
        self.steps_per_iteration = options.num_envs * options.rollout

    @property
    def state_bytes(self) -> int:
        return tree_bytes(self.state_shapes)

    @property
    def least_bytes(self) -> int:
        """The state, or any larger array that an iteration makes."""
        return max(self.state_bytes, largest_array(self.chunk.traced.jaxpr.jaxpr))

    def for_run(self, config: RunConfig) -> "Program":
        """Return this program with another run's traced options. Both share what they compile."""
        _ = self.evaluations
        values, shared = components.traced_options(config), copy.copy(self)
        shared.traced_values = [np.float32(values[key]) for key in self.parts.traced_options]
        return shared

    @cached_property
    def evaluations(self) -> list[Stage]:
        """One for each entry of `evaluate.envs`, which overrides the task's options."""
        if self.config.evaluate is None:
            return []
        arguments = (
            self.traced_values,
            jax.eval_shape(self.weights, self.state_shapes)["agent"],
            SEED,
        )
        effort: Effort = "none" if self.config.optimise == "none" else "light"
        variants = self.config.evaluate["envs"]
        return [Stage(partial(self.play, changes), arguments, effort) for changes in variants]

    def weights(self, state: RunState) -> dict[str, Tree]:
        return self.experiment.weights(state)

    def save(self, traced_values: TracedValues, state: RunState) -> dict[str, Tree]:
        return Experiment(self.parts.tuned(traced_values)).weights(state)

    def begin(self, traced_values: TracedValues, seed: Array) -> RunState:
        state = Experiment(self.parts.tuned(traced_values)).init(seed)
        return jax.tree.map(lambda x: jnp.asarray(x, jnp.result_type(x)), state)

    def iterate(
        self, traced_values: TracedValues, state: RunState, count: Array | int, total: Array
    ) -> Tree:
        """After `count` iterations: the state, its coverage counts, and whether it is finite."""
        experiment = Experiment(self.parts.tuned(traced_values))
        state = jax.lax.fori_loop(0, count, lambda _, s: experiment.iterate(s, total), state)
        weights = jax.tree.leaves(experiment.weights(state))
        finite = jnp.isfinite(sum(jnp.sum(0.0 * x) for x in [*weights, *state.sums.values()]))
        counts = {name: visited.sum() for name, visited in state.tally.visited.items()}
        return state, counts, finite

    def play(
        self, changes: dict[str, Any], traced_values: TracedValues, weights: Tree, seed: Array
    ) -> Metrics:
        """The greedy policy's sums, on the task with these changes."""
        config, agent = self.config, self.parts.tuned(traced_values).agent
        assert config.evaluate is not None
        envs = EnvBatch(build_task(config.env | changes, config.stack), config.evaluate["num_envs"])
        _, (arrivals, facts, _) = collect(
            envs,
            lambda carry, step, key: agent.act(weights, carry, step, key, greedy=True),
            envs.initial_state(),
            agent.initial_carry(envs.size),
            seed_key(seed),
            config.evaluate["steps"] + 1,  # the first step only resets
        )
        return Tally.empty(envs.size, 0, False).add(arrivals, facts)[1]
