import numpy as np
import pytest

from rrm.analysis.optima import ceiling
from rrm.envs.shortest_paths import distances
from tests.builders import section


def test_distances_in_the_open_and_around_a_wall():
    walls = np.pad(np.zeros((5, 5)), 1, constant_values=1)
    ends = np.array([[5, 1], [5, 3], [5, 5]])
    assert distances(walls, (1, 1), ends, 2) == pytest.approx([4, 20**0.5, 32**0.5])
    assert distances(walls, (1, 1), ends, np.inf) == pytest.approx([4, 4, 4])
    walls[1:5, 3] = 1  # the way round passes its end, at (2.9, 5.1) and (4.1, 5.1)
    assert distances(walls, (1, 1), ends[:1], 2) == pytest.approx(
        1.2 + 2 * np.hypot(1.4, 3.6), rel=0.03
    )


def test_the_return_of_a_shortest_path_by_hand():
    # From the middle of (1, 1): 1.6 to clear the wall, 1.2 along it, and 1.6 back, less 0.45.
    maze = section("env", "pointmaze", layout="u", far=1)
    ticks = 1 + np.log(ceiling(maze, "discounted_return")) / np.log(0.999)
    assert ticks * 0.05 == pytest.approx(4.4 - 0.45, abs=0.051)
    assert ceiling(maze, "return") == 1
    home = section("env", "my-way-home", nearest=30)
    assert 30 / 2**0.5 < (1 - ceiling(home, "return")) / 1e-4 * 0.15 < 45
    assert np.isnan(ceiling(section("env", "rocksample"), "return"))
