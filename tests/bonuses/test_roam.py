"""ROAM, against its formula worked out one step at a time."""

import jax
import numpy as np
import pytest

from rrm.bonuses.base import BonusContext
from rrm.bonuses.factory import build_bonus
from rrm.core.actions import Actions
from rrm.training.experiment import seed_key
from tests.bonuses.building import histories, rollout_scores
from tests.builders import computed, sequence_of

ROAM = build_bonus({"name": "roam"}, None, BonusContext(Actions(2), 4))
SAMPLE = histories([0, 1, 2, 3])


def unit(x):
    return x / np.linalg.norm(x)


def by_the_formula(symbols, actions, starts, rollout):
    weights = computed(lambda sample: ROAM.init(seed_key(0), sample)[0].memory, SAMPLE)
    projection = np.float64(jax.random.normal(jax.random.key(0), (4, 32)))
    scores = []
    for time, symbol in enumerate(symbols):
        view = unit(np.eye(4)[symbol] - 0.25)  # each symbol is a quarter of the sample
        if starts[time]:
            h, before, earlier = np.float64(weights["initial"]), np.zeros(32), []
        e = unit(view @ projection)
        ratios = [np.sum((x - e) ** 2) / (np.linalg.norm(y - before) + 1e-6) for x, y in earlier]
        visits = symbols[: (time // rollout + 1) * rollout].count(symbol)
        scores.append(np.log1p(min(ratios, default=0)) / visits**0.25)
        earlier.append((e, before))
        if starts[time] or symbol != symbols[time - 1]:
            action = np.zeros(2) if starts[time] else np.eye(2)[actions[time]]
            z = 0.012 * np.r_[view, 0.7 * action] / 1.49**0.5 @ weights["input"]
            h = unit(h + z - h * (h @ z))
        before = h
    return scores


@pytest.mark.parametrize("rollout", [3, 12])
def test_the_score_is_the_log_of_the_least_ratio_over_the_fourth_root_of_the_visits(rollout):
    symbols, actions = [0, 1, 2, 3, 1, 2, 0, 0, 3, 3, 1, 2], [0, 1, 0, 0, 1, 1, 0, 1, 1, 0, 1, 0]
    starts = np.isin(np.arange(12), [0, 5])
    obs = np.eye(4, dtype=np.float32)[symbols]
    sequence = sequence_of(obs[:, None], starts[:, None], np.array(actions)[:, None])
    found = rollout_scores(ROAM, sequence, rollout, SAMPLE)[:, 0]
    # Only a view that is new to its episode earns anything.
    assert list(np.flatnonzero(found)) == [1, 2, 3, 6, 8, 10]
    np.testing.assert_allclose(found, by_the_formula(symbols, actions, starts, rollout), rtol=2e-3)


def test_it_reads_no_hidden_state():
    assert not ROAM.reads_hidden_state
