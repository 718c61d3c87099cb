"""These functions pick the conditions that a figure shows, and name them for a reader."""

from toolz import unique

from rrm.analysis.controls import PLACEBO, PLAIN, is_oracle
from rrm.analysis.results import Condition

BEYOND_THE_PAPER = ("e3b", "noveld", "deir", "ngu", "trail", "roam")
# By agent, the rows of the paper's Figure 4: no bonus, over observations, a GRU, a TRU, and ICM.
PAPER_ROWS = {
    "ppo": ("ppo", "rnd-fc", "rnd-gru", "rnd-tru", "ppo-icm"),
    "sac": ("sac", "cfn-fc", "sac-gru", "sac-tru", "sac-icm"),
}
# Of tasks and of groups.
TITLES = {
    "clock": "Clock",
    "rocksample": "RockSample",
    "pointmaze": "PointMaze",
    "my-way-home": "My Way Home",
    "tmaze": "T-maze",
    "held-out": "Held-out tasks",
    "minigrid": "MiniGrid",
}


def last_rungs(conditions: list[Condition]) -> list[Condition]:
    """Return the last condition of each task and method."""
    return list(
        {(condition.task, condition.method): condition for condition in conditions}.values()
    )


def titled(place: str) -> str:
    task, comma, rung = place.partition(",")
    return TITLES.get(task, task) + comma + rung


def first_rungs(conditions: list[Condition]) -> list[Condition]:
    """Return the first condition of each task and method."""
    return list(unique(conditions, lambda condition: (condition.task, condition.method)))


def as_in_the_paper(method: str) -> str:
    return method.upper() if any(method in rows for rows in PAPER_ROWS.values()) else method


def is_control(condition: Condition) -> bool:
    return is_oracle(condition) or condition.config.bonus["name"] in (PLAIN, PLACEBO)


def of_figure_4(conditions: list[Condition]) -> list[Condition]:
    """Keep the paper's methods and a user's own, or all if there are none of those."""
    left_out = (*BEYOND_THE_PAPER, PLACEBO)
    kept = [x for x in conditions if not is_oracle(x) and x.config.bonus["name"] not in left_out]
    return kept or conditions
