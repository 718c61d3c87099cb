"""This chapter shows trained agents play, with each task's methods side by side."""

from pathlib import Path

from toolz import groupby

from rrm.analysis.results import Results
from rrm.computations.episode_movie import GIF
from rrm.records.plan import MOVIE
from rrm.report.document import Chapter
from rrm.report.selections import as_in_the_paper, titled


def movies(results: Results) -> dict[str, dict[str, Path]]:
    """Return the GIFs by task, and then by caption."""
    played = [pair for pair in results.all_computed(MOVIE) if (pair[1] / GIF).exists()]

    def caption(subject: dict[str, str]) -> str:
        rung = f", rung {subject['rung']}" if "rung" in subject else ""
        return f"{as_in_the_paper(subject['method'])} on {titled(subject['task'])}{rung}"

    return {
        task: {caption(subject): folder / GIF for subject, folder in here}
        for task, here in groupby(lambda pair: pair[0]["task"], played).items()
    }


def write(chapter: Chapter, results: Results) -> None:
    found = movies(results)
    if found:
        chapter.text(
            "Each method's first seed plays one episode after training, from the same start. "
            "Seeds differ widely, so a replay shows what a task is like, and ranks nothing."
        )
    for task, pictures in found.items():
        chapter.heading(titled(task))
        chapter.pictures(pictures)
