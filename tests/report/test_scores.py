"""Scores are rounded to two decimals, but a bound keeps the sign on which its verdict rests."""

import pandas as pd

from rrm.analysis.statistics import Interval
from rrm.report.scores import with_interval, with_intervals


def test_a_tiny_effect_rounds_to_zero_and_a_tiny_bound_keeps_its_sign():
    assert with_interval(Interval(-0.00005, -0.0012, 0.204)) == "0.00 (−0.001 to 0.20)"
    row = {"task": "clock", "effect": -0.00005, "low": -0.0012, "high": 0.204, "n": 5}
    shown = with_intervals(pd.DataFrame([row])).iloc[0]
    assert (shown["effect"], shown["interval"]) == ("0", "−0.001 to 0.2")
