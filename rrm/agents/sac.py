"""Recurrent soft actor-critic (Haarnoja et al., 2018), for discrete and continuous actions.

Replayed windows start from stored carries and refresh them with a burn-in (Kapturowski et al.,
2019). A bonus has a value stream of its own, and is recomputed whenever a window is sampled.
"""

import math
from typing import Annotated, Any, Self

import jax
import jax.numpy as jnp
import optax
from flax import struct
from pydantic import Field, model_validator

from rrm.agents.base import Agent, Rollout, Score
from rrm.agents.sac_networks import Actor, Critics
from rrm.config.schemas.base import (
    TRACED,
    Copies,
    Count,
    DeepAgentOptions,
    Natural,
    Positive,
    Rate,
    Share,
)
from rrm.core.optimiser import Trainable
from rrm.core.replay import Replay
from rrm.core.returns import n_step_targets
from rrm.core.statistics import Standardiser, masked_mean
from rrm.core.types import Array, Metrics, Sequence, TimeStep, Tree, add_time_axis, at_time
from rrm.networks.layers import merge_time

HEAT_RANGE = (-9.0, 7.0)  # how far a learned log temperature may move from its first value


class SACOptions(DeepAgentOptions):
    num_envs: Copies = 16
    """Environments stepped side by side."""
    rollout: Count = 8
    """Steps between rounds of updates. Carries are stored, and windows start, this far apart."""
    updates: Count = 2
    """Gradient steps per rollout."""
    batch: Count = 16
    """Windows per gradient step."""
    window: Annotated[int, Field(ge=2)] = 24
    """Steps of a window after its burn-in. A multiple of rollout."""
    burn_in: Natural = 8
    """Steps that only refresh a stored carry. A multiple of rollout."""
    n_step: Count = 4
    """Rewards summed before bootstrapping."""
    capacity: Annotated[int, Field(ge=1)] = 200_000
    """Steps that the replay buffer holds."""
    warmup: Natural = 2000
    """Steps collected before the first update."""
    learning_rate: Rate = 1e-3
    """Adam's step size for the actor and the critics."""
    polyak: Share = 0.02
    """How far the target critics move in each update."""
    temperature: Rate = 0.01
    """Weight of the entropy reward, or its first value if it is learned."""
    learn_temperature: bool = True
    """Adjust the temperature to hold the entropy at its target."""
    temperature_rate: Rate = 3e-3
    """Adam's step size for the log temperature."""
    entropy_share: Annotated[float, Field(gt=0, lt=1), TRACED] = 0.7
    """Target entropy for discrete actions, as a share of log |A|."""
    entropy_per_dimension: Annotated[float, Field(lt=0.69), TRACED] = -1.0
    """Target entropy for continuous actions in [-1, 1], per dimension."""
    centre_entropy: bool = True
    """Pay only for entropy above its target, or staying alive can be worth more than a goal."""
    pay_entropy: bool = True
    """Count entropy in the critics' targets. If false, it only regularises the actor."""
    cooling: Rate = 1.0
    """The temperature is multiplied by this over training, at a constant rate."""
    pessimistic: bool = True
    """Take the smaller of the twin critics. If false, take their mean."""
    reward_loss: Annotated[float, Field(ge=0)] = 0.0
    """Weight of a loss for predicting the task's next reward from the critics' summary."""
    max_grad_norm: Positive = 10.0
    """Gradients are scaled down to this norm."""

    @model_validator(mode="after")
    def _windows_fit(self) -> Self:
        for name in ("window", "burn_in"):
            if getattr(self, name) % self.rollout:
                raise ValueError(f"{name} must be a multiple of rollout ({self.rollout})")
        if self.window < 2 * self.rollout:
            # Otherwise no window holds the transition between two rollouts.
            raise ValueError(f"window must be at least twice rollout ({2 * self.rollout})")
        if self.n_step >= self.window:
            raise ValueError(f"n_step must be less than window ({self.window})")
        least = self.num_envs * (self.burn_in + self.window)
        if self.capacity < least:
            raise ValueError(f"capacity must be at least {least}: one window per environment")
        return self


class SACWeights(struct.PyTreeNode):
    standardise: Standardiser
    actor: Tree
    critics: Tree


class Learner(struct.PyTreeNode):
    actor: Trainable
    critics: Trainable
    targets: Tree
    heat: Trainable  # log(temperature / options.temperature)


class SACState(struct.PyTreeNode):
    standardise: Standardiser
    learner: Learner
    replay: Replay
    carries: tuple[Array, Array]  # the actor's and the critics', after all stored arrivals


class SAC(Agent):
    Options = SACOptions
    replays = True
    metric_names = ("entropy", "value_loss", "temperature")

    @property
    def actor(self) -> Actor:
        options = self.options
        return Actor(options.width, self.context.actions, options.layer_norm, options.recall)

    @property
    def critics(self) -> Critics:
        options, streams = self.options, 1 if self.context.intrinsic is None else 2
        shared = options.width, self.context.actions, options.layer_norm, options.recall
        return Critics(*shared, streams, options.reward_loss > 0)

    @property
    def target_entropy(self) -> float:
        if self.context.actions.discrete:
            return self.options.entropy_share * math.log(self.context.actions.size)
        return self.options.entropy_per_dimension * self.context.actions.size

    def objection(self) -> str | None:
        return "agent sac reads no stack. Use ppo or q." if self.context.reader else None

    def init(self, key: Array, sample: Sequence) -> SACState:
        actor_key, critic_key = jax.random.split(key)
        standardise, carry = self.standardiser(sample), self.initial_carry(sample.shape[1])
        steps = _standardised(standardise, at_time(sample.steps, slice(1)))
        critics = self.critics.init(critic_key, carry, steps, steps.prev_action[0])
        learner = Learner(
            actor=Trainable.create(self.actor.init(actor_key, carry, steps)),
            critics=Trainable.create(critics),
            targets=critics,
            heat=Trainable.create(jnp.zeros(())),
        )
        stored, extras = at_time((sample.steps, sample.extras), slice(self.options.rollout))
        example = Sequence(stored, (carry, carry), sample.bonus_carry, extras)
        replay = Replay.empty(example, self.options.capacity)
        return SACState(standardise, learner, replay, (carry, carry))

    def weights(self, state: SACState) -> SACWeights:
        learner = state.learner
        return SACWeights(state.standardise, learner.actor.params, learner.critics.params)

    def initial_carry(self, batch: int) -> Array:
        return jnp.zeros((batch, self.options.width))

    def act(
        self, weights: SACWeights, carry: Array, step: TimeStep, key: Array, greedy: bool = False
    ) -> tuple[Array, Tree, Tree]:
        steps = _standardised(weights.standardise, add_time_axis(step))
        carry, policy = self.actor.apply(weights.actor, carry, steps)
        return carry, policy.mode() if greedy else policy.sample(key), ()

    def _advance(self, learner: Learner, carries: Tree, steps: TimeStep) -> tuple[Array, Array]:
        """Both carries after reading `steps`."""
        return (
            self.actor.apply(learner.actor.params, carries[0], steps, method="summarise")[0],
            self.critics.apply(learner.critics.params, carries[1], steps, method="summarise")[0],
        )

    def _expectations(self, policy: Any, critics: Tree, summary: Array, key: Array) -> Tree:
        """E[Q] [N, K] and the entropy [N]: exact if discrete, else one sample."""
        combine = jnp.min if self.options.pessimistic else jnp.mean
        if self.context.actions.discrete:
            values = combine(self.critics.apply(critics, summary, method="of_all"), 0)
            return jnp.sum(jnp.exp(policy.log_probs)[:, None] * values, -1), policy.entropy()
        action, log_prob = policy.sample_with_log_prob(key)
        return combine(self.critics.apply(critics, summary, action, method="of"), 0), -log_prob

    def gradients(
        self,
        learner: Learner,
        window: Sequence,
        intrinsic: Array,
        key: Array,
        progress: Array | float = 0.0,
    ) -> tuple[Tree, Metrics]:
        """For the actor and the critics, on a window [burn_in + T, B] of standardised steps."""
        options = self.options
        burn_in, carries = options.burn_in, window.agent_carry
        if burn_in:
            carries = self._advance(learner, carries, at_time(window.steps, slice(burn_in)))
        steps = at_time(window.steps, slice(burn_in, None))
        arrivals = at_time(steps, slice(1, None))
        arrivals = arrivals.replace(reward=arrivals.reward * options.reward_scale)
        transitions = self.transitions(arrivals, intrinsic[burn_in + 1 :])
        decided = merge_time(transitions.valid[..., 0])
        temperature = options.temperature * options.cooling**progress * jnp.exp(learner.heat.params)
        _, target_summary = self.critics.apply(
            learner.targets, carries[1], steps, method="summarise"
        )
        target_key, actor_key = jax.random.split(key)

        def targets_for(policy: Any) -> Array:
            values, entropy = self._expectations(
                policy, learner.targets, target_summary, target_key
            )
            if options.centre_entropy:
                entropy -= self.target_entropy
            # Entropy is paid at most once, in the task's stream.
            stream = options.pay_entropy & (jnp.arange(values.shape[-1]) == 0)
            paid = temperature * entropy[:, None] * stream
            values, paid = (x.reshape(*steps.start.shape, -1) for x in (values, paid))
            return merge_time(n_step_targets(transitions, values, paid, options.n_step))

        def loss(actor: Tree, critics: Tree) -> tuple[Array, Metrics]:
            _, policy = self.actor.apply(actor, carries[0], steps)
            _, summary = self.critics.apply(critics, carries[1], steps, method="summarise")
            # The last step has no action yet. It gets a stand-in, and is dropped below.
            actions = merge_time(jnp.roll(steps.prev_action, -1, axis=0))
            taken = self.critics.apply(critics, summary, actions, method="of")[:, : len(decided)]
            errors = taken - targets_for(jax.lax.stop_gradient(policy))
            value_loss = 0.5 * jnp.mean(jnp.sum(merge_time(transitions.valid) * errors**2, (0, 2)))
            if options.reward_loss:
                guess = self.critics.apply(critics, summary, actions, method="reward")
                misses = (guess[: len(decided)] - merge_time(arrivals.reward)) ** 2
                value_loss += options.reward_loss * jnp.mean(decided * misses)

            fixed = jax.lax.stop_gradient((critics, summary))
            values, entropy = self._expectations(policy, *fixed, actor_key)
            # Dividing by the temperature keeps gradients of one size, however small rewards are.
            gain = jnp.sum(values * self.stream_weights, -1) / temperature + entropy
            gain, entropy = (masked_mean(x[: len(decided)], decided) for x in (gain, entropy))
            metrics = {"entropy": entropy, "value_loss": value_loss, "temperature": temperature}
            return value_loss - gain, metrics

        return jax.grad(loss, (0, 1), has_aux=True)(learner.actor.params, learner.critics.params)

    def _descend(self, learner: Learner, grads: Tree, entropy: Array) -> Learner:
        options = self.options
        actor = learner.actor.descend(grads[0], options.learning_rate, options.max_grad_norm)
        critics = learner.critics.descend(grads[1], options.learning_rate, options.max_grad_norm)
        heat = learner.heat
        if options.learn_temperature:
            heat = heat.descend(entropy - self.target_entropy, options.temperature_rate)
            heat = heat.replace(params=jnp.clip(heat.params, *HEAT_RANGE))
        targets = optax.incremental_update(critics.params, learner.targets, options.polyak)
        return Learner(actor, critics, targets, heat)

    def update(
        self, state: SACState, rollout: Rollout, score: Score, key: Array, progress: Array
    ) -> tuple[SACState, Sequence, Metrics]:
        options, fresh = self.options, rollout.sequence
        replay = state.replay.add(fresh.replace(agent_carry=state.carries))
        steps = _standardised(state.standardise, fresh.steps)
        carries = self._advance(state.learner, state.carries, steps)
        rollouts = (options.burn_in + options.window) // options.rollout

        def sample(index: Array | int) -> Sequence:
            return replay.sample(jax.random.fold_in(key, 2 * index), options.batch, rollouts)

        def learn(index: Array, carry: tuple[Learner, Metrics]) -> tuple[Learner, Metrics]:
            window = sample(index)
            intrinsic = score(window)
            window = window.replace(steps=_standardised(state.standardise, window.steps))
            noise_key = jax.random.fold_in(key, 2 * index + 1)
            grads, metrics = self.gradients(carry[0], window, intrinsic, noise_key, progress)
            return self._descend(carry[0], grads, metrics["entropy"]), metrics

        needed = max(rollouts, -(-options.warmup // (options.rollout * options.num_envs)))
        updates = jnp.where(replay.written >= needed, options.updates, 0)
        silent = {name: jnp.zeros(()) for name in self.metric_names}
        learner, metrics = jax.lax.fori_loop(0, updates, learn, (state.learner, silent))
        return SACState(state.standardise, learner, replay, carries), sample(0), metrics


def _standardised(standardise: Standardiser, steps: TimeStep) -> TimeStep:
    return steps.replace(obs=standardise(steps.obs))
