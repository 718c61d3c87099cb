"""An agent of your own. In params.yaml:

methods:
  reinforce: {agent: examples.reinforce:Reinforce, steps: 3e5}
"""

import jax
import jax.numpy as jnp

from rrm.agents.base import Agent, Rollout, Score
from rrm.config.schemas.base import DeepAgentOptions, Rate
from rrm.core.optimiser import Trainable
from rrm.core.returns import gae
from rrm.core.statistics import masked_mean
from rrm.core.types import Array, Metrics, Sequence, TimeStep, Tree, shift_in
from rrm.networks.distributions import Categorical
from rrm.networks.layers import MLP, merge_time


class ReinforceOptions(DeepAgentOptions):
    learning_rate: Rate = 3e-3
    """Adam's step size."""


class Reinforce(Agent):
    """The plain policy gradient (Williams, 1992), with no memory and no critic."""

    Options = ReinforceOptions
    metric_names = ("entropy",)

    def objection(self) -> str | None:
        actions = self.context.actions
        return None if actions.discrete and not actions.slots else "it needs discrete actions."

    @property
    def network(self) -> MLP:
        return MLP((self.options.width,), self.context.actions.size, 1e-4)

    def policy(self, params: Tree, obs: Array) -> Categorical:
        """From observations [N, ...]."""
        return Categorical(jnp.asarray(self.network.apply(params, obs.reshape(len(obs), -1))))

    def init(self, key: Array, sample: Sequence) -> Trainable:
        return Trainable.create(self.network.init(key, sample.steps.obs[0, 0].ravel()))

    def weights(self, state: Trainable) -> Tree:
        return state.params

    def act(
        self, weights: Tree, carry: Tree, step: TimeStep, key: Array, greedy: bool = False
    ) -> tuple[Tree, Tree, Tree]:
        policy = self.policy(weights, step.obs)
        return carry, policy.mode() if greedy else policy.sample(key), ()

    def update(
        self, state: Trainable, rollout: Rollout, score: Score, key: Array, progress: Array
    ) -> tuple[Trainable, Sequence, Metrics]:
        arrivals = rollout.sequence.steps
        transitions = self.transitions(arrivals, rollout.intrinsic)
        # With no values and λ = 1, advantages are the returns of the task and of any bonus.
        no_values = jnp.zeros((len(arrivals.start) + 1, *transitions.reward.shape[1:]))
        returns = merge_time(gae(transitions, no_values, 1.0) @ self.stream_weights)
        obs, decided = (
            merge_time(shift_in(rollout.first.obs, arrivals.obs)),
            ~arrivals.start.ravel(),
        )
        advantages = returns - masked_mean(returns, decided)

        def loss(params: Tree) -> tuple[Array, Metrics]:
            policy = self.policy(params, obs)
            gain = advantages * policy.log_prob(merge_time(arrivals.prev_action))
            return -masked_mean(gain, decided), {"entropy": masked_mean(policy.entropy(), decided)}

        grads, metrics = jax.grad(loss, has_aux=True)(state.params)
        return state.descend(grads, self.options.learning_rate), rollout.sequence, metrics
