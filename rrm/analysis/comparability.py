"""Says whether two methods' runs can be set against each other."""

from rrm.analysis.results import Condition
from rrm.config.run import RunConfig
from rrm.records.run import Run


def _shown(value: object) -> str:
    return f"{value:,}" if type(value) is int else str(value)


def unlike_settings(first: RunConfig, second: RunConfig) -> list[str]:
    """Say how their budgets and tasks differ. An option that only one has doesn't count."""
    pairs: dict[str, tuple[object, object]] = {"steps": (first.steps, second.steps)}
    pairs |= {f"env.{key}": (x, second.env.get(key, x)) for key, x in first.env.items()}
    return [f"{key} {_shown(x)} against {_shown(y)}" for key, (x, y) in pairs.items() if x != y]


def unlike_tasks(conditions: list[Condition]) -> list[str]:
    """Say why these runs may not all be of the task that their plan has."""
    digests = {run.task_digest for condition in conditions for run in condition.runs}
    digests |= {condition.task_digest for condition in conditions} - {None}
    if len(digests) < 2:
        return []
    if None in digests:
        return ["some are too old to say how their task behaved"]
    return ["the task's code or data differ"]


def unlike(first: list[Condition], second: list[Condition]) -> str:
    """Say why two methods' conditions on one task get no verdict, or return "" if they may."""
    ours, theirs = (
        {condition.rung: condition for condition in conditions} for conditions in (first, second)
    )
    if ours.keys() != theirs.keys():
        return f"unequal runs: rungs {sorted(ours)} against {sorted(theirs)}"
    found = [x for rung in ours for x in unlike_settings(ours[rung].config, theirs[rung].config)]
    if not found:
        found = [x for rung in ours for x in unlike_tasks([ours[rung], theirs[rung]])]
    if len({run.credits_beginnings for condition in first + second for run in condition.runs}) > 1:
        found.append("only some are from release 0.1, whose curves count episodes differently")
    return f"unequal runs: {'; '.join(dict.fromkeys(found))}" if found else ""


def mixed_origins(runs: list[Run]) -> list[str]:
    """Name the differences that change rounding, which are worth a note but cost no verdict."""
    made = [run.record["provenance"] for run in runs]
    values: dict[str, list[str]] = {}
    for one in made:
        for name, value in ({"processor": one.get("processor")} | one.get("packages", {})).items():
            values.setdefault(name, []).append(str(value))
    distinct = {name: sorted(set(found)) for name, found in values.items()}
    return [f"The runs differ in their {k}: {'; '.join(x)}." for k, x in distinct.items() if x[1:]]
