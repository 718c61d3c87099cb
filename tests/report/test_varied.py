import pandas as pd
import pytest

from rrm.analysis.results import Results
from rrm.report import ablations, varied
from rrm.report.document import Chapter
from tests.baselines_on_disk import write_scores
from tests.records_on_disk import exact_clock

LEVELS = {"ppo": 0.2, "rnd-tru": 0.6}


def plan_varying(study, vary, methods=tuple(LEVELS), envs="clock"):
    panel = {"envs": envs, "methods": list(methods), "vary": vary}
    study.set("scales/smoke/panels", {"mine": {"grid": panel}})
    return study.untraced_plan(groups="mine", seeds=5)


def chapter_of(study, plan):
    write_scores(study, plan, LEVELS)
    chapter = Chapter(study.root, "", "")
    results = Results(study.root, plan)
    ablations.write(chapter, results, "mine")
    return [block["name"] for block in chapter.blocks if block["kind"] == "figure"], results


def test_each_value_has_its_own_references_and_differences(study):
    _, results = chapter_of(study, plan_varying(study, {"env.modulus": [3, 7, 5]}))
    exact = {
        condition.point["env.modulus"]: exact_clock(condition.config.env, "discounted_return")
        for condition in results.conditions
    }
    low, high = zip(*(exact[modulus] for modulus in (3, 5, 7)), strict=True)
    scores = varied._figure(results, results.conditions, "env.modulus", "discounted_return").axes[0]
    lines = {line.get_label(): line for line in scores.lines}
    lines |= {bars.get_label(): bars.lines[0] for bars in scores.containers}
    expected = {"random": 0, "optimal": 1} | LEVELS
    for name, level in expected.items():
        assert list(lines[name].get_xdata()) == [3, 5, 7]
        assert list(lines[name].get_ydata()) == pytest.approx(
            [x + level * (y - x) for x, y in zip(low, high, strict=True)], rel=1e-5
        )
    table = pd.read_csv(study.root / "tables/group-mine-grid-differences.csv")
    assert list(table["comparison"]) == [
        f"rnd-tru, modulus {x} − ppo, modulus {x}" for x in (3, 7, 5)
    ]
    assert list(table["effect"]) == pytest.approx(
        [0.4 * (exact[x][1] - exact[x][0]) for x in (3, 7, 5)], rel=1e-4
    )


@pytest.mark.parametrize(
    ("vary", "options", "differences"),
    [
        (
            {"memory.name": ["tru", "gru"], "bonus.scale": [0.01, 1]},
            ["memory.name", "bonus.scale"],
            3,
        ),
        ({"memory": ["gru", {"name": "tru", "gain": 0.5}]}, ["setting"], 1),
        ({"steps": [4096, 8192]}, ["steps"], 0),
    ],
)
def test_any_vary_of_one_method_gets_its_plots(study, vary, options, differences):
    figures, _ = chapter_of(study, plan_varying(study, vary, ["rnd-tru"]))
    assert [name.partition("-by-")[2] for name in figures] == [*options, ""]
    tables = study.root.glob("tables/*-differences.csv")
    assert sum(len(pd.read_csv(table)) for table in tables) == differences


def test_a_varied_task_gets_a_random_score_for_each_value(study):
    plan = plan_varying(study, {"env.nearest": [5, 9]}, envs="my-way-home")
    summaries = {
        x.label: x.subject["env"]["nearest"] for x in plan.computations if x.name == "task"
    }
    assert summaries == {"task/my-way-home": 5, "task/my-way-home/nearest-9": 9}
