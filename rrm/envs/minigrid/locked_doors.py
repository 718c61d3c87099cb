"""The families in which a key opens a locked door."""

from typing import Annotated

import jax
import jax.numpy as jnp
import numpy as np
from pydantic import Field

from rrm.core.types import Array
from rrm.envs.minigrid import tiles
from rrm.envs.minigrid.layout import (
    away_from,
    cells,
    free_cell,
    free_pose,
    outline,
    rectangle,
    walled,
)
from rrm.envs.minigrid.task import MiniGrid, MiniGridOptions, MiniGridState
from rrm.envs.minigrid.tiles import tile


class DoorKeyOptions(MiniGridOptions):
    size: Annotated[int, Field(ge=5, le=64)] = 8
    """Side of the grid, walls included."""


class DoorKey(MiniGrid):
    """The goal lies behind a locked door."""

    Options = DoorKeyOptions

    @property
    def usual_steps(self) -> int:
        return 10 * self.options.size**2

    def begin(self, key: Array) -> MiniGridState:
        size, (x, _) = self.options.size, cells(self.shape)
        door_key, agent_key, key_key = jax.random.split(key, 3)
        lows, highs = np.array([2, 1, 0]), np.array([size - 2, size - 2, 4])
        split, door, heading = jax.random.randint(door_key, (3,), lows, highs)
        grid = walled(outline(self.shape, (0, 0), self.shape) | (x == split))
        grid = grid.at[-2, -2].set(tiles.GREEN_GOAL)
        grid = grid.at[split, door].set(tile(tiles.DOOR, tiles.YELLOW, tiles.LOCKED))
        position = free_cell(agent_key, grid, x < split)
        place = free_cell(key_key, grid, (x < split) & away_from(self.shape, position))
        grid = grid.at[*place].set(tile(tiles.KEY, tiles.YELLOW))
        return MiniGridState.first(grid, position, heading)


class UnlockOptions(MiniGridOptions):
    room_size: Annotated[int, Field(ge=4, le=32)] = 6
    """Side of each of the two rooms, walls included."""


class Unlock(MiniGrid):
    """Opening the door wins."""

    Options = UnlockOptions

    @property
    def shape(self) -> tuple[int, int]:
        return 2 * self.options.room_size - 1, self.options.room_size

    @property
    def usual_steps(self) -> int:
        return 8 * self.options.room_size**2

    def begin(self, key: Array) -> MiniGridState:
        split, (x, _) = self.options.room_size - 1, cells(self.shape)
        door_key, key_key, agent_key = jax.random.split(key, 3)
        lows, highs = np.array([1, 0]), np.array([split, len(tiles.COLOURS)])
        door, colour = jax.random.randint(door_key, (2,), lows, highs)
        grid = walled(outline(self.shape, (0, 0), self.shape) | (x == split))
        grid = grid.at[split, door].set(tile(tiles.DOOR, colour, tiles.LOCKED))
        grid = grid.at[*free_cell(key_key, grid, x < split)].set(tile(tiles.KEY, colour))
        return MiniGridState.first(grid, *free_pose(agent_key, grid, x < split))

    def ending(self, state: MiniGridState) -> tuple[Array, Array]:
        opened = jnp.all(state.grid[..., 2] == tiles.OPEN)
        return opened, opened


class UnlockPickup(Unlock):
    """Picking up the box in the second room wins. Toggling it destroys it."""

    def begin(self, key: Array) -> MiniGridState:
        size, (x, _) = self.options.room_size, cells(self.shape)
        rooms_key, place_key, colour_key = jax.random.split(key, 3)
        state = super().begin(rooms_key)
        # MiniGrid keeps objects away from the agent, whom it first puts in this room's middle.
        allowed = (x >= size) & away_from(self.shape, (size - 1 + size // 2, size // 2), 2)
        box = tile(tiles.BOX, jax.random.randint(colour_key, (), 0, len(tiles.COLOURS)))
        place = free_cell(place_key, state.grid, allowed)
        return state.replace(grid=state.grid.at[*place].set(box))

    def ending(self, state: MiniGridState) -> tuple[Array, Array]:
        has_box = state.carried[0] == tiles.BOX
        return has_box, has_box


class KeyCorridorOptions(MiniGridOptions):
    room_size: Annotated[int, Field(ge=3, le=16)] = 6
    """Side of each room, walls included."""
    rows: Annotated[int, Field(ge=1, le=8)] = 3
    """Rooms on each side of the corridor."""


def _doors_that_connect(to_corridor: Array, between: Array) -> tuple[Array, Array]:
    """Say which walls get a door, if each gets one at its time until all rooms are connected.

    The times are [side, row] for walls to the corridor, and [side, row − 1] for those between rows.
    """
    reached = to_corridor
    for _ in range(between.shape[1]):
        reached = reached.at[:, 1:].min(jnp.maximum(between, reached[:, :-1]))
        reached = reached.at[:, :-1].min(jnp.maximum(between, reached[:, 1:]))
    return to_corridor <= reached.max(), between <= reached.max()


class KeyCorridor(MiniGrid):
    """The key lies in a room left of a corridor. Picking up the ball in the locked room wins."""

    Options = KeyCorridorOptions

    @property
    def shape(self) -> tuple[int, int]:
        pitch = self.options.room_size - 1
        return 3 * pitch + 1, self.options.rows * pitch + 1

    @property
    def usual_steps(self) -> int:
        return 30 * self.options.room_size**2

    def _room(self, column: int, row: Array | int) -> Array:
        size = self.options.room_size
        return rectangle(self.shape, (column * (size - 1), row * (size - 1)), (size, size))

    def _wall_spots(self, key: Array) -> tuple[Array, Array]:
        """Draw x and y [side, wall] of a door in each wall: to the corridor, then between rows."""
        rows, pitch = self.options.rows, self.options.room_size - 1
        along = jax.random.randint(key, (2, 2 * rows - 1), 1, pitch)
        side, tops = np.arange(2)[:, None], np.arange(rows) * pitch
        x = [np.tile((side + 1) * pitch, rows), 2 * side * pitch + along[:, rows:]]
        y = [tops + along[:, :rows], np.tile(tops[1:], (2, 1))]
        return jnp.concatenate(x, 1), jnp.concatenate(y, 1)

    def _unlocked_doors(self, key: Array, locked_row: Array) -> Array:
        """Draw which walls, [side, wall], get a plain door. None leads to the locked room."""
        rows = self.options.rows
        times = jax.random.uniform(key, (2, 2 * rows - 1))
        locked = (np.arange(2)[:, None] == 1) & (np.arange(rows) == locked_row)
        to_corridor, between = _doors_that_connect(
            jnp.where(locked, 0.0, times[:, :rows]),
            jnp.where(locked[:, 1:] | locked[:, :-1], jnp.inf, times[:, rows:]),
        )
        return jnp.concatenate([to_corridor & ~locked, between], 1)

    def begin(self, key: Array) -> MiniGridState:
        rows, pitch, (x, y) = self.options.rows, self.options.room_size - 1, cells(self.shape)
        keys = iter(jax.random.split(key, 7))
        corridor = (x > pitch) & (x < 2 * pitch) & (y > 0) & (y < rows * pitch)
        grid = walled(((x % pitch == 0) | (y % pitch == 0)) & ~corridor)

        door_x, door_y = self._wall_spots(next(keys))
        locked_row, key_row = jax.random.randint(next(keys), (2,), 0, rows)
        colours = jax.random.randint(next(keys), (2, 2 * rows), 0, len(tiles.COLOURS))
        key_colour, ball_colour = colours[:, -1]
        locked = tile(tiles.DOOR, key_colour, tiles.LOCKED)
        grid = grid.at[door_x[1, locked_row], door_y[1, locked_row]].set(locked)
        place = free_cell(next(keys), grid, self._room(2, locked_row))
        grid = grid.at[*place].set(tile(tiles.BALL, ball_colour))
        place = free_cell(next(keys), grid, self._room(0, key_row))
        grid = grid.at[*place].set(tile(tiles.KEY, key_colour))
        position, heading = free_pose(next(keys), grid, self._room(1, rows // 2))

        has_door = self._unlocked_doors(next(keys), locked_row)[..., None]
        doors = tile(tiles.DOOR, colours[:, :-1], tiles.CLOSED)
        grid = grid.at[door_x, door_y].set(jnp.where(has_door, doors, grid[door_x, door_y]))
        return MiniGridState.first(grid, position, heading)

    def ending(self, state: MiniGridState) -> tuple[Array, Array]:
        has_ball = state.carried[0] == tiles.BALL
        return has_ball, has_ball
