"""Hashes a computation, which is plain Python that JAX can't trace."""

from collections.abc import Callable
from typing import Any

from rrm.config import registry
from rrm.config.run import Section
from rrm.identity import sources
from rrm.identity.answers import Answer
from rrm.identity.examine import task_digest_of
from rrm.records.hashing import digest, package_versions


def computation_hash(
    options: Section,
    subject: dict[str, Any],
    examine_task: Callable[[Section], Answer],
    invocation: str,
    declared: str | None,
) -> str:
    """Labels and names are no part of it. With nothing `declared`, it is new each time."""
    parts: list[Any] = [
        package_versions(),
        subject.get("run", "").rpartition("-")[2],
        declared or [invocation, options],
    ]
    if not registry.is_own("computation", options["name"]):
        parts.append(sources.component("computation", options["name"]).digest)
    if "env" in subject:
        env = subject["env"]
        task = examine_task(env)
        parts += [task_digest_of(task, invocation), task["best_scores"]]
        # A task's picture is drawn by Python too.
        parts += [
            sources.component("env", env["name"]).digest,
            sorted((env | {"name": ""}).items()),
        ]
    return digest(parts)
