"""This chapter shows the paper's section 3: counts over states, observations and trajectories."""

import pandas as pd
from matplotlib.figure import Figure

from rrm.analysis.results import Results
from rrm.analysis.statistics import estimate
from rrm.report import plots
from rrm.report.document import Chapter, mean_and_interval

COLOURS = {
    "none": plots.BLACK,
    "states": plots.GREEN,
    "observations": plots.ORANGE,
    "trajectories": plots.BLUE,
}


def _figure(curves: pd.DataFrame, metric: str, label: str) -> Figure:
    clocks = curves["clock"].unique()
    scales = curves["scale"][curves["scale"] > 0].unique()
    figure, axes = plots.grid(len(clocks), len(scales), sharey=True)
    for row, clock in zip(axes, clocks, strict=True):
        for ax, scale in zip(row, scales, strict=True):
            here = curves[(curves["clock"] == clock) & curves["scale"].isin([0, scale])]
            for kind, runs in here.groupby("counts", sort=False):
                seeds = runs.pivot_table(metric, "seed", "episode")
                plots.plot_seeds(ax, seeds, str(kind), COLOURS[str(kind)])
            if metric == "success":
                plots.reference_line(ax, here["optimum"].iloc[0], "optimal")
            ax.set_title(f"{clock}; scale {scale:g}")
            plots.count_axis(ax, "episodes")
        row[0].set_ylabel(label)
    plots.legend_beside(axes[0])
    return figure


def _over_seeds(values: pd.Series) -> str:
    found = estimate(values)
    return mean_and_interval(float(found.mean), float(found.half_width))


def write(chapter: Chapter, results: Results) -> None:
    folder = results.computed("counts")
    if folder is None:
        return
    curves = pd.read_csv(folder / "curves.csv")
    last = curves[curves["episode"] == curves["episode"].max()]
    told_apart = last[last["clock"] == last["clock"].iloc[-1]].groupby("counts")["distinct"].mean()
    chapter.text(
        "The paper argues that observations are too coarse to count, and trajectories too fine. "
        "Here one tabular Q-learner, which can represent the optimal policy, gets a "
        f"bonus of N^(−1/2) from each kind of exact count, on {last['seed'].nunique()} seeds. "
        f"After {last['episode'].iloc[0]:,} episodes at {last['clock'].iloc[-1]}, the counts "
        "have told apart "
        f"{told_apart['observations']:,.0f} observations, {told_apart['states']:,.0f} states and "
        f"{told_apart['trajectories']:,.0f} trajectories on average."
    )
    chapter.figure(
        _figure(curves, "coverage", "share of states visited"),
        "counts-coverage",
        "Which kind of count reaches the most hidden states, at each scale of the bonus?",
        [folder],
    )
    chapter.figure(
        _figure(curves, "success", "success rate"),
        "counts-success",
        "Which kind of count learns the task first? Exploratory moves are included.",
        [folder],
    )
    groups = last.groupby(["clock", "counts", "scale"], sort=False)[["coverage", "success"]]
    caption = "At the end of learning: mean ± half the 95% interval over seeds."
    chapter.table(groups.agg(_over_seeds).reset_index(), "counts", caption, last)
