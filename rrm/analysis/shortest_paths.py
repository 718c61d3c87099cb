"""The return of an agent that knows a maze and its goal, and loses no time turning or starting."""

import itertools
from functools import cache
from typing import Any

import numpy as np
from scipy import sparse

from rrm.config.run import Section
from rrm.envs import floor_plans

FINE = 5  # nodes to a cell's side. The outer ones clear a wall by the bodies' radius.


def distances(walls: np.ndarray, start: Any, ends: np.ndarray, norm: float) -> np.ndarray:
    """From the centre of cell `start` to that of each of `ends`, around the walls."""
    free = walls.repeat(FINE, 0).repeat(FINE, 1) == 0
    nodes, graph = np.arange(free.size).reshape(free.shape), sparse.csr_array((free.size,) * 2)
    for move in itertools.product(range(3), range(-2, 3)):
        there = np.roll(nodes, move, (0, 1))  # the outer wall keeps this from wrapping around
        spanned = itertools.product(*(range(min(x, 0), max(x, 0) + 1) for x in move))
        linked = np.all([np.roll(free, part, (0, 1)) for part in spanned], 0)  # it cuts no corner
        lengths = np.full(linked.sum(), np.linalg.norm(move, norm) / FINE)
        graph = graph.maximum(
            sparse.csr_array((lengths, (nodes[linked], there[linked])), graph.shape)
        )
    centres = nodes[FINE // 2 :: FINE, FINE // 2 :: FINE]
    found = sparse.csgraph.dijkstra(graph, directed=False, indices=centres[start[1], start[0]])
    return found[centres[ends[:, 1], ends[:, 0]]]


@cache
def _point_maze(layout: str, rooms: int, seed: int, far: float) -> np.ndarray:
    walls, goals = floor_plans.point_maze(layout, rooms, seed, far)
    return distances(walls, floor_plans.START, goals, np.inf)  # each axis has its own speed limit


@cache
def _my_way_home(nearest: int) -> np.ndarray:
    starts = floor_plans.SPAWN_CELLS[floor_plans.walks_home() >= nearest]
    return distances(floor_plans.floor_plan(True), floor_plans.HOME.astype(int), starts, 2)


def shortest_path_return(env: Section, discounted: bool) -> float:
    """The mean over starts and goals, or NaN if this is no maze. Release 0.1 had fewer options."""
    if env["name"] == "pointmaze":
        maze = env["layout"], env.get("rooms", 0), env.get("layout_seed", 0), env.get("far", 0.5)
        lengths, speed = _point_maze(*maze), env["max_speed"] * env["dt"]
    elif env["name"] == "my-way-home":
        lengths, speed = _my_way_home(env.get("nearest", 0)), env["move"]
    else:
        return np.nan
    ticks = np.maximum(np.ceil((lengths - env["goal_radius"]) / speed), 1)
    gamma, cost = env["gamma"] if discounted else 1, env.get("tick_cost", 0)
    paid_for = ticks if gamma == 1 else (1 - gamma**ticks) / (1 - gamma)
    return float(np.mean(gamma ** (ticks - 1) - cost * paid_for))
