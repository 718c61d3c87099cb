"""An aggregate is taken over the tasks that its methods have in common."""

from dataclasses import dataclass

from toolz import groupby, unique

from rrm.analysis.aggregates import Scores
from rrm.analysis.objections import gaps, hashes_of, unsound
from rrm.analysis.results import Condition, Results
from rrm.analysis.scores import normalised


@dataclass(frozen=True)
class CommonScores:
    tasks: list[str]
    scores: dict[str, Scores]  # by method, in the order of `tasks`
    left_out: dict[str, str]  # by method, the reason
    conditions: list[Condition]  # behind the scores


def on_common_tasks(results: Results, conditions: list[Condition], measure: str) -> CommonScores:
    """Return the scores of the methods that ran as the first one did.

    The first method alone sets the tasks, rungs and budgets. So adding another method, on whatever
    tasks, changes no figure of the rest. Tasks that are the same runs count once.
    """
    ladders = groupby(lambda condition: (condition.method, condition.task), conditions)
    found = {key: normalised(results, ladder, measure) for key, ladder in ladders.items()}
    first = conditions[0].method
    tasks = [task for (method, task), seeds in found.items() if method == first and len(seeds)]
    tasks = list(unique(tasks, key=lambda task: tuple(hashes_of(ladders[first, task]))))
    if not tasks:
        return CommonScores([], {}, {}, [])

    def why_left_out(method: str) -> str:
        for task in tasks:
            if len(found.get((method, task), [])) == 0:
                return f"no score on {task}"
            ladder = ladders[method, task]
            problem = unsound(ladder, ladders[first, task]) or gaps(results, ladder, measure)
            if problem:
                return f"on {task}, {problem}"
        return ""

    scores = {}
    left_out = {}
    for method in dict.fromkeys(condition.method for condition in conditions):
        reason = why_left_out(method)
        if reason:
            left_out[method] = reason
        else:
            scores[method] = [found[method, task] for task in tasks]
    used = [
        condition
        for condition in conditions
        if condition.method in scores and condition.task in tasks
    ]
    return CommonScores(tasks, scores, left_out, used)
