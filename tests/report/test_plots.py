import math

import pytest

from rrm.report import plots


@pytest.mark.parametrize(
    ("values", "scale"),
    [([], "linear"), ([math.nan], "linear"), ([0, 0], "linear"), ([0, 2], "log")],
)
def test_a_log_axis_needs_a_positive_value(values, scale):
    figure, axes = plots.grid(1, 1)
    axes[0, 0].plot(values)
    plots.log_axis(axes[0, 0], "y")
    figure.draw_without_rendering()
    assert axes[0, 0].get_yscale() == scale
