"""Builds the task, the bonus and the agent that a run's config names."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from rrm.agents.base import Agent, AgentContext
from rrm.bonuses.base import Bonus, BonusContext, NoBonus
from rrm.bonuses.factory import build_bonus
from rrm.config.errors import ObjectionError
from rrm.config.registry import load_section
from rrm.config.run import RunConfig, Section
from rrm.core.returns import IntrinsicStream
from rrm.envs.batch import actions_of
from rrm.envs.factory import trainable
from rrm.envs.repeat import with_repeat
from rrm.envs.task import Task

TracedValues = Sequence[
    Any
]  # the values of the traced options, in the order of `Parts.traced_options`


@dataclass(frozen=True)
class Parts:
    task: Task
    bonus: Bonus
    agent: Agent

    def _learners(self) -> list[tuple[str, Agent | Bonus]]:
        """The agent, the bonus and its parts, by `--set` key."""
        bonuses = [("bonus", self.bonus)]
        for key, bonus in bonuses:
            bonuses += [(f"{key}.of.{label}", part) for label, part in bonus.context.parts.items()]
        return [("agent", self.agent), *bonuses]

    @property
    def traced_options(self) -> dict[str, float]:
        """By `--set` key, the options that enter the compiled program as arguments."""
        return {
            f"{key}.{name}": getattr(learner.options, name)
            for key, learner in self._learners()
            for name in learner.options.traced()
        }

    def tuned(self, traced_values: TracedValues) -> "Parts":
        """These parts, with traced values standing in their options."""
        values = dict(zip(self.traced_options, traced_values, strict=True))

        def rebuilt(key: str, old: Any, **context: Any) -> Any:
            changes = {name: values[f"{key}.{name}"] for name in old.options.traced()}
            options = old.options.model_copy(update=changes)
            return type(old)(options, replace(old.context, **context))

        def with_parts(key: str, old: Bonus) -> Bonus:
            parts = old.context.parts.items()
            return rebuilt(key, old, parts={x: with_parts(f"{key}.of.{x}", y) for x, y in parts})

        bonus = with_parts("bonus", self.bonus)
        return Parts(self.task, bonus, rebuilt("agent", self.agent, intrinsic=_stream(bonus)))


def _stream(bonus: Bonus) -> IntrinsicStream | None:
    if isinstance(bonus, NoBonus):
        return None
    return IntrinsicStream(bonus.options.scale, bonus.options.gamma, bonus.options.episodic)


def build_task(env: Section, stack: Section | None = None) -> Task:
    task_class, options = load_section("env", env)
    task = with_repeat(trainable(task_class(options)))
    if stack is None:
        return task
    stack_class, options = load_section("stack", stack)
    return stack_class(task, options.size)


def build(config: RunConfig) -> Parts:
    task = build_task(config.env, config.stack)
    actions = actions_of(task)
    agent_class, options = load_section("agent", config.agent)
    context = BonusContext(
        actions=replace(actions, slots=0),
        rollout=options.rollout,
        num_hidden_states=task.num_hidden_states,
        replayed=agent_class.replays,
    )
    bonus = build_bonus(config.bonus, config.memory, context)
    reader = config.stack["reader"] if config.stack else None
    agent = agent_class(options, AgentContext(actions, _stream(bonus), reader))
    if problem := agent.objection():
        raise ObjectionError(problem)
    return Parts(task, bonus, agent)
