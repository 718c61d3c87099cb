"""NGU's bonus, against hand calculations."""

import numpy as np
import pytest

from rrm.bonuses.ngu import Modulator, PseudoCount
from rrm.bonuses.rnd import RND
from tests.bonuses.building import build, histories, rollout_scores
from tests.builders import assert_close

PLACES = np.float32([[0], [1], [3], [3.01]])


@pytest.fixture
def known_networks(monkeypatch):
    """A view's embedding is its place on a line, and RND's error is 1 for the view 2 alone."""

    def errors(_, __, ___, sequence):
        return sequence.steps.obs[..., 2], sequence.bonus_carry[1]

    monkeypatch.setattr(PseudoCount, "_apply", lambda _, __, ___, x: (x.steps.obs @ PLACES, None))
    monkeypatch.setattr(RND, "_errors", errors)


def episodic_reward(squares, usual):
    kernel = 1e-4 / (np.maximum(np.array(squares) / usual - 0.008, 0) + 1e-4)
    return 1 / (kernel.sum() ** 0.5 + 0.001)


@pytest.mark.usefixtures("known_networks")
def test_the_pseudo_count_is_of_the_nearest_neighbours_in_units_of_their_running_mean():
    count = build("ngu", "fc", features=1, neighbours=2).parts[0]
    expected = [
        0,
        episodic_reward([1], 1),
        episodic_reward([4, 9], (1 + 13) / 3),
        episodic_reward([1e-4, 2.01**2], (14 + 1e-4 + 2.01**2) / 5),  # the first counts as a visit
    ]
    assert_close(rollout_scores(count, histories([0, 1, 2, 3]), 1)[:, 0], np.array(expected))
    assert expected[3] == pytest.approx(1, abs=0.002)


@pytest.mark.usefixtures("known_networks")
def test_a_view_seen_n_times_earns_one_over_root_n_until_it_is_too_familiar():
    count = build("ngu", "fc", features=1, neighbours=70).parts[0]
    scores = rollout_scores(count, histories([0] * 70), 10)[:, 0]
    assert_close(scores[1:64], 1 / (np.arange(1, 64) ** 0.5 + 0.001))
    assert not scores[64:].any()


@pytest.mark.usefixtures("known_networks")
@pytest.mark.parametrize(("length", "expected"), [(5, 1 + 4**0.5), (26, 5)])
def test_rnd_multiplies_it_by_between_1_and_5(length, expected):
    # One error of 1 among n − 1 of 0 lies √(n − 1) deviations above their mean.
    bonus, sequence = build("ngu", "fc", features=1), histories([0, 2, *[1] * (length - 2)])
    count, modulator = bonus.parts
    assert isinstance(modulator, Modulator)
    factors = np.array([1, expected, *[1] * (length - 2)])[:, None]
    assert_close(rollout_scores(bonus, sequence), factors * rollout_scores(count, sequence))
