"""Proximal policy optimisation (Schulman et al., 2017), recurrent or reading a stack."""

from typing import Any, Self

import flax.linen as nn
import jax
import jax.numpy as jnp
from flax import struct
from pydantic import model_validator

from rrm.agents.base import Agent, Rollout, Score
from rrm.config.schemas.base import Count, DeepAgentOptions, Positive, Rate, Share, Weight
from rrm.core.actions import Actions
from rrm.core.optimiser import Trainable
from rrm.core.returns import gae
from rrm.core.statistics import ReturnScale, Standardiser, masked_mean
from rrm.core.types import (
    Array,
    Metrics,
    Sequence,
    TimeStep,
    Tree,
    add_time_axis,
    at_time,
    shift_in,
    take_columns,
)
from rrm.networks.distributions import Categorical, Gaussian, Pair
from rrm.networks.layers import MLP, History, Network, merge_time
from rrm.networks.readers import READERS, TransformerReader

HEAD_VARIANCE = 4.0  # POBAX's gain of 2: a fresh GRU's outputs are small


class PPOOptions(DeepAgentOptions):
    epochs: Count = 4
    """Passes over each rollout."""
    minibatches: Count = 4
    """Gradient steps per pass, each on whole environment columns."""
    learning_rate: Rate = 2.5e-3
    """Adam's first step size."""
    anneal: bool = True
    """Lower the step size linearly to zero."""
    gae_lambda: Share = 0.95
    """λ of generalised advantage estimation."""
    entropy: Weight = 0.01
    """Weight of the entropy term."""
    clip: Rate = 0.2
    """Clipping range of the probability ratio."""
    value_weight: Weight = 0.5
    """Weight of the value loss."""
    max_grad_norm: Positive = 0.5
    """Gradients are scaled down to this norm."""
    normalise_reward: bool = False
    """Divide the task's reward by the running deviation of its return."""

    @model_validator(mode="after")
    def _whole_columns(self) -> Self:
        if self.num_envs % self.minibatches:
            raise ValueError(
                f"minibatches ({self.minibatches}) must divide num_envs ({self.num_envs})"
            )
        return self


class ActorCritic(Network):
    width: int
    actions: Actions
    streams: int
    reader: str | None
    layer_norm: bool
    recall: int

    @nn.compact
    def __call__(self, carry: Array, steps: TimeStep) -> tuple[Array, Any, Array]:
        """[B, H], [T, B] -> the next carry, a policy over T·B decisions, and values [T·B, K]."""
        hidden: tuple[int, ...] = (self.width,)
        if self.reader is None:
            previous = self.actions.encode_previous(steps)
            history = History(layer_norm=self.layer_norm, recall=self.recall)
            carry, summary = history(carry, steps.obs, previous, steps.start)
        else:
            summary, hidden = READERS[self.reader](self.width)(merge_time(steps.obs)), ()

        size = self.actions.size
        outputs = MLP(hidden, size + self.actions.slots, 1e-4, HEAD_VARIANCE, name="actor")(summary)
        policy: Any = Categorical(outputs[:, :size])
        if not self.actions.discrete:
            policy = Gaussian(outputs[:, :size], self.param("log_std", nn.initializers.zeros, size))
        if self.actions.slots:
            policy = Pair(policy, Categorical(outputs[:, size:]))
        return carry, policy, MLP(hidden, self.streams, 1.0, HEAD_VARIANCE, name="critic")(summary)


class PPOWeights(struct.PyTreeNode):
    standardise: Standardiser
    params: Tree


class PPOState(struct.PyTreeNode):
    standardise: Standardiser
    network: Trainable
    reward_scale: ReturnScale


class Batch(struct.PyTreeNode):
    """All [T, B, ...]."""

    steps: TimeStep
    action: Tree
    log_prob: Array
    advantage: Array
    value: Array  # [T, B, K]
    target: Array  # [T, B, K]
    valid: Array  # [T, B, K]


class PPO(Agent):
    Options = PPOOptions
    metric_names = ("entropy", "value_loss", "policy_kl")

    @property
    def network(self) -> ActorCritic:
        options, context = self.options, self.context
        streams = 1 if context.intrinsic is None else 2
        return ActorCritic(
            options.width,
            context.actions,
            streams,
            context.reader,
            options.layer_norm,
            options.recall,
        )

    def objection(self) -> str | None:
        heads = TransformerReader.heads
        if self.context.reader == "transformer" and self.options.width % heads:
            return f"agent.width must be a multiple of {heads}, the transformer's number of heads."
        return None

    def init(self, key: Array, sample: Sequence) -> PPOState:
        standardise, columns = self.standardiser(sample), sample.shape[1]
        steps = at_time(sample.steps, slice(1))
        steps = steps.replace(obs=standardise(steps.obs))
        params = self.network.init(key, self.initial_carry(columns), steps)
        return PPOState(standardise, Trainable.create(params), ReturnScale.empty(columns))

    def weights(self, state: PPOState) -> PPOWeights:
        return PPOWeights(state.standardise, state.network.params)

    def initial_carry(self, batch: int) -> Array:
        return jnp.zeros((batch, 0 if self.context.reader else self.options.width))

    def evaluate(self, weights: PPOWeights, carry: Array, steps: TimeStep) -> Any:
        steps = steps.replace(obs=weights.standardise(steps.obs))
        return self.network.apply(weights.params, carry, steps)

    def act(
        self, weights: PPOWeights, carry: Array, step: TimeStep, key: Array, greedy: bool = False
    ) -> tuple[Array, Tree, Tree]:
        carry, policy, values = self.evaluate(weights, carry, add_time_axis(step))
        action = policy.mode() if greedy else policy.sample(key)
        return carry, action, (policy, values)

    def prepare(self, state: PPOState, rollout: Rollout) -> tuple[PPOState, Batch]:
        """Turn a rollout into advantages and value targets."""
        arrivals = rollout.sequence.steps
        if self.options.normalise_reward:
            scale = state.reward_scale.add(arrivals.reward, arrivals.discount)
            state = state.replace(reward_scale=scale)
            arrivals = arrivals.replace(reward=jnp.clip(scale.divide(arrivals.reward), -10, 10))
        arrivals = arrivals.replace(reward=arrivals.reward * self.options.reward_scale)

        policies, values = rollout.decisions
        final_step = at_time(arrivals, slice(-1, None))
        final_value = self.evaluate(self.weights(state), rollout.final_carry, final_step)[2]
        transitions = self.transitions(arrivals, rollout.intrinsic)
        advantages = gae(
            transitions, jnp.concatenate([values, final_value[None]]), self.options.gae_lambda
        )
        return state, Batch(
            steps=shift_in(rollout.first, arrivals),
            action=arrivals.prev_action,
            log_prob=jax.vmap(lambda policy, a: policy.log_prob(a))(policies, arrivals.prev_action),
            advantage=jnp.sum(advantages * self.stream_weights, -1),
            value=values,
            target=advantages + values,
            valid=transitions.valid,
        )

    def loss(self, weights: PPOWeights, carry: Array, batch: Batch) -> tuple[Array, Metrics]:
        _, policy, values = self.evaluate(weights, carry, batch.steps)
        batch = jax.tree.map(merge_time, batch)
        decided = batch.valid[:, 0]

        centred = batch.advantage - masked_mean(batch.advantage, decided)
        advantage = centred / (jnp.sqrt(masked_mean(centred**2, decided)) + 1e-8)
        log_ratio = policy.log_prob(batch.action) - batch.log_prob
        ratio = jnp.exp(log_ratio)
        clipped = jnp.clip(ratio, 1 - self.options.clip, 1 + self.options.clip)
        gain = masked_mean(jnp.minimum(ratio * advantage, clipped * advantage), decided)

        near = batch.value + jnp.clip(values - batch.value, -self.options.clip, self.options.clip)
        errors = jnp.maximum((values - batch.target) ** 2, (near - batch.target) ** 2)
        value_loss = jnp.mean(jnp.sum(batch.valid * errors, -1))
        entropy = masked_mean(policy.entropy(), decided)
        loss = self.options.value_weight * value_loss - gain - self.options.entropy * entropy
        kl = masked_mean(ratio - 1 - log_ratio, decided)
        return loss, {"entropy": entropy, "value_loss": value_loss, "policy_kl": kl}

    def update(
        self, state: PPOState, rollout: Rollout, score: Score, key: Array, progress: Array
    ) -> tuple[PPOState, Sequence, Metrics]:
        options = self.options
        state, batch = self.prepare(state, rollout)
        rate = options.learning_rate * (1 - progress if options.anneal else 1)

        def descend(network: Trainable, columns: Array) -> tuple[Trainable, Metrics]:
            carry, minibatch = rollout.sequence.agent_carry[columns], take_columns(batch, columns)
            grads, metrics = jax.grad(
                lambda params: self.loss(PPOWeights(state.standardise, params), carry, minibatch),
                has_aux=True,
            )(network.params)
            return network.descend(grads, rate, options.max_grad_norm), metrics

        order = jax.random.uniform(key, (options.epochs, options.num_envs)).argsort(1)
        minibatches = order.reshape(options.epochs * options.minibatches, -1)
        network, metrics = jax.lax.scan(descend, state.network, minibatches)
        return state.replace(network=network), rollout.sequence, jax.tree.map(jnp.mean, metrics)
