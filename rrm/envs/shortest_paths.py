"""Finds the return of an agent that knows a maze, and loses no time turning or starting."""

import itertools
from typing import Any

import numpy as np

FINE = 5  # nodes to a cell's side. The outer ones clear a wall by the bodies' radius.


def distances(walls: np.ndarray, start: Any, ends: np.ndarray, norm: float) -> np.ndarray:
    """Measure from the centre of cell `start` to that of each of `ends`, around the walls."""
    from scipy import sparse  # late: training has no use for it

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


def path_return(ticks: np.ndarray, gamma: float, tick_cost: float = 0) -> float:
    """Return the mean return of paths that reach a reward of 1 after these many ticks."""
    ticks = np.maximum(np.ceil(ticks), 1)
    paid_for = ticks if gamma == 1 else (1 - gamma**ticks) / (1 - gamma)
    return float(np.mean(gamma ** (ticks - 1) - tick_cost * paid_for))
