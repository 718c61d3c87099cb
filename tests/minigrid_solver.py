"""Finds actions that win a MiniGrid layout. It uses none of rrm's code."""

import copy

import numpy as np
from minigrid.core.actions import Actions
from minigrid.core.constants import OBJECT_TO_IDX, STATE_TO_IDX

EMPTY, DOOR, KEY, BALL, BOX, GOAL = (
    OBJECT_TO_IDX[name] for name in ("empty", "door", "key", "ball", "box", "goal")
)
STEPS = [(1, 0), (0, 1), (-1, 0), (0, -1)]
TURNS = [[], [Actions.right], [Actions.right] * 2, [Actions.left]]


class Walker:
    def __init__(self, grid, position, heading):
        self.kinds, self.states = grid[..., 0].copy(), grid[..., 2].copy()
        self.cell, self.heading, self.actions = tuple(map(int, position)), int(heading), []

    def find(self, *kinds):
        return [tuple(cell) for cell in np.argwhere(np.isin(self.kinds, kinds)).tolist()]

    def paths(self):
        """Map each cell that it can face to the cells on the way there."""
        passable = (self.kinds == EMPTY) | (self.kinds == DOOR)
        passable = (passable & (self.states != STATE_TO_IDX["locked"])).tolist()
        paths, queue = {self.cell: []}, [self.cell]
        for x, y in queue:
            for dx, dy in STEPS:
                if (cell := (x + dx, y + dy)) not in paths:
                    paths[cell] = [*paths[x, y], cell]
                    if passable[x + dx][y + dy]:
                        queue.append(cell)
        return paths

    def turn_to(self, cell):
        heading = STEPS.index((cell[0] - self.cell[0], cell[1] - self.cell[1]))
        self.actions += TURNS[(heading - self.heading) % 4]
        self.heading = heading

    def act_on(self, target, action):
        for cell in self.paths()[target][:-1]:
            self.turn_to(cell)
            self.actions += [Actions.toggle] * bool(self.states[cell]) + [Actions.forward]
            self.cell, self.states[cell] = cell, 0
        self.turn_to(target)
        self.actions.append(action)


def winning_actions(grid, position, heading):
    """A KeyError or a StopIteration means that there is no way."""
    walker = Walker(grid, position, heading)
    objects = walker.find(KEY, BALL)
    if len(objects) == 3:  # Memory: the first is the cue
        cue = objects[0]
        x, y = next(x for x in objects[1:] if walker.kinds[x] == walker.kinds[cue])
        walker.act_on((x, y + (1 if y <= cue[1] else -1)), Actions.forward)
        return walker.actions
    for key in walker.find(KEY):
        walker.act_on(key, Actions.pickup)
        walker.kinds[key] = EMPTY
        (door,) = map(tuple, np.argwhere(walker.states == STATE_TO_IDX["locked"]).tolist())
        assert grid[door][1] == grid[key][1]
        walker.act_on(door, Actions.toggle)
        walker.states[door] = 0
    for goal in walker.find(GOAL):
        walker.act_on(goal, Actions.forward)
    for prize in walker.find(BALL, BOX):
        walker = next(x for x in _with_key_dropped(walker) if prize in x.paths())
        walker.act_on(prize, Actions.pickup)
    return walker.actions


def _with_key_dropped(walker):
    for cell in walker.paths():
        if cell != walker.cell and walker.kinds[cell] == EMPTY:
            dropped = copy.deepcopy(walker)
            dropped.act_on(cell, Actions.drop)
            dropped.kinds[cell] = KEY
            yield dropped
