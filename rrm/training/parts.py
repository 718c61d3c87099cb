"""Builds the task, the bonus and the agent that a run's config names."""

from dataclasses import dataclass, replace
from typing import Any

from rrm.agents.base import Agent, AgentContext
from rrm.bonuses.base import Bonus, BonusContext, NoBonus
from rrm.config import registry
from rrm.config.run import RunConfig, Section
from rrm.core.returns import IntrinsicStream
from rrm.core.types import Tree
from rrm.envs.batch import actions_of
from rrm.envs.repeat import with_repeat
from rrm.envs.task import Task


@dataclass(frozen=True)
class Parts:
    task: Task
    bonus: Bonus
    agent: Agent

    @property
    def knobs(self) -> dict[str, dict[str, float]]:
        """The options that enter the compiled program as arguments."""
        return {"agent": self.agent.options.traced(), "bonus": self.bonus.options.traced()}

    def tuned(self, knobs: Tree) -> "Parts":
        """These parts, with traced values standing in their options."""
        bonus_options = self.bonus.options.model_copy(update=knobs["bonus"])
        bonus = type(self.bonus)(bonus_options, self.bonus.context)
        context = replace(self.agent.context, intrinsic=_stream(bonus))
        agent = type(self.agent)(self.agent.options.model_copy(update=knobs["agent"]), context)
        return Parts(self.task, bonus, agent)


def _load(kind: str, section: Section) -> tuple[Any, Any]:
    """A component's class and its validated options."""
    options = dict(section)
    loaded = registry.find(kind, options.pop("name")).load()
    return loaded.implementation, loaded.parse(options)


def _stream(bonus: Bonus) -> IntrinsicStream | None:
    if isinstance(bonus, NoBonus):
        return None
    return IntrinsicStream(bonus.options.scale, bonus.options.gamma, bonus.options.episodic)


def build_task(env: Section, stack: Section | None = None) -> Task:
    task_class, options = _load("env", env)
    task = with_repeat(task_class(options))
    if stack is None:
        return task
    stack_class, options = _load("stack", stack)
    return stack_class(task, options.size)


def build(config: RunConfig) -> Parts:
    task = build_task(config.env, config.stack)
    actions = actions_of(task)
    agent_class, agent_options = _load("agent", config.agent)
    memory = None
    if config.memory is not None:
        memory_class, memory_options = _load("memory", config.memory)
        memory = memory_class(memory_options)
    bonus_class, bonus_options = _load("bonus", config.bonus)
    bonus_context = BonusContext(
        actions=replace(actions, slots=0),
        rollout=agent_options.rollout,
        num_hidden_states=task.num_hidden_states,
        memory=memory,
        replayed=agent_class.replays,
    )
    bonus = bonus_class(bonus_options, bonus_context)
    reader = config.stack["reader"] if config.stack else None
    agent = agent_class(agent_options, AgentContext(actions, _stream(bonus), reader))
    return Parts(task, bonus, agent)
