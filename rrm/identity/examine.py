"""Traces a program or a task with the code that this process has loaded.

Planning calls this in its workers, and a job calls it on the program that it then trains.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import cache
from typing import Any

import jax

from rrm import testing
from rrm.config import components, live, registry
from rrm.config.errors import OptionError
from rrm.config.run import RunConfig, Section
from rrm.identity import answers
from rrm.identity.answers import Answer
from rrm.identity.declared import declared_digest
from rrm.identity.fingerprint import trace_program, trace_task
from rrm.records.hashing import digest, package_versions
from rrm.records.plan import Identity
from rrm.training.jax_flags import check_jax_flags
from rrm.training.program import Program

Components = list[tuple[str, Section]]  # each with its kind
_CHECKS: dict[str, Callable[[Any, Any], list[str] | None]] = {
    "env": lambda found, options: testing.check_env(found(options)),
    "memory": lambda found, options: testing.check_memory(found(options)),
    "bonus": testing.check_bonus,
    "agent": testing.check_agent,
    "stack": lambda found, options: testing.check_stack(found),
}


def _fixed(kind: str, section: Section) -> Section:
    """Return the section without its traced options, which are arguments of a program."""
    traced = components.describe(kind, section["name"]).traced
    return {key: value for key, value in section.items() if key not in traced}


def check_component(kind: str, section: Section) -> list[str] | None:
    """Return, for a bonus or an agent, the kinds of actions and observations that were checked."""
    found, name = registry.load(kind, section["name"]), live.without_token(section["name"])
    try:
        return _CHECKS[kind](found, components.options_of(kind, section))
    except testing.CheckError as error:
        raise OptionError("name", f"{name} fails a check: {error}.") from None


@cache
def _check_once(kind: str, found: Any, section_json: str) -> None:
    check_component(kind, json.loads(section_json))


def _check_own(parts: Components, traced_as: str | None = None) -> None:
    """Check a user's components against their contracts, unless this very trace has passed."""
    own = [(kind, section) for kind, section in parts if registry.is_own(kind, section["name"])]
    key = digest(["checked", traced_as, [(kind, _fixed(kind, section)) for kind, section in own]])
    if not own or (traced_as and answers.recall(key)):
        return
    for kind, section in own:
        _check_once(kind, registry.load(kind, section["name"]), json.dumps(section))
    answers.remember(key, {"passed": True})


@contextmanager
def _explaining_failures(parts: Components) -> Iterator[None]:
    """A flag or a broken contract says more about a failure than JAX's own error does."""
    with components.naming_the_line():
        try:
            yield
        except Exception:
            check_jax_flags()
            _check_own(parts)
            raise
    check_jax_flags()  # a component's file may have set one


def _declared(parts: Components) -> str | None:
    return declared_digest((kind, _fixed(kind, section)) for kind, section in parts)


def examine_task(env: Section, stack: Section | None = None) -> Answer:
    parts = [("env", env)]
    with _explaining_failures(parts):
        trace = trace_task(env, stack)
    with components.naming_the_line():
        _check_own(parts, trace.digest)
    answer = asdict(trace) | {"declared": _declared(parts) if trace.opaque else None}
    if registry.is_own("env", env["name"]):  # its file may have set JAX's flags
        answer["jax_settings"] = digest(sorted(jax.config.values.items()))
    return answer


def _examine_program(config: RunConfig) -> tuple[Answer, Program | None]:
    parts = [(kind, section) for _, kind, section in config.components()]
    learners = [(kind, section) for kind, section in parts if kind != "env"]
    with _explaining_failures(learners):
        trace, program = trace_program(config)
    with components.naming_the_line():
        _check_own(learners, trace.digest)
    return asdict(trace) | {"declared": _declared(parts) if trace.opaque else None}, program


def examine_program(config: RunConfig) -> Answer:
    return _examine_program(config)[0]


def _unseen(answer: Answer, invocation: str) -> str | bool:
    """Return what stands for the code that JAX can't see into. Undeclared, it is always new."""
    if not answer["opaque"]:
        return False
    return str(answer["declared"] or invocation)


def task_digest_of(task: Answer, invocation: str) -> str:
    return digest([task["digest"], _unseen(task, invocation)])


def fixed_settings(config: RunConfig) -> list[Any]:
    """Return the settings that make its program: all but its labels, and a program's arguments."""
    arguments = {"task", "method", "rung", "seed", "steps", *components.traced_options(config)}
    return [{key: x for key, x in config.flat().items() if key not in arguments}, config.evaluate]


def identity_of(config: RunConfig, program: Answer, task: Answer, invocation: str) -> Identity:
    values = components.traced_options(config)
    return Identity(
        fingerprint=digest([program["digest"], _unseen(program, invocation), package_versions()]),
        traced_values=[float(values[key]) for key in program["used_options"]],
        task_digest=task_digest_of(task, invocation),
        state_bytes=program["state_bytes"],
        least_bytes=program["least_bytes"],
        uses_gpu=components.family("agent", config.agent["name"]) != "q",
        fixed_settings=digest(fixed_settings(config)),
    )


def identify_here(config: RunConfig, invocation: str) -> tuple[Identity, Program | None]:
    """Return the identity of what this process would train, and the program that was traced."""
    if any(live.is_live(section["name"]) for _, _, section in config.components()):
        jax.clear_caches()  # a function that JAX has traced before may read a changed variable
    task = examine_task(config.env)
    answer, program = _examine_program(config)
    if program is not None:
        _ = program.chunk.traced  # now, while the files that it reads are as they were
    return identity_of(config, answer, task, invocation), program
