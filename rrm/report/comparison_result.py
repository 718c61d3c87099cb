"""This is what `rrm.compare` returns, and what `rrm compare` prints."""

from html import escape
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from rrm.analysis.compared import Compared
from rrm.analysis.scores import score_table
from rrm.report import comparison
from rrm.report.curves import curves_figure
from rrm.report.run_views import for_a_notebook, image_tag


class ComparisonResult:
    """One method against the baselines.

    Attributes:
        method: Its label.
        verdicts: A row for each task and baseline, as in the page's verdicts.csv.
        scores: A row for each run of the method and of the baselines.
        page: The path of the page, which the next comparison replaces.
    """

    def __init__(self, results: Compared, page: Path) -> None:
        self._results, self.method, self.page = results, results.method, page
        self.verdicts = comparison.verdict_table(results)
        columns = ["task", "rung", "method", "seed", "hash", "area"]
        self.scores = score_table(results)[[*columns, "normalised_area", "normalised_final"]].copy()

    @property
    def summary(self) -> list[str]:
        """This has a sentence for each primary comparison, and then what to bear in mind."""
        return comparison.sentences(self._results, self.verdicts) + comparison.notes(self._results)

    def to_frame(self) -> pd.DataFrame:
        """Return the curves, with a row for each point of each run."""
        return pd.concat(
            (
                run.to_frame().assign(
                    task=x.task, rung=x.rung, method=x.method, seed=run.config.seed
                )
                for x in self._results.conditions
                for run in x.runs
            ),
            ignore_index=True,
        )

    def plot(self, metric: str = "discounted_return") -> Figure:
        """Draw the mean curves of the method and of its primary baselines."""
        shown = comparison.primary_conditions(self._results)
        return for_a_notebook(curves_figure(self._results, shown, metric, metric))

    def __repr__(self) -> str:
        table = comparison.shown(self.verdicts).to_string(index=False)
        return "\n".join([table, "", *self.summary])

    def _repr_html_(self) -> str:
        lines = "".join(f"<li>{escape(line)}</li>" for line in self.summary)
        figure = comparison.effects_figure(self._results, self.verdicts)
        picture = image_tag(for_a_notebook(figure), "The effects, with their intervals")
        table = comparison.shown(self.verdicts).to_html(index=False)
        return f"<ul>{lines}</ul>{picture}{table}<p>The page: {escape(str(self.page))}</p>"
