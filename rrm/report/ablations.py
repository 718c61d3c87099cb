"""The ablations, and any group that params.yaml adds, get one block for each panel."""

from toolz import groupby

from rrm.analysis.results import Condition, Results
from rrm.analysis.scores import normalised
from rrm.report import ladders, plots, rankings, threats, varied
from rrm.report.curves import curves_figure
from rrm.report.document import Chapter
from rrm.report.exploration import final_table

# Each metric's label, and the question that its curves answer.
REWARDED = {"discounted_return": ("discounted return", "Which learns fastest?")}
UNREWARDED = {
    "coverage": ("states ever visited", "Which reaches the most hidden states?"),
    "episode_coverage": ("states per episode", "Which covers the most in one episode?"),
}
QUESTIONS = {
    "reward-off": "What does each bonus explore by itself? The task's reward is switched off, so "
    "an agent without a bonus acts about at random.",
    "memory": "Does the TRU forget too fast? A smaller gain lengthens its memory, and the trace is "
    "a plain exponential average. All use the values that were tuned for the paper's TRU.",
    "cfn-reading": "The paper doesn't say how a memory enters a coin-flip network. Figure 4 makes "
    "it the prior. The other reading makes it the input, and borrows the first one's tuned values.",
    "larger": "Does the ranking hold with wider networks, trained for longer?",
}


def _able_to_differ(conditions: list[Condition], metric: str) -> list[Condition]:
    """Time is part of Clock's state, so no episode there meets a state twice."""
    if metric != "episode_coverage":
        return conditions
    return [condition for condition in conditions if condition.config.env["name"] != "clock"]


def _scores(chapter: Chapter, results: Results, conditions: list[Condition], stem: str) -> bool:
    """Rank the methods, and return whether that shows every condition.

    A varied option has figures of its own, and a task without bounds has no score.
    """
    scored = [
        condition
        for condition in conditions
        if not condition.point and len(normalised(results, [condition], "area"))
    ]
    if len({condition.method for condition in scored}) < 2:
        return False
    caption = f"Which method scores best? {rankings.SCORE}"
    chapter.figure(rankings.figure(results, scored), f"{stem}-scores", caption, scored)
    lines = list(rankings.beside_figure_4(results, scored))
    if not lines:
        lines = list(rankings.leaders(results, scored))
    if lines:
        chapter.bullets(lines)
    ladders.write_scores(chapter, results, scored, f"{stem}-scores")
    return len(scored) == len(conditions)


def _curves(
    chapter: Chapter,
    results: Results,
    conditions: list[Condition],
    stem: str,
    metrics: dict[str, tuple[str, str]],
    drawn: bool = True,
    folded: bool = False,
) -> None:
    for metric, (label, question) in metrics.items():
        shown = _able_to_differ(conditions, metric)
        if not shown:
            continue
        name = f"{stem}-{metric.replace('_', '-')}"
        caption = f"{question} {plots.BANDS}"
        varied.write(chapter, results, shown, metric, name)
        if drawn:
            chapter.figure(curves_figure(results, shown, metric, label), name, caption, shown)
        about = f"{label.capitalize()} at the end."
        final_table(chapter, results, shown, metric, name, about, folded)


def write(chapter: Chapter, results: Results, group: str = "ablations") -> None:
    conditions = [condition for condition in results.of_group(group) if condition.runs]
    prefix = "ablation" if group == "ablations" else f"group-{group}"
    for panel, here in groupby(lambda condition: condition.panel, conditions).items():
        stem = f"{prefix}-{panel}"
        if panel != group:
            chapter.heading(panel)
        question = results.plan.questions.get(f"{group}/{panel}")
        if not question and group == "ablations":
            question = QUESTIONS.get(panel)
        chapter.text(f"{question or ''} {threats.sizes(here)}".lstrip())
        if all(condition.config.agent.get("reward_scale") == 0 for condition in here):
            _curves(chapter, results, here, stem, UNREWARDED)
        else:
            ranked = _scores(chapter, results, here, stem)
            # An ablation's variants are many and alike, so their curves are left to the explorer.
            drawn = not ranked or group != "ablations"
            # Raw returns would repeat the ranking's table on a scale for each task.
            _curves(chapter, results, here, stem, REWARDED, drawn, folded=ranked)
            name = f"{stem}-differences"
            varied.differences(chapter, results, here, "discounted_return", name, folded=ranked)
