"""These blocks show what a stack holds, what it costs, and the poster's exact statements."""

from pathlib import Path

import pandas as pd
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from rrm.analysis.results import Results
from rrm.records.plan import STACK_CONTENTS
from rrm.report import plots
from rrm.report.document import Chapter, number

OBSERVATIONS = {
    "corridor": "#DDDDDD",
    "junction": plots.BLUE,
    "cue up": plots.ORANGE,
    "cue down": plots.PINK,
}
READERS = {"mlp": plots.ORANGE, "lstm": plots.BLUE, "transformer": plots.GREEN}


def _contents(chapter: Chapter, results: Results) -> None:
    found = results.all_computed(STACK_CONTENTS)
    shown = {about["method"]: pd.read_csv(folder / "looks.csv").T for about, folder in found}
    if not shown:
        return
    chosen = next(run for run in results.plan.runs if str(run.directory) == found[0][0]["run"])
    sizes = [len(slots) + 1 for slots in shown.values()]
    figure, axes = plots.grid(len(shown), 1, 5.5, sharex=True, height_ratios=sizes)
    figure.set_figheight(0.7 + 0.3 * min(sum(sizes), 25))
    for (ax,), (method, slots) in zip(axes, shown.items(), strict=True):
        colours = ListedColormap(list(OBSERVATIONS.values()))
        ax.pcolormesh(slots, cmap=colours, vmin=0, vmax=3, edgecolors="white", linewidth=1)
        ax.set(title=method, yticks=[0.5, len(slots) - 0.5], yticklabels=["oldest", "newest"])
        ax.invert_yaxis()
    axes[-1, 0].set_xlabel("step")
    patches = [Patch(color=colour, label=name) for name, colour in OBSERVATIONS.items()]
    figure.legend(handles=patches, loc="outside right center")
    chapter.heading("What a trained agent keeps")
    chapter.figure(
        figure,
        "stacking-contents",
        "Does the agent keep the cue? This is its stack at each step of the first seed's greedy "
        f"policy, from {chosen.panel} at length "
        f"{chosen.config.env['length']}. It turns at each junction. Keeping one of the two cues "
        "is enough, since its absence tells of the other.",
        [folder for _, folder in found],
    )


def _cost(chapter: Chapter, folder: Path) -> None:
    cost = pd.read_csv(folder / "cost.csv")
    powers = pd.read_csv(folder / "exponents.csv")
    figure, (axes,) = plots.grid(1, 4)
    kinds = [(unit, phase) for unit in ("flops", "bytes") for phase in ("acting", "learning")]
    for ax, (unit, phase) in zip(axes, kinds, strict=True):
        name = f"{'FLOPs' if unit == 'flops' else unit}, {phase}"
        for reader, colour in READERS.items():
            here = cost[(cost["reader"] == reader) & (cost["phase"] == phase)]
            ax.loglog(here.set_index("size")[unit], "o-", color=colour, label=reader, markersize=3)
        ax.set(title=name, xlabel="stack size k")
    plots.legend_beside(axes)
    chapter.heading("Compute and memory against stack size")
    chapter.figure(
        figure,
        "stacking-cost",
        "What does a longer stack cost? "
        "FLOPs are those of matmuls, with the LSTM counted over all its slots. "
        "Bytes are the compiled program's weights, activations and outputs. Learning adds the "
        "gradient.",
        [folder],
    )
    chapter.table(
        powers.drop(columns=["from_size", "excess"]).rename(columns={"bound": "poster's bound"}),
        "stacking-exponents",
        "The exponent p of cost ∝ k^p between the two largest sizes. Fixed costs pull it below the "
        "limit that it approaches. A frame stack pays for the full length, an adaptive one for κ.",
    )
    chapter.table(cost, "stacking-cost", "FLOPs and bytes at each size.", folded=True)


def _theory(chapter: Chapter, folder: Path) -> None:
    mazes = pd.read_csv(folder / "mazes.csv")
    example = pd.read_csv(folder / "example.csv").iloc[0]
    kappas = " or ".join(map(str, sorted(set(mazes["kappa"]))))
    chapter.heading("The poster's statements, by exact computation")
    chapter.bullets(
        [
            f"κ, the smallest adaptive stack with an optimal policy, is {kappas} on these "
            f"{len(mazes)} mazes, by exhaustive search.",
            "An optimal policy can have wrong values (Remark 1). On the passive maze of length 5 "
            f"the stack (cue, corridor) is worth {example['value']:.6f}, and (γ + γ² + γ³) / 3 is "
            f"{example['stated']:.6f} at γ = {number(example['gamma'])}.",
            "Soft policy iteration on exact Monte Carlo values reached an optimal policy from "
            f"{mazes['optimal_with_kappa'].mean():.0%} of random starts with κ adaptive slots, "
            f"and from {mazes['optimal_with_frames'].mean():.0%} with full frames (Theorem 1).",
        ]
    )
    chapter.table(
        mazes.rename(columns=lambda name: name.replace("kappa", "κ").replace("_", " ")),
        "stacking-exact",
        "Episodic T-mazes. The value error is between a step's true value and that of its stack.",
    )


def write(chapter: Chapter, results: Results) -> None:
    _contents(chapter, results)
    cost = results.computed("stack-cost")
    if cost:
        _cost(chapter, cost)
    theory = results.computed("stack-theory")
    if theory:
        _theory(chapter, theory)
