"""The scores that an aggregate is taken over."""

from dataclasses import dataclass

from toolz import groupby

from rrm.analysis.aggregates import Scores
from rrm.analysis.comparability import unlike
from rrm.analysis.results import Condition, Results
from rrm.analysis.scores import normalised


@dataclass(frozen=True)
class CommonScores:
    tasks: list[str]
    scores: dict[str, Scores]  # by method, in the order of `tasks`
    left_out: dict[str, str]  # by method, the reason


def on_common_tasks(results: Results, conditions: list[Condition], measure: str) -> CommonScores:
    """The first method alone sets the tasks, rungs and budgets. So adding another method, on
    whatever tasks, changes no figure of the rest."""
    ladders = groupby(lambda condition: (condition.method, condition.task), conditions)
    found = {key: normalised(results, ladder, measure) for key, ladder in ladders.items()}
    first, scores, left_out = conditions[0].method, {}, {}
    tasks = [task for (method, task), seeds in found.items() if method == first and len(seeds)]

    def objection(method: str, task: str) -> str:
        if not len(found.get((method, task), [])):
            return f"no score on {task}"
        problem = unlike(ladders[method, task], ladders[first, task])
        return problem and f"on {task}, {problem}"

    for method in dict.fromkeys(condition.method for condition in conditions) if tasks else ():
        if problems := list(filter(None, (objection(method, task) for task in tasks))):
            left_out[method] = problems[0]
        else:
            scores[method] = [found[method, task] for task in tasks]
    return CommonScores(tasks, scores, left_out)
