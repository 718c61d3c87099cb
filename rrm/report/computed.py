"""A user's own computation gets a chapter with its pictures and tables, as they are."""

import re
from pathlib import Path

import pandas as pd

from rrm.analysis.results import Results
from rrm.report.document import Chapter

MOST_ROWS = 40  # a longer table is only linked
_STORED_NUMBER = re.compile(r"(-?((0|[1-9]\d*)(\.\d*[1-9])?(e[-+]\d\d+)?|inf))?")


def _read(path: Path) -> pd.DataFrame:
    """Text stays as it is, even where it looks like a number or a gap, as 007, 1.10 and NA do."""
    cells = pd.read_csv(path, header=None, dtype=str, keep_default_na=False)
    columns = [
        pd.to_numeric(column) if all(map(_STORED_NUMBER.fullmatch, column)) else column
        for _, column in cells[1:].items()
    ]
    return pd.concat(columns, axis=1).set_axis(list(cells.iloc[0]), axis=1)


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
                table = _read(path)
                chapter.table(table, f"computed-{caption}", caption, folded=len(table) > MOST_ROWS)
