"""Every layout of a size that rrm accepts can be solved in time, as a search of its own finds."""

from collections import deque

import jax
import numpy as np
import pytest
import xminigrid
from xminigrid.core.constants import Tiles

import rrm
from rrm.config.errors import UserError
from rrm.training.parts import build_task
from tests.builders import computed

AHEAD = [(-1, 0), (0, 1), (1, 0), (0, -1)]
THINGS = [Tiles.KEY, Tiles.BALL, Tiles.SQUARE, Tiles.PYRAMID, Tiles.HEX, Tiles.STAR]


def fewest_steps(kinds, start, facing):
    """Search for a goal tile, else for what lies past the door, else for the door itself."""
    things = {(r, c): kinds[r, c] for r, c in np.argwhere(np.isin(kinds, THINGS)).tolist()}
    prizes = {at for at in things if at[1] > kinds.shape[1] // 2 and things[at] != Tiles.KEY}
    has_goal = (kinds == Tiles.GOAL).any()
    first = (tuple(start.tolist()), int(facing), None, frozenset(things.items()), frozenset())
    steps, queue = {first: 0}, deque([first])
    while queue:
        at, facing, held, lying, opened = now = queue.popleft()
        ahead = at[0] + AHEAD[facing][0], at[1] + AHEAD[facing][1]
        kind, thing = kinds[ahead], dict(lying).get(ahead)
        unlocks = kind == Tiles.DOOR_LOCKED and held == Tiles.KEY
        takes = thing and not held
        if kind == Tiles.GOAL or (
            not has_goal and (takes and ahead in prizes if prizes else unlocks)
        ):
            return steps[now] + 1
        moves = [(at, (facing + turn) % 4, held, lying, opened) for turn in (1, 3)]
        free = kind in (Tiles.FLOOR, *THINGS) and not thing
        if free or ahead in opened:
            moves.append((ahead, facing, held, lying, opened))
        if takes:
            moves.append((at, facing, thing, lying - {(ahead, thing)}, opened))
        if free and held and prizes:
            moves.append((at, facing, None, lying | {(ahead, held)}, opened))
        if unlocks or kind == Tiles.DOOR_CLOSED:
            moves.append((at, facing, held, lying, opened | {ahead}))
        for move in moves:
            if move not in steps:
                steps[move] = steps[now] + 1
                queue.append(move)
    return np.inf


def longest_solution(task, layouts=24):
    keys = jax.random.split(jax.random.key(0), layouts)
    world = computed(jax.vmap(task.begin), keys).timestep.state
    grids = np.asarray(world.grid[..., 0])
    if (grids[:, [0, -1]] != Tiles.WALL).any() or (grids[:, :, [0, -1]] != Tiles.WALL).any():
        return np.inf
    return max(map(fewest_steps, grids, world.agent.position, world.agent.direction))


@pytest.mark.parametrize(
    ("name", "height", "width"),
    [
        ("BlockedUnlockPickUp", 5, 6),  # the package loses the key in one of six
        ("DoorKey-8x8", 6, 6),
        ("FourRooms", 5, 5),
        ("LockedRoom", 7, 9),
        ("Unlock", 5, 251),  # the package allows 200 steps
        ("UnlockPickUp", 5, 5),
    ],
)
def test_an_accepted_size_can_be_solved_in_time(name, height, width):
    task, params = rrm.envs.make(f"xminigrid:MiniGrid-{name}", height=height, width=width)
    assert longest_solution(task) <= params.max_steps_in_episode


@pytest.mark.parametrize(
    ("name", "height", "width"),
    [("DoorKey-8x8", 8, 16), ("FourRooms", 8, 8), ("BlockedUnlockPickUp", 5, 5)],
)
def test_a_stored_task_of_an_unsound_size_still_opens(name, height, width):
    task = build_task({"name": f"xminigrid:MiniGrid-{name}", "height": height, "width": width})
    assert longest_solution(task) == np.inf


@pytest.mark.parametrize(
    ("name", "height", "width"),
    [
        ("BlockedUnlockPickUp", 6, 5),
        ("DoorKey-8x8", 8, 16),
        ("FourRooms", 19, 25),
        ("FourRooms", 20, 20),
        ("LockedRoom", 18, 19),
        ("LockedRoom", 8, 19),
        ("LockedRoom", 19, 20),
        ("LockedRoom", 19, 7),
        ("MemoryS8", 9, 8),
        ("MemoryS8", 7, 6),
        ("Playground", 19, 25),
        ("Playground", 18, 18),
        ("Playground", 7, 7),
        ("Unlock", 300, 11),
    ],
)
def test_an_unsound_size_is_refused(name, height, width):
    with pytest.raises(UserError, match=f"can't be {height} × {width}. It needs"):
        rrm.envs.make(f"xminigrid:MiniGrid-{name}", height=height, width=width)


def test_it_is_refused_before_training(study):
    task = ["--env", "xminigrid:MiniGrid-DoorKey-8x8", "--set", "env.width=16"]
    said = study.rrm("train", "--method", "ppo", *task, status=2)
    assert "--set env.width: DoorKey can't be 8 × 16. It needs height and width equal" in said
    assert study.runs() == []


def test_every_registered_size_is_accepted_with_its_own_time_limit():
    for name in xminigrid.registered_environments():
        if name.startswith("MiniGrid"):
            limit = rrm.envs.make(f"xminigrid:{name}")[1].max_steps_in_episode
            assert limit == xminigrid.make(name)[1].max_steps


def test_a_registered_time_limit_is_kept(monkeypatch):
    monkeypatch.setattr(xminigrid.registration, "_REGISTRY", {})
    xminigrid.register("MiniGrid-Brief", "xminigrid.envs.minigrid.empty:Empty", max_steps=33)
    assert rrm.envs.make("xminigrid:MiniGrid-Brief")[1].max_steps_in_episode == 33
