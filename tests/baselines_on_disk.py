"""Publishes made-up runs on Clock, as the workflow would have."""

from rrm.pipeline import publishing
from rrm.records import published
from tests.records_on_disk import write_score


def write_scores(study, plan, levels):
    """A method's seeds lie 0.01 apart, around its level."""
    for run in plan.runs:
        level = levels[run.config.method] + 0.01 * (run.config.seed - 2)
        write_score(study.root, run, level, first_reward=100)


def publish_scores(study, levels, groups="exploration", **selection):
    """Returns the folder. The study keeps none of the runs."""
    names = ",".join(levels)
    plan = study.untraced_plan(groups=groups, envs="clock", methods=names, **selection)
    write_scores(study, plan, levels)
    published.write_index(study.root, plan)
    for condition in plan.conditions:
        publishing.store(study.root, plan, published.condition_folder(condition))
    (study.root / "results/runs").rename(study.root / "results/elsewhere")
    return study.root / published.PUBLISHED
