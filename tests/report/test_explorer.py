import re

import pytest
import vl_convert

from rrm.report import explorer
from tests.report.test_findings import results_of


def test_vega_draws_the_curves_that_are_picked(study):
    scores = {"ppo": 0.0, "rnd-tru": lambda config: float(config.seed)}
    results = results_of(study, scores, 2, "clock,rocksample")
    rows = list(explorer.curves(results))
    assert rows[-1]["mean"] == pytest.approx([(0.16 + 16) / 2] * len(rows[-1]["step"]))

    def drawn(**picked):
        chart = explorer.specification(rows)
        for menu in chart["params"]:
            menu |= {"value": picked.get(menu["name"], menu["value"])}
        picture = vl_convert.vegalite_to_svg(chart)
        return re.findall(r">(rung \d): ", picture), picture.count('"line mark"')

    assert drawn() == (["rung 0", "rung 1", "rung 2"], 6)
    assert drawn(rung=1) == (["rung 1"], 2)
    assert drawn(experiment="Figure 4: RockSample, PPO") == (["rung 0"], 2)
