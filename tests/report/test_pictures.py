"""Figures show what their data says."""

import numpy as np
import pandas as pd
from matplotlib.colors import to_rgb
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
    figure, ((ax,),) = plots.grid(1, 1)
    ax.plot([0, 1], color=plots.ORANGE, linewidth=3)
    Chapter(tmp_path, "a", "A").figure(figure, "line", "", [])
    with Image.open(tmp_path / "figures/line.png") as picture:
        assert picture.mode == "P"
        colours = {colour for _, colour in picture.convert("RGB").getcolors()}
    assert {(255, 255, 255), (0xE6, 0x9F, 0x00)} <= colours


def test_pale_bands_keep_their_hues_among_many_lines(tmp_path):
    figure, ((ax,),) = plots.grid(1, 1)
    hues = ["#0072B2", "#8E2FBF", "#009E73", "#D55E00", "#E69F00"]
    rng = np.random.default_rng(0)
    for index, hue in enumerate(hues):
        ax.fill_between([0, 39], index, index + 1, color=hue, alpha=0.11, linewidth=0)
        ax.plot(rng.uniform(4, 8, 40), color=hue)
    Chapter(tmp_path, "a", "A").figure(figure, "bands", "", [])
    with Image.open(tmp_path / "figures/bands.png") as picture:
        shown = np.array([x for count, x in picture.convert("RGB").getcolors() if count > 500])
    for hue in hues[:4]:  # the last band lies under the lines
        blended = 255 * (0.89 + 0.11 * np.array(to_rgb(hue)))
        assert abs(shown - blended).max(axis=1).min() <= 2
