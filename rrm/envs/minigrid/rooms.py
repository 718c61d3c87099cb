"""The families in which the agent walks through rooms to a goal."""

from typing import Annotated, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from pydantic import Field

from rrm.core.types import Array
from rrm.envs.minigrid import tiles
from rrm.envs.minigrid.layout import away_from, cells, free_cell, outline, rectangle, walled
from rrm.envs.minigrid.task import MiniGrid, MiniGridOptions, MiniGridState

SIDE, LEAST_ROOM = 25, 4  # of MultiRoom's grid, and of its rooms
TRIES = 8  # to fit each room, before all are drawn again
WEST = 2


class FourRoomsOptions(MiniGridOptions):
    room_size: Annotated[int, Field(ge=4, le=32)] = 10
    """Side of each room, walls included."""


class FourRooms(MiniGrid):
    """The agent and the goal are anywhere in four rooms, which gaps join in a ring."""

    Options = FourRoomsOptions

    @property
    def shape(self) -> tuple[int, int]:
        return 2 * self.options.room_size - 1, 2 * self.options.room_size - 1

    @property
    def usual_steps(self) -> int:
        return 10 * self.options.room_size

    def begin(self, key: Array) -> MiniGridState:
        pitch, (x, y) = self.options.room_size - 1, cells(self.shape)
        gap_key, agent_key, heading_key, goal_key = jax.random.split(key, 4)
        rows, columns = jax.random.randint(gap_key, (2, 2), 1, pitch) + np.array([0, pitch])
        grid = walled((x % pitch == 0) | (y % pitch == 0))
        grid = grid.at[pitch, rows].set(tiles.NOTHING).at[columns, pitch].set(tiles.NOTHING)
        position = free_cell(agent_key, grid)
        goal = free_cell(goal_key, grid, away_from(self.shape, position))
        heading = jax.random.randint(heading_key, (), 0, 4)
        return MiniGridState.first(grid.at[*goal].set(tiles.GREEN_GOAL), position, heading)


class MultiRoomOptions(MiniGridOptions):
    rooms: Annotated[int, Field(ge=2, le=12)] = 6
    """Rooms in the chain."""
    room_size: Annotated[int, Field(ge=LEAST_ROOM, le=10)] = 10
    """The most that a room's side can be, walls included."""


class Room(NamedTuple):
    corner: Array  # x, y
    size: Array
    door: Array  # by which it is entered
    door_wall: Array  # as a heading


def _fits(room: Room) -> Array:
    """MiniGrid leaves the grid's last row empty, but not its last column."""
    return jnp.all((room.corner >= 0) & (room.corner + room.size <= np.array([SIDE, SIDE - 1])), -1)


def _below(fraction: Array, count: Array | int) -> Array:
    return jnp.int32(fraction * count)


class MultiRoom(MiniGrid):
    """Closed doors join a chain of rooms. The agent is in the first, and the goal in the last."""

    Options = MultiRoomOptions

    @property
    def shape(self) -> tuple[int, int]:
        return SIDE, SIDE

    @property
    def usual_steps(self) -> int:
        return 20 * self.options.rooms

    def _size(self, fractions: Array) -> Array:
        return LEAST_ROOM + _below(fractions, self.options.room_size - LEAST_ROOM + 1)

    def _next_to(self, room: Room, fractions: Array) -> Room:
        """Return a room behind one of this one's other walls, from 5 uniform numbers."""
        wall = (room.door_wall + 1 + _below(fractions[0], 3)) % 4
        outwards, size = jnp.asarray(tiles.HEADINGS)[wall], self._size(fractions[1:3])
        along = 1 + _below(fractions[3], room.size - 2)
        door = room.corner + jnp.where(outwards == 0, along, (outwards > 0) * (room.size - 1))
        along = 1 + _below(fractions[4], size - 2)
        corner = door - jnp.where(outwards == 0, along, (outwards < 0) * (size - 1))
        return Room(corner, size, door, (wall + 2) % 4)

    def _attempt(self, key: Array) -> tuple[Room, Array]:
        """Return a chain of rooms, and whether all of them fit."""
        count = self.options.rooms
        fractions = jax.random.uniform(key, (count, TRIES, 5))
        corner = _below(fractions[0, 0, :2], SIDE - 2)
        first = Room(corner, self._size(fractions[0, 0, 2:4]), corner, jnp.int32(WEST))

        def add(number: Array, so_far: tuple[Room, Array]) -> tuple[Room, Array]:
            chain, sound = so_far
            last = jax.tree.map(lambda x: x[number - 1], chain)
            tried = jax.vmap(self._next_to, (None, 0))(last, fractions[number])
            corner, size = tried.corner[:, None], tried.size[:, None]
            apart = (corner + size < chain.corner) | (chain.corner + chain.size <= corner)
            fits = _fits(tried) & jnp.all(apart.any(-1) | (np.arange(count) >= number - 1), 1)
            chain = jax.tree.map(lambda x, new: x.at[number].set(new[fits.argmax()]), chain, tried)
            return chain, sound & fits.any()

        chain = jax.tree.map(lambda x: jnp.stack([x] * count), first)
        return jax.lax.fori_loop(1, count, add, (chain, _fits(first)))

    def _chain(self, key: Array) -> Room:
        def again(now: tuple[Room, Array, Array]) -> tuple[Room, Array, Array]:
            return *self._attempt(jax.random.fold_in(key, now[2])), now[2] + 1

        nothing = jax.tree.map(jnp.zeros_like, jax.eval_shape(self._attempt, key))
        return jax.lax.while_loop(lambda now: ~now[1], again, (*nothing, jnp.int32(0)))[0]

    def begin(self, key: Array) -> MiniGridState:
        chain_key, colour_key, agent_key, heading_key, goal_key = jax.random.split(key, 5)
        chain, colours = self._chain(chain_key), len(tiles.COLOURS)
        grid = walled(jax.vmap(outline, (None, 0, 0))(self.shape, chain.corner, chain.size).any(0))
        # The first door has any colour, and each of the others any but that of the one before it.
        least = np.arange(self.options.rooms - 1) > 0
        changes = jax.random.randint(colour_key, least.shape, least.astype(int), colours)
        doors = tiles.tile(tiles.DOOR, changes.cumsum() % colours, tiles.CLOSED)
        grid = grid.at[*chain.door[1:].T].set(doors)

        position = free_cell(agent_key, grid, rectangle(self.shape, chain.corner[0], chain.size[0]))
        goal = free_cell(goal_key, grid, rectangle(self.shape, chain.corner[-1], chain.size[-1]))
        heading = jax.random.randint(heading_key, (), 0, 4)
        return MiniGridState.first(grid.at[*goal].set(tiles.GREEN_GOAL), position, heading)
