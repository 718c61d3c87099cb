"""A chapter collects the parts of a report. Adding a figure or a table also writes its files."""

import io
import shutil
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib import pyplot
from matplotlib.figure import Figure
from PIL import Image

from rrm.analysis.results import Condition
from rrm.config.params import template_dir
from rrm.records.hashing import digest, folder_name
from rrm.report.latex import latex_table
from rrm.report.plots import keep_text_literal

Source = Condition | Path  # runs, or a computation's folder or another record
SOURCE_COLUMNS = ["task", "rung", "method", "varied", "seed", "hash", "record"]
DPI = 150
CHART_SCRIPT = "vega.js"
MOST_BYTES = 200  # of a file's name


def _spreadsheet_safe(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(tuple("=+-@"))
    return f"'{value}" if is_formula else value


def _write_csv(table: pd.DataFrame, path: str) -> None:
    safe = table.map(_spreadsheet_safe).rename(columns=_spreadsheet_safe)
    safe.to_csv(path, index=False, float_format="%.6g")


def number(value: float) -> str:
    if pd.isna(value):
        return "–"
    text = f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    return text.replace("-", "−")


def _traced(source: Source, root: Path) -> list[dict[str, object]]:
    def record(path: Path) -> str:
        """Return the path from the study's folder, or else as the package has it."""
        bases = (base for base in (root, template_dir()) if path.is_relative_to(base))
        return path.relative_to(next(bases, path.anchor)).as_posix()

    if isinstance(source, Path):
        return [{"record": record(source)}]
    labels = {"task": source.task, "rung": source.rung, "method": source.method}
    return [
        labels
        | {"varied": source.varied, "seed": run.config.seed, "hash": run.hash}
        | {"record": record(run.directory)}
        for run in source.runs
    ]


def _save_png(figure: Figure, path: str) -> None:
    """Save with a palette, which takes a third of the space in git and in the page."""
    whole = io.BytesIO()
    figure.savefig(whole, format="png", dpi=DPI, pil_kwargs={"compress_level": 0})
    picture = Image.open(whole).convert("RGB")
    # Median cut spends colours where the pixels are, so pale bands keep their hues. A threshold
    # that any pass meets has k-means refine them once.
    reduced = picture.quantize(
        method=Image.Quantize.MEDIANCUT, kmeans=picture.width * picture.height
    )
    reduced.save(path, dpi=(DPI, DPI))


@cache
def _chart_script() -> str:
    import vl_convert  # late: only one chapter needs it

    credit = "Vega, Vega-Lite and Vega-Embed, © University of Washington Interactive Data Lab"
    script = vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed;")
    return f"/* {credit}. BSD 3-Clause licence. */\n{script}"


@dataclass
class Chapter:
    folder: Path
    anchor: str
    title: str
    root: Path = Path()  # of the study
    blocks: list[dict[str, Any]] = field(default_factory=list)
    _stems: dict[tuple[str, str], str] = field(default_factory=dict)

    def _stem(self, kind: str, name: str) -> Path:
        """Names that would share a file, even where capitals count for nothing, get one each."""
        safe = folder_name(name.replace(", ", "-")).encode()[:MOST_BYTES].decode(errors="ignore")
        if self._stems.setdefault((kind, safe.lower()), name) != name:
            safe = f"{safe}-{digest(name)[:6]}"
        (self.folder / kind).mkdir(parents=True, exist_ok=True)
        return self.folder / kind / safe

    def heading(self, text: str) -> None:
        self.blocks.append({"kind": "heading", "text": text})

    def text(self, text: str) -> None:
        self.blocks.append({"kind": "text", "text": text})

    def bullets(self, lines: list[str]) -> None:
        self.blocks.append({"kind": "bullets", "lines": lines})

    def figure(self, figure: Figure, name: str, caption: str, sources: Iterable[Source]) -> None:
        """Add a figure. `sources` are what it was drawn from, listed in a file beside it."""
        stem = self._stem("figures", name)
        rows = {tuple(row.values()): row for x in sources for row in _traced(x, self.root)}
        listed = pd.DataFrame(rows.values(), columns=SOURCE_COLUMNS, dtype=object)
        _write_csv(listed, f"{stem}.sources.csv")
        keep_text_literal(figure)
        _save_png(figure, f"{stem}.png")
        figure.set_layout_engine("none")  # the layout is done, and costs half the time
        figure.savefig(f"{stem}.pdf", metadata={"CreationDate": None})
        inches = figure.get_figwidth()
        pyplot.close(figure)
        block = {
            "kind": "figure",
            "name": stem.name,
            "caption": caption,
            "width": round(100 * inches),
        }
        self.blocks.append(block)

    def pictures(self, pictures: dict[str, Path]) -> None:
        names = {}
        for caption, path in pictures.items():
            stem = self._stem("figures", f"picture-{caption}")
            shutil.copyfile(path, f"{stem}{path.suffix}")
            names[caption] = stem.name + path.suffix
        self.blocks.append({"kind": "pictures", "pictures": names})

    def chart(self, specification: dict[str, Any]) -> None:
        """Add a Vega-Lite chart, and the script that draws it without a network."""
        (self.folder / CHART_SCRIPT).write_text(_chart_script(), encoding="utf-8")
        self.blocks.append({"kind": "chart", "specification": specification})

    def table(
        self,
        shown: pd.DataFrame,
        name: str,
        caption: str,
        data: pd.DataFrame | None = None,
        folded: bool = False,
    ) -> None:
        """Add a table. `data` is what the CSV holds, where the page and the LaTeX differ from it.

        A `folded` table is only linked from the page.
        """
        stem = self._stem("tables", name)
        _write_csv(shown if data is None else data, f"{stem}.csv")
        text = shown.map(lambda x: x if isinstance(x, str) else number(x))
        Path(f"{stem}.tex").write_text(latex_table(text), encoding="utf-8")
        block = {"kind": "table", "name": stem.name, "caption": caption}
        rows = [] if folded else text.to_numpy().tolist()
        self.blocks.append(block | {"header": list(text.columns), "rows": rows})


def mean_and_interval(mean: float, half_width: float, normalised: bool = False) -> str:
    """Format "mean ± half width", or the mean alone if it has no interval.

    A normalised score gets two decimals. Any other gets significant digits.
    """
    if pd.isna(mean):
        return "–"
    if normalised:
        centre = f"{mean:z.2f}".replace("-", "−")
        spread = f"{half_width:.2f}"
    else:
        centre = number(mean)
        spread = number(float(f"{round(half_width, 12):.2g}"))  # equal seeds leave a rounding error
    return centre if pd.isna(half_width) else f"{centre} ± {spread}"
