import numpy as np
import pytest

from rrm.config.params import Range
from rrm.planning.sampling import position_of, positions, value_at


def test_each_sweep_has_points_of_its_own_that_fill_every_range_evenly():
    ours, theirs = (positions(3, 16, name) for name in ("gru", "tru"))
    for points in (ours, theirs):
        assert (np.arange(16) == np.sort(np.floor(16 * points), 0).T).all()
        assert len({tuple(point > 0.5) for point in points}) == 8
    assert not {*map(tuple, ours)} & {*map(tuple, theirs)}


@pytest.mark.parametrize(
    ("low", "high", "position", "value"),
    [(0.01, 100, 0.75, 10), (-4, 4, 0.25, -2), (0.99, 0.999, 0.5, 0.9945)],
)
def test_a_range_is_logarithmic_if_positive_and_keeps_the_digits_that_it_needs(
    low, high, position, value
):
    assert value_at(Range(low=low, high=high), position) == value
    assert position_of(Range(low=low, high=high), value) == pytest.approx(position, abs=0.01)
