"""Estimates how long runs take, from the pace of the most similar published ones."""

import json
from functools import cache
from statistics import median

import humanize
from toolz import groupby

from rrm.config.params import template_dir
from rrm.config.run import RunConfig
from rrm.records import published

START_UP_SECONDS = 20.0  # of a job, which imports JAX, traces its program and compiles it
COMPUTATION_SECONDS = 10.0
CLOSING_SECONDS = 45.0  # for the report and MLflow
Kind = tuple[str, str, str, int | None]  # an agent, a task, a bonus and a width


def _kind(config: RunConfig) -> Kind:
    return config.agent["name"], config.task, config.bonus["name"], config.agent.get("width")


@cache
def _published_paces() -> dict[Kind, float]:
    """Return the seconds of a step. An estimate has no need to check the records."""
    paces = []
    for manifest in (template_dir() / published.PUBLISHED).rglob(published.CONDITION_MANIFEST):
        try:
            stored = json.loads(manifest.read_bytes())
            kind = _kind(RunConfig.model_validate(stored["config"]))
            paces += [(kind, run["train_seconds"] / run["steps"]) for run in stored["runs"]]
        except (ValueError, KeyError, ZeroDivisionError):
            continue
    return {kind: median(x for _, x in own) for kind, own in groupby(0, paces).items()}


@cache
def _nearest(kind: Kind) -> tuple[Kind | None, float]:
    def likeness(other: Kind) -> tuple[bool, ...]:
        agent, task, bonus, width = (x == y for x, y in zip(kind, other, strict=True))
        return agent, task, width, bonus, (kind[2] == "none") == (other[2] == "none")

    paces = _published_paces()
    nearest = max(sorted(paces, key=str), key=likeness, default=None)
    return nearest, paces[nearest] if nearest else 1e-5


def pace(config: RunConfig) -> float:
    """Return the seconds of one step, on one core of the published runs' processors."""
    return _nearest(_kind(config))[1]


def has_published_size(config: RunConfig) -> bool:
    """Return whether `pace` holds for it. Otherwise that only tells methods apart."""
    nearest = _nearest(_kind(config))[0]
    return nearest is not None and (nearest[0], nearest[3]) == (
        config.agent["name"],
        config.agent.get("width"),
    )


def in_words(seconds: float) -> str:
    """Round to half minutes while little is left, and else to minutes."""
    if seconds < 165:
        return humanize.precisedelta(30 * max(round(seconds / 30), 1), format="%d")
    return humanize.precisedelta(60 * round(seconds / 60), minimum_unit="minutes", format="%d")
