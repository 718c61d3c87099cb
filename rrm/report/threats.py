"""This chapter says what could make the findings wrong, as far as the records show it."""

from collections.abc import Iterable, Iterator

from toolz import groupby

from rrm.analysis.controls import controls
from rrm.analysis.luck import luck_of
from rrm.analysis.results import Condition, Results
from rrm.report import about
from rrm.report.document import Chapter
from rrm.report.selections import titled


def _span(values: Iterable[float]) -> str:
    distinct = sorted(set(values))
    return " to ".join(f"{x:,}" for x in dict.fromkeys([distinct[0], distinct[-1]]))


def sizes(conditions: list[Condition]) -> str:
    """Say how long, how wide and how many their runs are."""
    configs = [condition.config for condition in conditions]
    text = f"Runs last {_span(config.steps for config in configs)} steps."
    widths = [config.agent["width"] for config in configs if "width" in config.agent]
    if widths:
        text += f" Networks are {_span(widths)} wide."
    return f"{text} Seeds a setting: {_span(condition.planned for condition in conditions)}."


def _size(conditions: list[Condition]) -> str:
    text = f"Size. {sizes(conditions)}"
    mazes = (x.config.env for x in conditions if x.config.env["name"] == "my-way-home")
    if maze := next(mazes, None):
        text += f" My Way Home is seen at {maze['width']} × {maze['height']} pixels."
    return (
        f"{text} The paper's own numbers and hyperparameters were not available, and a verdict at "
        "these sizes may not hold at the paper's."
    )


def _weak_pairs(results: Results) -> Iterator[str]:
    found = controls(results)
    weak = [f"{titled(x.task)} under {x.agent.upper()}" for x in found if not x.passed]
    if weak:
        yield (
            f"Weak tasks. In {len(weak)} of {len(found)} pairs of task and agent, even an oracle's "
            f"bonus leads by less than {results.claims.informative:g}, so a real one can show "
            f"little: {', '.join(weak)}."
        )


def _tuning(results: Results, conditions: list[Condition]) -> Iterator[str]:
    ladders = groupby(lambda condition: (condition.task, condition.method), conditions).values()
    untuned = sum(results.choice_of(ladder[0]) is None for ladder in ladders)
    trained = (ladder for ladder in ladders if any(condition.runs for condition in ladder))
    hiding = sum(luck_of(results, ladder, []).left_out for ladder in trained)
    of_all = f"of Figure 4's {len(ladders)} pairs of task and method"
    if untuned:
        yield f"Tuning. {untuned} {of_all} are untuned."
    if hiding:
        yield (
            f"Tuning's luck. In {hiding} {of_all}, all seeds use one winner of tuning. "
            "Their intervals leave that luck out, so they don't rank the bonuses."
        )


def write(chapter: Chapter, results: Results) -> None:
    conditions = results.of_group("exploration")
    lines = [_size(conditions)] if conditions else []
    lines += [*_weak_pairs(results), *_tuning(results, conditions)]
    if any(condition.config.bonus["name"] == "trail" for condition in conditions):
        lines.append("Our own bonus. TRAIL was developed on these tasks, which flatters it.")
    if notes := about.notes(results):
        lines.append(f"The records. {' '.join(notes)}")
    lines.append("Choices that were made after seeing data are listed in rrm's docs/threats.md.")
    chapter.bullets(lines)
