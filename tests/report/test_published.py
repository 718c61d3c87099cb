"""What this repository publishes agrees with its records."""

import re

import pandas as pd
import pytest

from rrm.analysis.published import Published
from rrm.analysis.verdicts import judge
from rrm.pipeline.verify import find
from tests.studies_on_disk import CHECKOUT

REPORT = CHECKOUT / "report/published"


def test_the_published_verdicts_follow_from_the_published_records():
    tables = (REPORT / f"tables/verdicts-{source}.csv" for source in ("paper", "poster"))
    shown = pd.concat(map(pd.read_csv, tables)).fillna({"task": ""}).set_index(["name", "task"])
    verdicts = judge(Published(CHECKOUT))
    assert len(verdicts) == len(shown), "run `rrm report`"
    for verdict in verdicts:
        row, finding = shown.loc[verdict.name, verdict.task], verdict.finding
        assert (row["verdict"], row["n"]) == (finding.outcome, finding.seeds), "run `rrm report`"
        assert row["effect"] == pytest.approx(finding.interval.value, rel=1e-4, nan_ok=True)


def test_the_readme_quotes_the_published_verdicts():
    quoted = {x for x in (CHECKOUT / "README.md").read_text().splitlines() if "| Under " in x}
    assert quoted
    assert quoted <= set((REPORT / "README.md").read_text().splitlines())


def test_the_readme_verifies_a_run_of_figure_4():
    (name,) = re.findall(r"rrm verify ([\w/-]+)", (CHECKOUT / "README.md").read_text())
    run = find(CHECKOUT, name)
    assert f"{run.config.task}/{run.config.method}/{run.config.seed}" == name
    assert run.hash in {x.hash for c in Published(CHECKOUT).of_group("exploration") for x in c.runs}
