"""The rest of the poster: what a stack holds, what it costs, and the exact statements."""

from pathlib import Path

import pandas as pd
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from rrm.analysis.results import Cell, Results
from rrm.analysis.statistics import growth_exponent
from rrm.report import plots
from rrm.report.document import Chapter, number

LOOKS = {
    "corridor": "#DDDDDD",
    "junction": plots.BLUE,
    "cue up": plots.ORANGE,
    "cue down": plots.PINK,
}
READERS = {"mlp": plots.ORANGE, "lstm": plots.BLUE, "transformer": plots.GREEN}
SHOWN_STEPS = 24


def _contents(chapter: Chapter, cells: list[Cell]) -> None:
    mazes = [c for c in cells if c.config.env["name"] == "tmaze" and c.config.stack and c.runs]
    if not mazes:
        return
    from rrm.pictures.episode import play  # only here does the report need JAX

    def setting(cell: Cell) -> tuple[str, str]:
        return cell.panel, repr(cell.point)

    chosen = min(mazes, key=lambda cell: abs(cell.config.env["length"] - 6))
    shown = [cell for cell in mazes if setting(cell) == setting(chosen)]
    sizes = [cell.config.stack["size"] + 1 for cell in shown if cell.config.stack]
    figure, axes = plots.grid(len(shown), 1, 5.5, sharex=True, height_ratios=sizes)
    figure.set_figheight(0.7 + 0.3 * min(sum(sizes), 25))
    for (panel,), cell in zip(axes, shown, strict=True):
        looks = play(cell.runs[0], 0, SHOWN_STEPS, greedy=True).steps.obs.argmax(-1).T
        colours = ListedColormap(list(LOOKS.values()))
        panel.pcolormesh(looks, cmap=colours, vmin=0, vmax=3, edgecolors="white", linewidth=1)
        panel.set(
            title=cell.method, yticks=[0.5, len(looks) - 0.5], yticklabels=["oldest", "newest"]
        )
        panel.invert_yaxis()
    axes[-1, 0].set_xlabel("step")
    patches = [Patch(color=colour, label=name) for name, colour in LOOKS.items()]
    figure.legend(handles=patches, loc="outside right center")
    chapter.heading("What a trained agent keeps")
    chapter.figure(
        figure,
        "stacking-contents",
        f"The stack at each step of the first seed's greedy policy, from {chosen.panel} at length "
        f"{chosen.config.env['length']}. It turns at each junction.",
    )


def _cost(chapter: Chapter, folder: Path) -> None:
    cost, rows = pd.read_csv(folder / "cost.csv"), []
    figure, (axes,) = plots.grid(1, 4)
    kinds = [(unit, phase) for unit in ("flops", "bytes") for phase in ("acting", "learning")]
    for panel, (unit, phase) in zip(axes, kinds, strict=True):
        name = f"{'FLOPs' if unit == 'flops' else unit}, {phase}"
        for reader, colour in READERS.items():
            here = cost[(cost["reader"] == reader) & (cost["phase"] == phase)].set_index("size")[
                unit
            ]
            panel.loglog(here, "o-", color=colour, label=reader, markersize=3)
            rows.append(
                {
                    "reader": reader,
                    "cost": name,
                    f"k = {here.index[0]}": here.iloc[0],
                    f"k = {here.index[-1]}": here.iloc[-1],
                    "measured exponent": growth_exponent(here.index, here),
                    "poster's lower bound": 2
                    if (reader, phase) == ("transformer", "acting")
                    else 1,
                }
            )
        panel.set(title=name, xlabel="stack size k")
    plots.legend_beside(axes)
    chapter.heading("Compute and memory against stack size")
    chapter.figure(
        figure,
        "stacking-cost",
        "For one stack. FLOPs are those of matmuls, with the LSTM counted over all its slots. "
        "Bytes are the compiled program's weights, activations and outputs. Learning adds the "
        "gradient.",
    )
    chapter.table(
        pd.DataFrame(rows).sort_values("reader", kind="stable"),
        "stacking-cost",
        "The exponent p of cost ∝ k^p between the two largest sizes. Fixed costs pull it below the "
        "limit that it approaches. A frame stack pays for the full length, an adaptive one for κ.",
        cost,
    )


def _theory(chapter: Chapter, folder: Path) -> None:
    mazes, values = pd.read_csv(folder / "mazes.csv"), pd.read_csv(folder / "values.csv")
    kappas = " or ".join(map(str, sorted(set(mazes["kappa"]))))
    gamma = values["true_value"].iloc[-2]
    blurred = values[(values["stack_value"] - values["true_value"]).abs() > 1e-9].iloc[0]
    chapter.heading("The poster's statements, by exact computation")
    chapter.bullets(
        [
            f"κ, the smallest adaptive stack with an optimal policy, is {kappas} on these "
            f"{len(mazes)} mazes, by exhaustive search.",
            "An optimal policy can have wrong values (Remark 1). On the passive maze of length 5 "
            f"the stack ({blurred['stack']}) is worth {blurred['stack_value']:.6f}, and "
            f"(γ + γ² + γ³) / 3 is {(gamma + gamma**2 + gamma**3) / 3:.6f} at γ = {number(gamma)}.",
            "Soft policy iteration on exact Monte Carlo values, with κ slots, reached an optimal "
            f"policy from {mazes['starts_reaching_optimum'].sum()} of {mazes['starts'].sum()} "
            "random starts (Theorem 1).",
        ]
    )
    chapter.table(
        mazes.rename(columns=lambda name: "κ" if name == "kappa" else name.replace("_", " ")),
        "stacking-exact",
        "Episodic T-mazes. The value error is between a step's true value and that of its stack.",
    )


def write(chapter: Chapter, results: Results) -> None:
    _contents(chapter, results.of_study("stacking"))
    if folder := results.computed("stack-cost"):
        _cost(chapter, folder)
    if folder := results.computed("stack-theory"):
        _theory(chapter, folder)
