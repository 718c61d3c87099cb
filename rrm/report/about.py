"""The report accounts for itself: the tasks, departures from the paper, cost and provenance."""

from typing import Any

import pandas as pd

from rrm.analysis.comparability import mixed_origins
from rrm.analysis.published import Published
from rrm.analysis.results import Results
from rrm.analysis.scores import score_table
from rrm.config import components, registry
from rrm.config.run import Section
from rrm.identity.libraries import code_digest
from rrm.records.plan import TASK
from rrm.report.document import Chapter

MOST_ORIGINS = 10  # a longer table is only linked


def extent(results: Results) -> list[str]:
    """Return what a reader should know before any result."""
    planned = {run.hash for run in results.plan.runs}
    finished = f"{len(planned & results.runs.keys()):,} of {len(planned):,} runs are finished."
    lines = [finished] if planned else []
    if older := len(results.runs.keys() - planned):
        lines.append(f"{older:,} older runs stand in for newer ones.")
    if not results.plan.verdicts:
        lines.append("This scale is too small to judge any claim about learning.")
    return lines


def notes(results: Results) -> list[str]:
    """Return what a reader should know of the records."""
    lines = []
    scoreless = score_table(results).query("area.isna()")
    if len(scoreless):
        places = dict.fromkeys(scoreless["method"] + " on " + scoreless["task"])
        lines.append(
            f"{scoreless['hash'].nunique():,} runs have no score, as when no episode ends: "
            f"{', '.join(places)}."
        )
    lines += mixed_origins(list(results.runs.values()))
    if isinstance(results, Published) and (results.runs or results.computations):
        lines += _what_is_outdated(results)
    return lines


def _has_own_components(results: Results) -> bool:
    parts = (part for condition in results.conditions for part in condition.config.components())
    return any(registry.is_own(kind, section["name"]) for _, kind, section in parts)


def _what_is_outdated(results: Published) -> list[str]:
    lines, outdated = [], results.outdated_runs()
    older = sum(run.fingerprint is not None for run in outdated)
    if len(outdated) > older:
        lines.append(
            f"{len(outdated) - older:,} of the runs were made by release 0.1, whose records have "
            "no fingerprint of their program to compare with today's."
        )
    if older:
        lines.append(f"The code or the settings have changed since {older:,} of the runs shown.")
    names = sorted({item.name for item in results.outdated_computations()})
    if names:
        lines.append(f"Computed with older code or settings: {', '.join(names)}.")
    if results.plan.code_digest is None or results.plan.code_digest != code_digest():
        lines.append(
            "The learning code or a library has changed since publishing. A dry run of the "
            "publish target lists any runs that this alters."
        )
    if not lines and _has_own_components(results):
        return ["Every run was current when it was published."]
    if not lines:
        return ["Today's code gives every run the same hash."]
    return [
        *lines,
        "The verify command retrains a run at its commit, or with today's code to see if a change "
        "alters it.",
    ]


def tasks(chapter: Chapter, results: Results) -> None:
    """Another package's task gets no picture, since we can't draw its world."""
    pictures = {
        condition.place: folder / "picture.png"
        for condition in results.conditions
        if condition.config.env["name"].partition(":")[0] not in registry.OUTSIDE
        and (folder := results.computed(TASK, condition.task, condition.rung))
    }
    if pictures:
        chapter.text("The tasks at the start of an episode, beside what the agent sees of them.")
        chapter.pictures(pictures)


def _changed_options(env: Section) -> str:
    """A record may be older than an option, and then has its default."""
    if env["name"] not in registry.BUILT_IN["env"]:
        return "not one of the paper's tasks"
    defaults = components.complete("env", {"name": env["name"]})
    changed = {key: x for key, x in defaults.items() if env.get(key, x) != x}
    return "; ".join(f"{key} {env[key]} (default: {x})" for key, x in changed.items()) or "none"


def departures(chapter: Chapter, results: Results) -> None:
    conditions = results.of_group("exploration")
    if not conditions:
        return
    chapter.bullets(
        [
            "The paper's own numbers and hyperparameters were not available, so nothing here is "
            "compared with them. docs/method.md lists the choices made in their place.",
            "The paper sweeps each method's bonus scale and loss coefficients. The chapter on "
            "tuning says what was swept here.",
            "The paper reports 5 seeds, on full-size tasks. The table gives this scale's sizes. A "
            "verdict is about these tasks at these sizes, and may not hold at the paper's.",
        ]
    )
    rows = {
        (condition.place, condition.agent): {
            "task": condition.place,
            "agent": condition.agent,
            "steps": f"{condition.config.steps:,}",
            "width": condition.config.agent.get("width", "–"),
            "seeds": min(c.planned for c in conditions if c.place == condition.place),
            "changes to the task": _changed_options(condition.config.env),
        }
        for condition in reversed(conditions)
    }
    chapter.table(pd.DataFrame(reversed(rows.values())), "settings", "Sizes at this scale.")


def _origin(made: dict[str, Any]) -> dict[str, str]:
    commit = (made["commit"] or "none")[:10]
    if made["uncommitted_changes"]:
        commit += " with changes"
    place = {"commit": commit, "device": made["device"], "processor": made["processor"]}
    return place | made["packages"]


def provenance(chapter: Chapter, results: Results) -> None:
    runs = list(results.runs.values())
    if not runs:
        return
    cost = pd.DataFrame(
        {
            "agent": run.config.agent["name"],
            "runs": 1,
            "steps": run.record["steps"],
            "minutes training": run.record["train_seconds"] / 60,
            "minutes compiling": run.record["compile_seconds"] / 60,
        }
        for run in runs
    )
    chapter.table(
        cost.groupby("agent").sum().reset_index(), "cost", "Summed over runs, one core each."
    )
    origins = pd.DataFrame(_origin(run.record["provenance"]) for run in runs)
    counted = origins.value_counts(sort=False, dropna=False).rename("runs").reset_index()
    caption = "Where the runs were trained, and with which versions."
    chapter.table(counted, "provenance", caption, folded=len(counted) > MOST_ORIGINS)
