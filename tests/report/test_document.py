import math

import pandas as pd
import pytest

from rrm.report.document import Chapter, mean_and_interval, number


def test_names_are_escaped_in_latex_and_csv(tmp_path):
    chapter = Chapter(tmp_path, "anchor", "Title")
    chapter.table(pd.DataFrame({"my_method": ["=50% & more"], "mean": [-0.12345]}), "scores", "")
    latex = (tmp_path / "tables/scores.tex").read_text()
    assert r"my\_method & mean" in latex
    assert r"=50\% \& more & $-$0.123" in latex
    assert (tmp_path / "tables/scores.csv").read_text().endswith("'=50% & more,-0.12345\n")


def test_symbols_reach_latex_as_commands(tmp_path):
    Chapter(tmp_path, "", "").table(pd.DataFrame({"claim": ["[λ ≥ → é 探 ж"]}), "claims", "")
    latex = (tmp_path / "tables/claims.tex").read_text()
    assert latex.isascii()
    assert all(x in latex for x in ("{[}", r"\lambda", r"\geq", r"\textrightarrow", "U+63A2"))
    assert "U+0436" in latex  # its command, \cyrzh, needs a Cyrillic encoding


def test_a_failure_message_is_escaped_in_the_page(study):
    from rrm.analysis.results import Results
    from rrm.records.work import Work
    from rrm.report.page import write_report

    plan = study.untraced_plan()
    Work.of(study.root, plan.runs[0].hash).set_failure("<script>")
    write_report(Results(study.root, plan), study.root / "report")
    assert "failed: &lt;script&gt;" in (study.root / "report/index.html").read_text()


def test_numbers():
    assert [number(x) for x in (12345.6, 0.00021, float("nan"))] == ["12,346", "0.00021", "–"]


@pytest.mark.parametrize(
    ("mean", "half_width", "normalised", "text"),
    [
        (-12.345, 0.678, False, "−12.3 ± 0.68"),
        (1.0, 1e-17, False, "1 ± 0"),
        (-0.001, 0.678, True, "0.00 ± 0.68"),
        (-0.5, math.nan, True, "−0.50"),
        (math.nan, math.nan, True, "–"),
    ],
)
def test_a_mean_with_its_interval(mean, half_width, normalised, text):
    assert mean_and_interval(mean, half_width, normalised) == text
