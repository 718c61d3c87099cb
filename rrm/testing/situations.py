"""Chooses the actions and the observations on which a bonus or an agent is checked."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from rrm.agents.base import Agent
from rrm.bonuses.base import Bonus
from rrm.config.errors import say
from rrm.core.actions import Actions
from rrm.testing.assertions import CheckError

Unit = TypeVar("Unit", Agent, Bonus)
Shape = tuple[int, ...]
VECTOR, IMAGE, LARGE_IMAGE = (5,), (5, 6, 3), (64, 64, 3)  # convolutions may need the last
ACTION_SIZES = (3, 2, 1, *range(4, 33))
_SITUATIONS: list[tuple[bool, Shape]] = [  # whether the actions are discrete, and what is seen
    (True, VECTOR),
    (False, IMAGE),
    (False, VECTOR),
    (True, IMAGE),
    (True, LARGE_IMAGE),
    (False, LARGE_IMAGE),
]
_HOW_TO_DECLINE = "It may decline such actions in `objection`, or raise in `init` for observations"


def _first_willing(candidates: Callable[[Actions], Iterable[Unit]], discrete: bool) -> Unit | None:
    units = (unit for size in ACTION_SIZES for unit in candidates(Actions(size, discrete)))
    return next((unit for unit in units if not unit.objection()), None)


def check_where_it_works(
    name: str,
    candidates: Callable[[Actions], Iterable[Unit]],
    check: Callable[[Unit, Shape], None],
    once: bool = False,
) -> list[str]:
    """Check a component with each kind of actions and of observations that it takes, or `once`.

    It declines a situation by objecting, or by raising an error. A run's own program is traced
    too, so what it declines still stops a run that needs it. The kinds that passed are returned.
    """
    passed: set[str] = set()
    errors: list[Exception] = []
    for discrete, seen in _SITUATIONS:
        actions = "discrete actions" if discrete else "continuous actions"
        observations = "vectors" if seen == VECTOR else "images"
        if {actions, observations} <= passed or (once and passed):
            continue
        try:
            if (unit := _first_willing(candidates, discrete)) is not None:
                check(unit, seen)
                passed |= {actions, observations}
        except CheckError as error:
            cure = f". {_HOW_TO_DECLINE}" if passed else ""
            raise CheckError(f"{error}, with {actions} on {observations}{cure}") from None
        except Exception as error:
            errors.append(error)
    if errors and not passed:
        raise errors[0]
    if not passed:
        say(f"{name} is not checked, since it objects to every task that the check has.")
    return sorted(passed, key=lambda kind: (not kind.endswith("actions"), kind))
