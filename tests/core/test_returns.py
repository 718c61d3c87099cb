import jax.numpy as jnp
import numpy as np
import pytest

from rrm.agents.base import Agent, AgentContext
from rrm.core.actions import Actions
from rrm.core.returns import IntrinsicStream, gae, n_step_targets
from rrm.core.types import TimeStep

# Decisions 0 to 5: step, truncation, reset, step, termination, reset. γ is 0.5.
ARRIVALS = TimeStep(
    obs=None,
    prev_action=None,
    reward=jnp.array([1.0, 2, 0, 3, 4, 0])[:, None],
    discount=jnp.array([0.5, 0.5, 0, 0.5, 0, 0])[:, None],
    start=jnp.array([0, 0, 1, 0, 0, 1], bool)[:, None],
    last=None,
)
VALUES = jnp.array([10.0, 20, 30, 40, 50, 60, 70]).reshape(7, 1, 1)


def transitions(stream=None):
    agent = Agent(None, AgentContext(Actions(2), stream))
    return agent.transitions(ARRIVALS, jnp.array([1.0, 1, 0, 1, 1, 0])[:, None])


def test_gae_bootstraps_a_truncation_and_not_a_termination():
    # δ = 1+10−10, 2+15−20, none, 3+25−40, 4−50, none; A = δ + 0.25 A'.
    expected = [1 + 0.25 * -3, -3, 0, -12 + 0.25 * -46, -46, 0]
    np.testing.assert_allclose(gae(transitions(), VALUES, 0.5).ravel(), expected)


@pytest.mark.parametrize(
    ("n", "expected"),
    [(1, [11, 17, 28, 4]), (2, [1 + 0.5 * 17, 17, 3 + 0.5 * 4, 4]), (5, [9.5, 17, 5, 4])],
)
def test_n_step_targets_stop_at_episode_ends(n, expected):
    targets = n_step_targets(transitions(), VALUES, jnp.zeros_like(VALUES), n).ravel()
    np.testing.assert_allclose(targets[np.array([0, 1, 3, 4])], expected)


def test_entropy_is_paid_at_every_later_step_but_not_after_a_termination():
    targets = n_step_targets(transitions(), VALUES, jnp.full_like(VALUES, 2.0), 2).ravel()
    assert targets[0] == 1 + 0.5 * (2 + 2 + 0.5 * (2 + 30))
    assert targets[3] == 3 + 0.5 * (2 + 4)


@pytest.mark.parametrize(
    ("episodic", "expected"),
    [(True, [1.5, 1, 0, 1.5, 1, 0]), (False, [1.6875, 1.375, 0.75, 1.5, 1, 0])],
)
def test_intrinsic_returns_cross_episode_ends_only_if_asked(episodic, expected):
    both = transitions(IntrinsicStream(1.0, 0.5, episodic))
    np.testing.assert_allclose(gae(both, jnp.zeros((7, 1, 2)), 1.0)[:, 0, 1], expected)
