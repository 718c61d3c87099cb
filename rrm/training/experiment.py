"""One iteration of training, for any agent and any bonus: collect, score, update."""

from collections.abc import Callable

import jax
import jax.numpy as jnp

from rrm.agents.base import Rollout
from rrm.bonuses.base import normalised
from rrm.core.statistics import ReturnScale, masked_mean
from rrm.core.types import Array, Metrics, Sequence, TimeStep, Tree
from rrm.envs.batch import BatchState, EnvBatch, Facts
from rrm.envs.stacking import FrameStack
from rrm.training.logged import logged_sums
from rrm.training.parts import Parts
from rrm.training.state import RunState
from rrm.training.sums import BEGUN
from rrm.training.tally import Tally

WARMUP_STEPS = 4096  # of a random policy, for observation statistics. Their rewards go unused.
Policy = Callable[[Tree, TimeStep, Array], tuple[Tree, Tree, Tree]]


def seed_key(seed: Array | int) -> Array:
    # Philox: ten times faster than JAX's default generator on a CPU, and quicker to compile.
    return jax.random.key(seed, impl="philox4x32")


def collect(
    envs: EnvBatch, policy: Policy, batch: BatchState, carry: Tree, key: Array, length: int
) -> tuple[tuple[BatchState, Tree], tuple[TimeStep, Facts, Tree]]:
    """Act for `length` steps. Returns the last (batch, carry), and (arrivals, facts, decisions)."""

    def step(now: tuple[BatchState, Tree], keys: Array) -> Tree:
        carry, action, decision = policy(now[1], now[0].step, keys[0])
        batch, facts = envs.step(keys[1], now[0], action)
        return (batch, carry), (batch.step, facts, decision)

    return jax.lax.scan(step, (batch, carry), jax.random.split(key, (length, 2)))


def random_policy(envs: EnvBatch) -> Policy:
    return lambda carry, step, key: (carry, envs.actions.random(key, (envs.size,)), ())


class Experiment:
    def __init__(self, parts: Parts) -> None:
        self.task, self.bonus, self.agent = parts.task, parts.bonus, parts.agent
        self.envs = EnvBatch(self.task, self.agent.options.num_envs)
        self.has_bonus = self.agent.context.intrinsic is not None

    def init(self, seed: Array | int) -> RunState:
        sample_key, bonus_key, agent_key = jax.random.split(
            jax.random.fold_in(seed_key(seed), 0), 3
        )
        size, envs = self.envs.size, self.envs.initial_state()
        length = max(self.agent.options.rollout, WARMUP_STEPS // size)
        _, (steps, facts, _) = collect(
            self.envs, random_policy(self.envs), envs, (), sample_key, length
        )
        bonus = self.bonus.init(bonus_key, self.as_bonus_sees(Sequence(steps)))
        bonus_carry = self.bonus.initial_carry(bonus, size)
        tally = Tally.empty(size, self.task.num_hidden_states, isinstance(self.task, FrameStack))

        def shapes() -> Tree:
            brief = jax.tree.map(lambda x: x[: self.agent.options.rollout], (steps, facts))
            sequence = Sequence(brief[0], bonus_carry=bonus_carry)
            observed, extras = self.observe(bonus, sequence, brief[1], bonus_key)
            logged = self._logged(observed, self.as_bonus_sees(sequence.replace(extras=extras)))
            return extras, tally.add(brief[0], brief[1], jnp.zeros(size))[1] | logged

        extras, sums = jax.tree.map(lambda x: jnp.zeros(x.shape, x.dtype), jax.eval_shape(shapes))
        learned = (*self.agent.metric_names, *(("bonus", "bonus_loss") if self.has_bonus else ()))
        sums |= {name: jnp.zeros(()) for name in ("updates", *(f"learner/{n}" for n in learned))}
        return RunState(
            seed=jnp.uint32(seed),
            iteration=jnp.int32(0),
            envs=envs,
            agent=self.agent.init(agent_key, Sequence(steps, None, bonus_carry, extras)),
            agent_carry=self.agent.initial_carry(size),
            bonus=bonus,
            bonus_carry=bonus_carry,
            bonus_scale=ReturnScale.empty(size),
            tally=tally,
            sums=sums,
        )

    def weights(self, state: RunState) -> dict[str, Tree]:
        return {
            "agent": self.agent.weights(state.agent),
            "bonus": self.bonus.weights(state.bonus),
            "bonus_scale": state.bonus_scale.moments,
        }

    def as_bonus_sees(self, sequence: Sequence) -> Sequence:
        """A bonus reads the task's own observations and actions, whatever the agent stacks."""
        if not isinstance(self.task, FrameStack):
            return sequence
        steps = sequence.steps
        action = self.task.split(steps.prev_action)[0]
        return sequence.replace(steps=steps.replace(obs=steps.obs[:, :, -1], prev_action=action))

    def observe(self, bonus: Tree, sequence: Sequence, facts: Facts, key: Array) -> Tree:
        hidden = facts.hidden if self.bonus.reads_hidden_state else None
        return self.bonus.observe(bonus, self.as_bonus_sees(sequence).replace(hidden=hidden), key)

    def _logged(self, bonus: Tree, sequence: Sequence) -> Metrics:
        return logged_sums(self.bonus.metrics(bonus, sequence), sequence.steps.start)

    def _scaled(self, scale: ReturnScale, scores: Array, starts: Array) -> Array:
        if not self.has_bonus:
            return scores
        return normalised(scores, starts, scale, self.bonus.options.centre)

    def iterate(self, state: RunState, total: Array | int) -> RunState:
        key = jax.random.fold_in(seed_key(state.seed), state.iteration + 1)
        act_key, observe_key, update_key, train_key = jax.random.split(key, 4)
        weights = self.agent.weights(state.agent)
        (envs, agent_carry), (steps, facts, decisions) = collect(
            self.envs,
            lambda carry, step, key: self.agent.act(weights, carry, step, key),
            state.envs,
            state.agent_carry,
            act_key,
            self.agent.options.rollout,
        )

        sequence = Sequence(steps, state.agent_carry, state.bonus_carry)
        bonus, extras = self.observe(state.bonus, sequence, facts, observe_key)
        sequence = sequence.replace(extras=extras)
        seen = self.as_bonus_sees(sequence)
        scores, bonus_carry = self.bonus.rewards(bonus, seen)
        scores, scale = jnp.where(steps.start, 0.0, scores), state.bonus_scale
        if self.has_bonus:
            scale = scale.add(scores, jnp.full_like(scores, self.bonus.options.gamma))

        def score(replayed: Sequence) -> Array:
            return self._scaled(scale, self.bonus.rewards(bonus, replayed)[0], replayed.steps.start)

        intrinsic = self._scaled(scale, scores, steps.start)
        rollout = Rollout(state.envs.step, sequence, decisions, agent_carry, intrinsic)
        progress = state.iteration / total
        agent, lesson, metrics = self.agent.update(
            state.agent, rollout, score, update_key, progress
        )
        trained, loss = self.bonus.train(bonus, self.as_bonus_sees(lesson), train_key)
        if self.has_bonus:
            metrics |= {"bonus": masked_mean(scores, ~steps.start), "bonus_loss": loss}

        tally, sums = state.tally.add(steps, facts, state.sums[BEGUN])
        sums |= {"updates": jnp.ones(())} | {f"learner/{n}": x for n, x in metrics.items()}
        sums |= self._logged(bonus, seen)
        return state.replace(
            iteration=state.iteration + 1,
            envs=envs,
            agent=agent,
            agent_carry=agent_carry,
            bonus=trained,
            bonus_carry=bonus_carry,
            bonus_scale=scale,
            tally=tally,
            sums=jax.tree.map(jnp.add, state.sums, sums),
        )
