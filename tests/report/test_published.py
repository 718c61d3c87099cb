"""What this repository publishes agrees with its records."""

import re
import shutil
from dataclasses import replace
from urllib.parse import unquote

import pandas as pd
import pytest

from rrm.analysis.baselines import published_baselines
from rrm.analysis.effects import effect
from rrm.analysis.published import Published
from rrm.analysis.rules import UNDECIDED
from rrm.analysis.verdicts import judge
from rrm.config.claims import load_claims
from rrm.pipeline.verify import find
from rrm.records.published import write_index
from rrm.report.about import notes
from rrm.report.rankings import mean_scores
from rrm.report.scores import with_interval
from tests.studies_on_disk import CHECKOUT, Study

REPORT = CHECKOUT / "report/published"


@pytest.fixture(scope="module")
def results():
    return Published(CHECKOUT)


def test_the_published_verdicts_follow_from_the_published_records(results):
    sources = {claim.source for claim in load_claims(CHECKOUT).claims.values()}
    tables = (REPORT / f"tables/verdicts-{source}.csv" for source in sources)
    shown = pd.concat(map(pd.read_csv, tables)).fillna({"task": ""}).set_index(["name", "task"])
    verdicts = judge(results)
    assert len(verdicts) == len(shown), "run `rrm report`"
    for verdict in verdicts:
        row, finding = shown.loc[verdict.name, verdict.task], verdict.finding
        assert (row["verdict"], row["n"]) == (finding.outcome, finding.seeds), "run `rrm report`"
        assert row["effect"] == pytest.approx(finding.interval.value, rel=1e-4, nan_ok=True)


def test_older_records_stand_in_only_for_figure_4_and_its_ablations_and_are_named(results):
    outdated = {run.hash for run in results.outdated_runs()}
    standing_in = [x for x in results.conditions if any(run.hash in outdated for run in x.runs)]
    assert {condition.group for condition in standing_in} <= {"exploration", "ablations"}
    assert {item.name for item in results.outdated_computations()} <= {"bonus-map"}
    assert f"changed since {len(outdated):,} of the runs" in (REPORT / "README.md").read_text()
    baselines = published_baselines(CHECKOUT, None).values()
    assert not outdated & {run.hash for x in baselines for y in x.conditions for run in y.runs}


def test_a_computation_that_stands_in_is_named(results, tmp_path):
    plan = results.plan
    older = next(item for item in plan.computations if item.name == "stack-cost")
    (folder,) = CHECKOUT.glob("results/published/computations/stack-cost-*")
    shutil.copytree(folder, tmp_path / folder.relative_to(CHECKOUT))
    named = []
    for planned in (folder.name.rpartition("-")[2], "0" * len(older.hash)):
        computations = [replace(older, hash=planned)]
        write_index(tmp_path, replace(plan, runs=[], computations=computations))
        named.append("older code or settings: stack-cost." in " ".join(notes(Published(tmp_path))))
    assert named == [False, True]


def test_a_clone_that_converts_line_endings_keeps_its_script_and_its_records(tmp_path):
    record = next(CHECKOUT.glob("results/published/**/curves.csv")).relative_to(CHECKOUT)
    for name in (".gitattributes", "run", record):
        (tmp_path / "first" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(CHECKOUT / name, tmp_path / "first" / name)
    for command in ("init", "add .", "commit -m first", "clone -c core.autocrlf=true . ../clone"):
        Study(tmp_path / "first").git(*command.split())
    for name in ("run", record):
        assert (tmp_path / "clone" / name).read_bytes() == (CHECKOUT / name).read_bytes()


def test_the_first_page_is_short_and_every_link_of_every_page_leads_to_a_file():
    assert len((REPORT / "README.md").read_text().split()) < 2500
    links = {"*.html": r'<\w+ [^>]*?(?:href|src)="([^"#:]+)["#]', "*.md": r"\]\(([^ ):]+)[ )]"}
    for pattern, link in links.items():
        targets = {x for page in REPORT.glob(pattern) for x in re.findall(link, page.read_text())}
        assert len(targets) > 100
        assert not [name for name in targets if not (REPORT / unquote(name)).is_file()]


def test_the_readme_counts_the_published_verdicts(results):
    verdicts = judge(results)
    undecided = [x.claim.source for x in verdicts if x.finding.outcome in UNDECIDED]
    papers = sum(x.claim.source == "paper" for x in verdicts)
    assert (
        f"{len(undecided)} of the {len(verdicts)} verdicts are undecided, "
        f"and {undecided.count('paper')} of the paper's {papers}."
    ) in (CHECKOUT / "README.md").read_text()


def test_the_readme_gives_the_reports_leads():
    def leads(page):
        return {line for line in page.read_text().splitlines() if line.startswith("| The TRU's")}

    assert leads(CHECKOUT / "README.md") == leads(REPORT / "README.md") != set()


def lead(task, ours, theirs):
    """Return the interval that the report gives for this comparison."""
    rows = pd.concat(map(pd.read_csv, REPORT.glob("tables/comparisons-*.csv")))
    rows = rows[(rows["task"] == task) & (rows["comparison"] == f"{ours} − {theirs}")]
    return with_interval(next(rows.rename(columns={"effect": "value"}).itertuples()))


def test_the_readme_gives_the_reports_comparisons_on_each_task():
    number = r"−?\d\.\d+"
    results_section = (CHECKOUT / "README.md").read_text().partition("## Results")[2]
    assert re.findall(rf"{number} \({number} to {number}\)", results_section) == [
        lead("my-way-home", "rnd-tru", "ppo"),
        lead("pointmaze", "rnd-tru", "ppo"),
        lead("my-way-home", "rnd-tru", "rnd-fc"),
        lead("pointmaze", "rnd-tru", "rnd-fc"),
        lead("clock", "sac-tru", "sac"),
        lead("clock", "sac-tru", "cfn-fc"),
        lead("clock", "sac-tru", "sac-gru"),
    ]


@pytest.mark.parametrize(
    ("name", "method"), [("RND-TRU", "rnd-tru"), ("NovelD", "ppo-noveld"), ("E3B", "ppo-e3b")]
)
def test_the_docs_give_trails_published_leads(name, method):
    leads = (lead(task, "ppo-trail", method) for task in ("my-way-home", "pointmaze"))
    assert f"| {name} | {' | '.join(leads)} |" in (CHECKOUT / "docs/trail.md").read_text()


def test_the_readme_gives_the_published_scores_on_the_mazes(results):
    mazes = ("pointmaze", "my-way-home")
    figure_4 = results.of_group("exploration")
    means, _ = mean_scores(results, [x for x in figure_4 if x.task in mazes and x.agent == "ppo"])
    rnd = [means[f"rnd-{memory}"] for memory in ("fc", "gru", "tru")]
    assert (
        f"its RND's {min(rnd):.2f} to {max(rnd):.2f}: NovelD {means['ppo-noveld']:.2f}, "
        f"E3B {means['ppo-e3b']:.2f}, and our own [TRAIL](docs/trail.md) {means['ppo-trail']:.2f}."
    ) in (CHECKOUT / "README.md").read_text()


def test_the_docs_give_the_published_scores_of_the_held_out_tasks(results):
    tasks = load_claims(CHECKOUT).claims["roam-beats-none"].compare.envs
    held_out = [x for x in results.of_group("minigrid") if x.task in tasks]
    means, _ = mean_scores(results, held_out)
    rows = {"NGU": "ppo-ngu", "ROAM": "ppo-roam"}
    rows |= {name: f"fixed-{name.lower()}" for name in ("DEIR", "NovelD", "E3B", "TRAIL")}
    page = (CHECKOUT / "docs/one-setting.md").read_text()
    for name, method in rows.items():
        lead = effect(results, held_out, "ppo-roam", method)
        text = f"{with_interval(lead.lead)} " if lead else ""
        assert f"| {name} | {means[method]:.2f} | {text}|" in page
    ngu, deir, noveld, roam = (f"{means[rows[x]]:.2f}" for x in ("NGU", "DEIR", "NovelD", "ROAM"))
    sentence = f"NGU scores {ngu}, DEIR {deir}, NovelD {noveld} and our own ROAM {roam}."
    assert sentence in (CHECKOUT / "README.md").read_text()


def test_the_readme_verifies_a_run_of_figure_4(results):
    (name,) = re.findall(r"rrm verify ([\w/-]+)", (CHECKOUT / "README.md").read_text())
    run = find(CHECKOUT, name)
    assert f"{run.config.task}/{run.config.method}/{run.config.seed}" == name
    assert run.hash in {x.hash for c in results.of_group("exploration") for x in c.runs}


def test_a_caution_about_many_choices_counts_them_and_a_table_names_them(results):
    halved = {name for name, choice in results.plan.choices.cells.items() if not choice.spread}
    table = pd.read_csv(REPORT / "tables/tuning-cautions.csv")
    assert set(table[table["caution"].str.contains("halving")]["choice"]) == halved
    assert f"no interval includes: {len(halved)} of " in (REPORT / "tuning.md").read_text()
