import numpy as np

from rrm.config.params import Range
from rrm.planning.sampling import in_step, jointly


def test_joint_trials_fill_each_range_evenly_and_every_corner():
    points = np.array(jointly([Range(low=1, high=1e8), Range(low=-4, high=4), [0, 1]], 8))
    assert sorted(np.floor(np.log10(points[:, 0]))) == list(range(8))
    assert sorted(points[:, 1]) == list(np.arange(-3.5, 4))
    assert len({(a > 1e4, b > 0) for a, b, _ in points}) == 4
    assert len({(a > 1e4, c) for a, _, c in points}) == 4


def test_trials_in_step_run_from_end_to_end():
    assert in_step([Range(low=0.01, high=1), ["a", "b"]], 3) == [[0.01, "a"], [0.1, "b"], [1, "a"]]
