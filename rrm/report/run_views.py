"""A run shows itself in Python as a plot, as a replay, and in a notebook's cell."""

import io
from base64 import b64encode
from collections import Counter
from html import escape
from typing import TYPE_CHECKING

import matplotlib
from matplotlib import pyplot
from matplotlib.figure import Figure

from rrm.config.errors import UserError, suggestion
from rrm.records.run import Run
from rrm.report import plots
from rrm.report.document import number
from rrm.training import runtime

if TYPE_CHECKING:
    from rrm.pictures.movie import Movie

USUAL = ("discounted_return", "episode_coverage", "bonus")
MOST_COLUMNS = 4


def for_a_notebook(figure: Figure) -> Figure:
    """A notebook shows a figure that a cell returns, and would show an open one a second time."""
    plots.keep_text_literal(figure)
    if "inline" in matplotlib.get_backend():
        pyplot.close(figure)
    return figure


def image_tag(figure: Figure, about: str) -> str:
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=100)
    pyplot.close(figure)
    content = b64encode(picture.getvalue()).decode()
    return f'<img alt="{escape(about)}" src="data:image/png;base64,{content}">'


def _labels(runs: list[Run]) -> list[str]:
    """Runs of one row and seed, as before and after an edit, differ in their hash."""
    labels = [f"{run.config.method}, seed {run.config.seed}" for run in runs]
    counts = Counter(labels)
    pairs = zip(labels, runs, strict=True)
    return [f"{label}, {run.hash[:6]}" if counts[label] > 1 else label for label, run in pairs]


def plot(runs: list[Run], metrics: str | list[str] | None) -> Figure:
    if not all(isinstance(run, Run) for run in runs):
        raise UserError('plot takes other runs, and then names as metrics=["return"].')
    frames = [run.to_frame().set_index("step") for run in runs]
    known = list(dict.fromkeys(name for frame in frames for name in frame))
    usual = [name for name in known if name in USUAL or name.startswith("bonus/")]
    names = [metrics] if isinstance(metrics, str) else metrics or usual or [USUAL[0]]
    for name in names if metrics else ():
        if name not in known:
            raise UserError(f"metrics: the curve has no '{name}'. {suggestion(name, known)}")
    figure, axes = plots.wrapped(len(names), min(len(names), MOST_COLUMNS), legend_inches=0.6)
    figure.set_figheight(figure.get_figheight() + 0.7)
    lines = {}
    for ax, name in zip(axes, names, strict=True):
        for place, (frame, label) in enumerate(zip(frames, _labels(runs), strict=True)):
            if name in frame:
                points = frame[name].dropna()
                marker = "o" if len(points) == 1 else ""
                (lines[label],) = ax.plot(points, color=f"C{place}", marker=marker, lw=1.2)
        ax.set_title(name, size="medium")
        plots.count_axis(ax)
    figure.suptitle(", ".join(dict.fromkeys(run.config.place for run in runs)))
    if lines:
        figure.legend(lines.values(), lines, loc="outside lower center", ncols=3, frameon=False)
    return for_a_notebook(figure)


def replay(run: Run, seed: int, steps: int, greedy: bool) -> "Movie":
    runtime.prepare()
    from rrm.pictures.movie import movie_of  # late: `prepare` comes before JAX

    if steps < 1:
        raise UserError(f"steps: should be 1 or more, not {steps}.")
    return movie_of(run, seed, steps, greedy)


def as_html(run: Run) -> str:
    config = run.config
    ending = "It diverged" if run.diverged else "It ended with a discounted return of "
    if not run.diverged:
        ending += number(run.final["discounted_return"])
    about = (
        f"{config.method} on {config.place}, seed {config.seed}: {run.record['steps']:,} steps in "
        f"{run.record['train_seconds']:.0f} s. {ending}. Its hash is {run.hash}."
    )
    return f"<p>{escape(about)}</p>{image_tag(plot([run], None), 'Its learning curve')}"
