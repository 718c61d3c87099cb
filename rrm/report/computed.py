"""A user's own computation: its pictures and tables, as they are."""

import pandas as pd

from rrm.analysis.results import Results
from rrm.report.document import Chapter

MOST_ROWS = 40  # a longer table is only linked


def write(chapter: Chapter, results: Results, name: str) -> None:
    for item, folder in results.computations:
        if item.name == name:
            captions = {path: f"{item.label}/{path.stem}" for path in sorted(folder.iterdir())}
            if pictures := {text: path for path, text in captions.items() if path.suffix == ".png"}:
                chapter.pictures(pictures)
            for path in (path for path in captions if path.suffix == ".csv"):
                table, caption = pd.read_csv(path), captions[path]
                stem = f"computed-{caption}"
                chapter.table(table, stem, caption, folded=len(table) > MOST_ROWS)
