"""This module sets the style of every figure, and draws curves with their intervals."""

import itertools
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import seaborn
from matplotlib import pyplot
from matplotlib.artist import getp
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator, NullFormatter
from toolz import partition_all

from rrm.analysis.statistics import estimate

Group = TypeVar("Group")

# Okabe and Ito's colour-blind-safe palette. A bonus has one colour under both agents.
BLACK, ORANGE, SKY, GREEN = "#222222", "#E69F00", "#56B4E9", "#009E73"
BLUE, RED, PINK, GREY = "#0072B2", "#D55E00", "#CC79A7", "#999999"
LILAC, OLIVE, WINE, TEAL, INDIGO = "#B38CE6", "#999933", "#882255", "#44AA99", "#332288"
LEAST_FOR_A_BAND = 5  # seeds
BANDS = (
    "Lines are means over seeds, and bands or bars their 95% intervals. With fewer than "
    f"{LEAST_FOR_A_BAND} seeds, thin lines show each seed instead."
)
_COLOURS = {
    BLACK: ("ppo", "sac"),
    ORANGE: ("rnd-fc", "cfn-fc", "adaptive-rnd-fc"),
    BLUE: ("rnd-gru", "sac-gru", "q-frame-full", "ppo-frame-full"),
    RED: ("rnd-tru", "sac-tru", "adaptive-rnd-tru"),
    GREEN: ("ppo-icm", "sac-icm", "q-adaptive", "ppo-adaptive"),
    PINK: ("ppo-noveld", "sac-noveld", "fixed-noveld", "q-frame", "ppo-frame"),
    SKY: (
        "ppo-e3b",
        "sac-e3b",
        "fixed-e3b",
        "rnd-tru-0.25",
        "sac-tru-input",
        "ppo-untuned",
        "sac-untuned",
    ),
    OLIVE: ("ppo-trail", "sac-trail", "fixed-trail", "rnd-tru-0.1", "adaptive-trail"),
    WINE: ("ppo-deir", "fixed-deir", "rnd-trace"),
    INDIGO: ("ppo-roam",),
    TEAL: ("ppo-ngu",),
    LILAC: ("ppo-oracle", "sac-oracle", "adaptive-oracle"),
    GREY: ("ppo-placebo", "sac-placebo"),
}
# Mostly Paul Tol's.
_SPARE = ("#EE3377", "#AA4499", "#661100", "#117733", "#DDCC77", "#88CCEE", "#CC6677")
# By size. Each is smaller than the one before, so that equal scores don't hide one another.
MARKERS = {"s": 7.0, "D": 4.6, "o": 3.4}


def colours(methods: Iterable[str], others: Iterable[str] = _SPARE) -> dict[str, str]:
    fixed = {method: colour for colour, names in _COLOURS.items() for method in names}
    spare = itertools.cycle(others)
    return {method: fixed.get(method) or next(spare) for method in dict.fromkeys(methods)}


def use_report_style() -> None:
    """This holds for the whole process, so a user's own keeps its style and its backend."""
    pyplot.switch_backend("agg")
    style = {"axes.spines.top": False, "axes.spines.right": False, "pdf.fonttype": 42}
    seaborn.set_theme("paper", "ticks", rc=style | {"legend.frameon": False})


def grid(rows: int, columns: int, legend_inches: float = 1.4, **options: Any) -> tuple[Figure, Any]:
    size = (2.7 * columns + legend_inches, 2.3 * rows + 0.2)
    return pyplot.subplots(
        rows, columns, figsize=size, squeeze=False, layout="constrained", **options
    )


def wrapped(count: int, columns: int, legend_inches: float) -> tuple[Figure, list[Axes]]:
    """Make `count` plots, which fill rows of `columns` from the left."""
    figure, axes = grid(-(-count // columns), columns, legend_inches)
    for spare in axes.flat[count:]:
        spare.set_axis_off()
    return figure, list(axes.flat[:count])


def facets(groups: dict[str, Group], columns: int, draw: Callable[[Axes, Group], None]) -> Figure:
    """Draw a plot for each title in `groups`. A row has one legend, and repeats no y label."""
    figure, axes = wrapped(len(groups), columns, legend_inches=1.7)
    for ax, (title, group) in zip(axes, groups.items(), strict=True):
        draw(ax, group)
        ax.set_title(title)
    for row in partition_all(columns, axes):
        for ax in row[1:]:
            if ax.get_ylabel() == row[0].get_ylabel():
                ax.set_ylabel("")
        legend_beside(row)
    return figure


def legend_beside(axes: Iterable[Axes]) -> None:
    """Put one legend for these axes to the right of the last."""
    axes = list(axes)
    entries: dict[str, Any] = {}
    for ax in axes:
        handles, labels = ax.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    if entries:
        axes[-1].legend(
            list(entries.values()), list(entries), loc="center left", bbox_to_anchor=(1.02, 0.5)
        )


def one_legend(figure: Figure, name: Callable[[str], str] = str) -> None:
    """Put a legend below the whole figure. Lines that look alike share an entry."""
    handles: dict[tuple[Any, ...], Any] = {}
    labels: dict[tuple[Any, ...], dict[str, None]] = {}
    for ax in figure.axes:
        for line, label in zip(*ax.get_legend_handles_labels(), strict=True):
            look = getp(line, "color"), getp(line, "linestyle")
            handles[look] = line
            labels.setdefault(look, {})[name(label)] = None
    if not handles:
        return
    looks = sorted(handles, key=lambda look: look[1] != "-")  # reference lines come last
    texts = [" / ".join(labels[look]) for look in looks]
    most_columns = max(1, int(figure.get_figwidth() / (0.35 + 0.05 * max(map(len, texts)))))
    rows = -(-len(texts) // most_columns)
    figure.set_figheight(figure.get_figheight() + 0.2 * rows)
    lines = [handles[look] for look in looks]
    figure.legend(lines, texts, loc="outside lower center", ncols=-(-len(texts) // rows))


def plot_seeds(
    ax: Axes, seeds: pd.DataFrame, label: str, colour: str, marker: str = "", log: bool = False
) -> None:
    """Draw the mean, and its 95% interval or else each seed faintly.

    The rows of `seeds` are seeds, and its columns are x. With `log` the mean is geometric, so that
    its interval stays above zero.
    """
    if seeds.empty:
        return
    x = seeds.columns.to_numpy(float)
    found = estimate(np.log(seeds.where(seeds > 0)) if log else seeds)
    band = found.mean - found.half_width, found.mean, found.mean + found.half_width
    low, mean, high = np.exp(band) if log else band
    dot = marker
    if not marker and len(x) == 1:  # a line of one point would not show
        dot = "o"
    size = MARKERS.get(dot, 4)
    ax.plot(x, mean, color=colour, label=label, lw=1.6, marker=dot, markersize=size, zorder=3)
    if len(seeds) < LEAST_FOR_A_BAND:
        ax.plot(x, seeds.T, color=colour, lw=0.4, alpha=0.35, marker=marker, markersize=1.5)
        return
    if dot:  # between a few points, bands would fill the plot
        ax.errorbar(x, mean, (mean - low, high - mean), ls="", color=colour, lw=0.8, capsize=2.5)
        return
    limits = ax.dataLim.frozen()
    ax.fill_between(x, low, high, color=colour, alpha=0.11, linewidth=0)
    ax.dataLim.set(limits)  # an interval can be huge, so it counts only as far as seeds reach
    reached = seeds.where(seeds > 0) if log else seeds
    for edge in (low, high):
        ax.update_datalim(np.column_stack([x, np.clip(edge, reached.min(), reached.max())]))


def keep_text_literal(figure: Figure) -> None:
    """Matplotlib reads what is between two $ as maths. Only its own powers of ten are."""
    for ax in figure.axes:
        ax.get_xticklabels(), ax.get_yticklabels()  # these calls fill the labels in
    for text in figure.findobj(Text):
        if "$" in text.get_text() and not text.get_text().startswith(r"$\mathdefault{"):
            text.set_parse_math(False)


def mark_empty(ax: Axes) -> None:
    ax.set_axis_off()
    ax.text(0.5, 0.5, "no runs", color=GREY, ha="center", transform=ax.transAxes)


def reference_style(label: str) -> dict[str, Any]:
    dashes = ":" if label == "random" else "--"
    return {"color": "#555555", "linestyle": dashes, "linewidth": 0.9, "label": label}


def reference_line(ax: Axes, value: float, label: str) -> None:
    if np.isfinite(value):
        ax.axhline(value, **reference_style(label))


def log_axis(ax: Axes, name: str) -> None:
    """Label a logarithmic axis at powers of ten, and between them where the range is short."""
    axis = ax.xaxis if name == "x" else ax.yaxis
    if not axis.get_data_interval()[1] > 0:  # as for a bonus that is 0 throughout
        return
    ax.set(**{f"{name}scale": "log"})
    low, high = axis.get_view_interval()
    powers = LogLocator(subs=(1, 2, 5) if high < 100 * low else (1,))
    axis.set_major_locator(MaxNLocator(4) if high < 5 * low else powers)
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter(NullFormatter())


def count_axis(ax: Axes, label: str = "steps") -> None:
    ax.set_xlabel(label)
    ax.set_xlim(left=0)
    ax.xaxis.set_major_locator(MaxNLocator(4))
    ax.xaxis.set_major_formatter(EngFormatter(sep=""))
