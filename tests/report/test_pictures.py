"""Figures show what their data says."""

import pandas as pd
from PIL import Image

from rrm.report import plots
from rrm.report.bonuses import relative_bonus
from rrm.report.document import Chapter


def test_a_map_shows_a_bonus_against_its_mean_and_keeps_places_that_pay_nothing():
    shown = relative_bonus(pd.DataFrame({"bonus": [0, 1, 2, 5, None]}))
    assert shown[:4].tolist() == [0.25, 0.5, 1, 2.5]
    assert pd.isna(shown[4])
    assert relative_bonus(pd.DataFrame({"bonus": [0.0, 0.0]})).tolist() == [0.25, 0.25]


def test_a_figure_has_a_palette_that_keeps_its_lines_colours(tmp_path):
    figure, ((axes,),) = plots.grid(1, 1)
    axes.plot([0, 1], color=plots.ORANGE, linewidth=3)
    Chapter(tmp_path, "a", "A").figure(figure, "line", "", [])
    with Image.open(tmp_path / "figures/line.png") as picture:
        assert picture.mode == "P"
        colours = {colour for _, colour in picture.convert("RGB").getcolors()}
    assert {(255, 255, 255), (0xE6, 0x9F, 0x00)} <= colours
