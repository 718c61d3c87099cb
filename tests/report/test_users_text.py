"""What users write stays text in the pages, the tables and the figures."""

import csv
from html.parser import HTMLParser
from types import SimpleNamespace

import pandas as pd
import pytest
from markdown_it import MarkdownIt

from rrm.analysis.published import Published
from rrm.records.published import write_index
from rrm.report import computed, page, plots
from rrm.report.document import Chapter

TEXTS = {
    text: text
    for text in [
        *(
            "# one",
            "two #",
            "- three",
            "+ four",
            "1. five",
            "6) six",
            "> seven",
            "---",
            "===",
            "8.",
        ),
        *("a | b", r"a \| b \ ".strip(), "*a* _b_ `c` ~~d~~", "<b>&amp;", "[a](b) ![c]", 'a "b"'),
        *("[a]: b", "```", "$x$", "1.5 - 2"),
    ]
} | {"two\nlines\n": "two lines", "a\r\n\r\n# b": "a # b", "    indented": "indented"}


class Shown(HTMLParser):
    """It lists the text in each element, and each image's title."""

    def __init__(self, html):
        super().__init__()
        self.texts = []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.texts.append((tag, dict(attributes).get("title", "")))

    def handle_data(self, data):
        if self.texts:
            tag, text = self.texts[-1]
            self.texts[-1] = tag, " ".join(f"{text}{data}".split())


@pytest.fixture
def pages(study, monkeypatch):
    write_index(study.root, study.untraced_plan())
    results = Published(study.root)
    (study.root / "picture.png").touch()

    def pages(text):
        def write(chapter, results):
            chapter.heading(text), chapter.text(text), chapter.bullets([text])
            chapter.pictures({text: study.root / "picture.png"})
            chapter.table(pd.DataFrame({text: [text], "other": [text]}), "table", text)

        monkeypatch.setattr(page, "pages_of", lambda results: {"index": [("anchor", text, write)]})
        page.write_report(results, study.root / "report")
        markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"])
        read = (study.root / "report/README.md").read_text()
        html = (study.root / "report/index.html").read_text()
        return Shown(markdown.render(read)).texts, Shown(html).texts

    return pages


def test_both_pages_show_any_text_as_they_show_a_word(pages):
    plain = pages("WORD")
    tags = ["h2", "h3", "p", "li", "img", "th", "td", "td", "p"]
    assert [tag for tag, text in plain[0] if text == "WORD"] == tags
    for written, shown in TEXTS.items():
        for found, expected in zip(pages(written), plain, strict=True):
            assert found == [(tag, shown if x == "WORD" else x) for tag, x in expected], written


def test_a_computations_table_keeps_its_text_and_holds_no_formula(tmp_path):
    columns = ["=1+1", "id", "id", "version", "x"]
    rows = [[" @SUM(1)", "007", "NA", "1.10", -0.5], ["a--b", "1", "None", "2", None]]
    pd.DataFrame(rows, columns=columns).to_csv(tmp_path / "t.csv", index=False)
    results = SimpleNamespace(computations=[(SimpleNamespace(name="c", label="c"), tmp_path)])
    chapter = Chapter(tmp_path / "report", "", "")
    computed.write(chapter, results, "c")
    assert chapter.blocks[0]["header"] == columns
    assert chapter.blocks[0]["rows"] == [[*rows[0][:4], "−0.5"], [*rows[1][:4], "–"]]
    with (tmp_path / "report/tables/computed-c-t.csv").open() as file:
        header, first, _ = csv.reader(file)
    assert (header, first) == (["'=1+1", *columns[1:]], ["' @SUM(1)", "007", "NA", "1.10", "-0.5"])
    assert "a-{}-b & 1 & None & 2" in (tmp_path / "report/tables/computed-c-t.tex").read_text()


def test_a_figure_reads_no_maths_but_its_powers_of_ten(tmp_path):
    text = r"$5 \nonsense or $6"
    figure, ((ax,),) = plots.grid(1, 1)
    ax.semilogy([text, "b"], [1, 1000], label=text)
    ax.set(title=text, xlabel=text)
    plots.legend_beside([ax])
    Chapter(tmp_path, "", "").figure(figure, "figure", "", [])  # as maths, it would raise
    assert (tmp_path / "figures/figure.pdf").exists()
    assert all(label.get_parse_math() for label in ax.get_yticklabels())
