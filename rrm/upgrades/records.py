"""Upgrades what the workflow stores.

Format 1 had two writers. The first wrote no fingerprints, had fewer options, and counted an episode
at the point of the curve where it ended.
"""

from collections.abc import Iterable
from typing import Any

Stored = dict[str, Any]

# Format 1's first writer lacked these options, and behaved as they do when false.
_LATER_OPTIONS = {"rnd": "keep_size", "cfn": "keep_size", "icm": "predictable"}


def _config(config: Stored) -> Stored:
    bonus = config["bonus"]
    if bonus["name"] not in _LATER_OPTIONS:
        return config
    option = _LATER_OPTIONS[bonus["name"]]
    return config | {"bonus": bonus | {option: bonus.get(option, False)}}


def upgrade_outside_task(stored: Stored, options: Iterable[str]) -> Stored:
    """Format 1 read a gymnax task's Discrete observation as a number, and had no option for it.

    A record doesn't say what its task observes, so this waits until the task's `options` are known.
    """
    lacks_only_that = set(options) - stored.keys() == {"discrete_as"}
    return stored | {"discrete_as": "number"} if lacks_only_that else stored


def _outcome(record: Stored) -> Stored:
    counted_at = "start" if "steps_to_first_reward" in record["final"] else "end"
    added = {"fingerprint": None, "task_digest": None, "episodes_counted_at": counted_at}
    return added | record | {"format": 2}


def upgrade_run(record: Stored) -> Stored:
    """Upgrade a run.json."""
    if record["format"] != 1:
        return record
    return _outcome(record) | {"config": _config(record["config"])}


def upgrade_condition(stored: Stored) -> Stored:
    """Upgrade a published cell.json, which holds the records of a condition's seeds."""
    if stored["format"] != 1:
        return stored
    runs = [_outcome(record) for record in stored["runs"]]
    return stored | {"format": 2, "config": _config(stored["config"]), "runs": runs}


def upgrade_computation(stored: Stored) -> Stored:
    """Upgrade a study.json. Its subject may be in its options."""
    if stored["format"] != 1:
        return stored
    return {"subject": stored.get("options", {})} | stored | {"format": 2}


def upgrade_choices(stored: Stored) -> Stored:
    """Upgrade a tuning/<scale>.json. A choice's digest says all that its fingerprint did."""
    if stored.get("format", 1) != 1:
        return stored
    entries = {
        name: {key: value for key, value in choice.items() if key != "fingerprint"}
        for name, choice in stored.get("cells", {}).items()
    }
    return {"format": 2, "cells": entries}


def upgrade_index(index: Stored) -> Stored:
    """Upgrade a published index.json."""
    if index["format"] != 1:
        return index
    choices = upgrade_choices(index["choices"])
    # Without an audit the index is the first writer's, whose choices no later code can match.
    audit = index.get("audit") or {"old_choices": list(choices["cells"])}
    conditions = [
        {
            "group": entry["study"],
            "panel": entry["panel"],
            "point": entry["point"],
            "config": _config(entry["config"]),
            "task_digest": None,
            "hashes": entry["hashes"],
        }
        for entry in index["cells"]
    ]
    return {
        "format": 2,
        "scale": index["scale"],
        "verdicts": index["verdicts"],
        "choices": choices,
        "computations": [{"subject": item["options"]} | item for item in index["computations"]],
        "conditions": conditions,
        "questions": index.get("questions", {}),
        "seed_schedules": index.get("looks", {}),
        "outdated_choices": audit["old_choices"],
        "code_digest": None,
    }
