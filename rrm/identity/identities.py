"""Gives planning each run's identity, and traces only what it must.

| A program with | Is traced |
| --- | --- |
| Only built-in components | Once for each state of their code and of the libraries |
| A user's task | When the task's own trace, which each invocation makes, is new |
| Anything else of a user's | In each invocation |
"""

import itertools
import secrets
import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from rrm.config import registry
from rrm.config.errors import UserError
from rrm.config.run import RunConfig, Section
from rrm.identity import answers
from rrm.identity.answers import Answer
from rrm.identity.examine import examine_program, examine_task, fixed_settings, identity_of
from rrm.identity.libraries import code_digest, release_of
from rrm.identity.workers import Question, answer_all
from rrm.records.hashing import digest
from rrm.records.plan import Identity, PlannedCondition, PlannedRun, RunDirectories
from rrm.training.jax_flags import check_jax_flags

_AS_TRAINED: Section = {}


def new_invocation() -> str:
    """Return a name that no other invocation has."""
    return secrets.token_hex(8)


def _own_modules(parts: Iterable[tuple[str, Section | None]]) -> frozenset[str]:
    names = ((kind, section["name"]) for kind, section in parts if section)
    return frozenset(name.partition(":")[0] for kind, name in names if registry.is_own(kind, name))


def _cache_key(env: Section, subject: list[Any]) -> str | None:
    releases = [code_digest()]
    if registry.is_outside(env["name"]):
        releases.append(release_of(env["name"].partition(":")[0]))
    return digest([releases, subject]) if all(releases) else None


def _task_question(env: Section, stack: Section | None = None) -> Question:
    subject = ["task", env, stack]
    own = _own_modules([("env", env), ("stack", stack)])
    key = None if own else _cache_key(env, subject)
    return Question(examine_task, (env, stack), digest(subject), key, own)


def _task_questions(config: RunConfig) -> list[Question]:
    """Ask about a run's task. For a user's task, ask about each form of it that a program steps."""
    questions = [_task_question(config.env)]
    if registry.is_own("env", config.env["name"]):
        variants = config.evaluate["envs"] if config.evaluate else []
        questions += [
            _task_question(config.env | x, config.stack) for x in (_AS_TRAINED, *variants)
        ]
    return questions


class Identities:
    """This answers for one invocation, so make a new one to see an edit of a user's code."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.invocation = new_invocation()
        self.directories = RunDirectories(root)
        self.cacheable: dict[str, Answer] = {}  # the answers so far that have a cache key
        self._answers: dict[str, Answer | UserError] = {}
        self._announced: set[frozenset[str]] = set()

    def _trace(self, questions: list[Question], what: str) -> None:
        check_jax_flags()  # here, since a worker that can't start gives no cause
        for question, answer in answer_all(questions, what):
            self._note(question, answer)
            if isinstance(answer, UserError):
                return  # it is raised to whoever asks, who knows where in params.yaml it comes from
            if question.cache_key and not answer["opaque"]:
                answers.remember(question.cache_key, answer)

    def _note(self, question: Question, answer: Answer | UserError) -> None:
        self._answers[question.name] = answer
        if isinstance(answer, UserError):
            return
        if question.cache_key:
            self.cacheable[question.cache_key] = answer
        if answer["opaque"] and not answer["declared"]:
            self._announce_undeclared(question.own_modules)

    def _announce_undeclared(self, modules: frozenset[str]) -> None:
        if modules not in self._announced:
            self._announced.add(modules)
            print(
                f"A program with {', '.join(sorted(modules)) or 'an edited library'} calls code "
                "that JAX can't see into, so its runs train anew in each invocation. To keep them, "
                "declare the `inputs` of each of your classes in it. A notebook's class can't.",
                file=sys.stderr,
            )

    def _answer(self, questions: Iterable[Question], what: str) -> None:
        new = {x.name: x for x in questions if x.name not in self._answers}
        for question in new.values():
            remembered = question.cache_key and answers.recall(question.cache_key)
            if remembered:
                self._note(question, remembered)
        self._trace([x for x in new.values() if x.name not in self._answers], what)

    def _ask(self, question: Question, what: str) -> Answer:
        self._answer([question], what)
        answer = self._answers[question.name]
        if isinstance(answer, UserError):
            raise answer
        return answer

    def task(self, env: Section) -> Answer:
        return self._ask(_task_question(env), "tasks")

    def _program_question(self, config: RunConfig) -> Question:
        subject: list[Any] = ["program", *fixed_settings(config)]
        parts = [(kind, section) for _, kind, section in config.components()]
        key = None
        if not _own_modules(part for part in parts if part[0] != "env"):
            tasks = [self._ask(question, "tasks") for question in _task_questions(config)[1:]]
            key = _cache_key(config.env, [*subject, tasks])
        return Question(examine_program, (config,), digest(subject), key, _own_modules(parts))

    def prepare_tasks(self, envs: list[Section]) -> None:
        self._answer(map(_task_question, envs), "tasks")

    def prepare(self, configs: list[RunConfig]) -> None:
        """Trace on all cores whatever these need, so that `of` need not wait."""
        self._answer((x for config in configs for x in _task_questions(config)), "tasks")
        try:
            questions = [self._program_question(config) for config in configs]
        except UserError:
            return  # `of` raises it again, for the config that it belongs to
        self._answer(questions, "programs")

    def of(self, config: RunConfig) -> Identity:
        task = self.task(config.env)
        question = self._program_question(config)
        identity = identity_of(config, self._ask(question, "programs"), task, self.invocation)
        keys = [question.cache_key, _task_question(config.env).cache_key]
        return replace(identity, cache_keys=[key for key in keys if key])

    def hashes(self, config: RunConfig, seeds: Iterable[int]) -> list[str]:
        identity = self.of(config)
        return [identity.run_hash(config.steps, seed) for seed in seeds]

    def runs(self, condition: PlannedCondition) -> list[PlannedRun]:
        place = condition.group, condition.panel, condition.point
        used = condition.spread[: condition.seeds]
        unseeded = [PlannedRun(*place, config, self.of(config), "", Path()) for config in used]
        turns = enumerate(itertools.islice(itertools.cycle(unseeded), condition.seeds))
        return [self.directories.seeded(run, run.config.seed + number) for number, run in turns]
