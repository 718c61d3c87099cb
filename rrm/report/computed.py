"""A user's own computation gets a chapter with its pictures and tables, as they are."""

import pandas as pd

from rrm.analysis.results import Results
from rrm.report.document import Chapter

MOST_ROWS = 40  # a longer table is only linked


def write(chapter: Chapter, results: Results, name: str) -> None:
    for item, folder in results.computations:
        if item.name != name:
            continue
        captions = {path: f"{item.label}/{path.stem}" for path in sorted(folder.iterdir())}
        pictures = {caption: path for path, caption in captions.items() if path.suffix == ".png"}
        if pictures:
            chapter.pictures(pictures)
        for path, caption in captions.items():
            if path.suffix == ".csv":
                table = pd.read_csv(path)
                chapter.table(table, f"computed-{caption}", caption, folded=len(table) > MOST_ROWS)
