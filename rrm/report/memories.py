"""This chapter shows the paper's section 4: what the TRU and the GRU do with their inputs."""

import pandas as pd
from matplotlib.figure import Figure

from rrm.analysis.results import Results
from rrm.report import plots
from rrm.report.document import Chapter, number

COLOURS = (plots.RED, plots.ORANGE, plots.PINK, plots.BLUE, plots.SKY, plots.GREEN)
CONVERGED = 1e-3


def _pull_figure(pulls: pd.DataFrame, inputs: pd.DataFrame) -> Figure:
    figure, ((left, right),) = plots.grid(1, 2, legend_inches=2.2)
    for ax, column in ((left, "distance"), (right, "step")):
        for kind, colour in (("random", plots.GREY), ("worst", plots.ORANGE)):
            span = inputs["pull"][inputs["input"] == kind].agg(["min", "max"])
            ax.axvspan(*span, color=colour, alpha=0.25, linewidth=0, label=f"{kind} unit inputs")
        ax.plot(pulls["pull"], pulls[column], color=plots.RED)
    left.set(title="Theorem 1", xlabel="‖z‖", ylabel="distance left to z / ‖z‖")
    right.set(title="The step bound", xlabel="‖z‖, at right angles to h", ylabel="‖h′ − h‖")
    plots.reference_line(right, 1.0, "the paper's bound")
    plots.legend_beside([left, right])
    return figure


def _dynamics_figure(curves: pd.DataFrame) -> Figure:
    figure, ((left, right),) = plots.grid(1, 2, legend_inches=2.2)
    for colour, (name, curve) in zip(COLOURS, curves.groupby("memory", sort=False), strict=True):
        left.semilogy(
            curve["lag"] + 1, curve["settling"].clip(lower=1e-7), color=colour, label=name
        )
        right.loglog(curve["lag"] + 1, curve["remaining"].clip(lower=1e-5), color=colour)
    left.set(title="One input, repeated", xlabel="step", ylabel="‖h′ − h‖", ylim=(1e-6, None))
    right.set(title="One input, changed", xlabel="steps since, plus 1", ylabel="effect remaining")
    right.set_ylim(bottom=1e-3)
    plots.legend_beside([left, right])
    return figure


def _limit(pulls: pd.DataFrame, holds: pd.Series) -> str:
    return number(pulls["pull"][holds.cummin()].max())


def write(chapter: Chapter, results: Results) -> None:
    folder = results.computed("memories")
    if folder is None:
        return
    pulls = pd.read_csv(folder / "pulls.csv")
    inputs = pd.read_csv(folder / "inputs.csv")
    curves = pd.read_csv(folder / "curves.csv")
    summary = pd.read_csv(folder / "summary.csv")
    steps = curves["lag"].max() + 1
    at_three = pulls.set_index("pull")["distance"][3.0]
    random = inputs["pull"][inputs["input"] == "random"]
    worst = inputs["pull"][inputs["input"] == "worst"]
    chapter.text(
        f"Over {len(random)} random memories, with ‖z‖ in steps of {pulls['pull'].iloc[0]:g}:"
    )
    chapter.bullets(
        [
            f"Theorem 1 needs a bound on ‖z‖. Within {steps} repeats of an input, every TRU came "
            f"within {CONVERGED:g} of z / ‖z‖ for ‖z‖ up to "
            f"{_limit(pulls, pulls['distance'] < CONVERGED)}. "
            "In theory it converges up to 2, ever more slowly, and past 2 it settles on a 2-cycle: "
            f"at ‖z‖ = 3 it stays {number(at_three)} away.",
            f"The bound ‖h′ − h‖ ≤ 1 held for ‖z⊥‖ up to {_limit(pulls, pulls['step'] <= 1)} (in "
            f"theory √3). The largest step was {number(pulls['step'].max())}; none can pass √2.",
            "With inputs as long as PointMaze's image, random unit inputs gave ‖z‖ from "
            f"{number(random.min())} to {number(random.max())}. Each matrix's worst unit input "
            f"gave from {number(worst.min())} to {number(worst.max())}.",
        ]
    )
    chapter.figure(
        _pull_figure(pulls, inputs),
        "memories-conditions",
        "Where do the paper's two statements about the TRU hold? Lines are the worst of all draws.",
        [folder],
    )
    chapter.figure(
        _dynamics_figure(curves),
        "memories-dynamics",
        "How fast does each memory forget? Medians over draws show how a state settles (left), and "
        "how long one input is remembered among independent random ones (right). "
        "Inputs that resemble each other erase a TRU faster.",
        [folder],
    )
    names = {
        "settled": "share that settle",
        "largest_step": "largest step",
        "order_effect": "effect of order",
        "memory_length": "steps to fade to 1%",
    }
    chapter.table(
        summary.rename(columns=names),
        "memories",
        f"Settling is under {steps} repeats of one input, and the largest step under random "
        "inputs. The effect of order is the distance made by swapping the last two inputs, over "
        "that between unrelated histories; a sum would score 0. A dash means that it never faded.",
    )
