"""The family in which the agent must recall an object at the far end of a hallway."""

from typing import Annotated

import jax
import jax.numpy as jnp
from pydantic import Field, field_validator

from rrm.core.types import Array
from rrm.envs.minigrid import tiles
from rrm.envs.minigrid.layout import cells, outline, walled
from rrm.envs.minigrid.task import MiniGrid, MiniGridOptions, MiniGridState

ROOM_END = 4  # x of the first room's eastern wall


class MemoryOptions(MiniGridOptions):
    size: Annotated[int, Field(ge=7, le=63)] = 13
    """Side of the grid, walls included. It is odd."""
    random_length: bool = False
    """Draw each episode's hallway from all the lengths that fit."""

    @field_validator("size")
    @classmethod
    def _has_a_middle(cls, size: int) -> int:
        if size % 2 == 0:
            raise ValueError("should be odd")
        return size


class Memory(MiniGrid):
    """Stepping up to the object that matches the first room's wins, and up to the other loses."""

    Options = MemoryOptions
    can_carry = False

    @property
    def usual_steps(self) -> int:
        return 5 * self.options.size**2

    def begin(self, key: Array) -> MiniGridState:
        size, middle, (x, y) = self.options.size, self.options.size // 2, cells(self.shape)
        end_key, agent_key, object_key = jax.random.split(key, 3)
        nearest = ROOM_END if self.options.random_length else size - 3
        end, off = jax.random.randint(end_key, (), nearest, size - 2), abs(y - middle)
        room = (x <= ROOM_END) & (off == 2)
        hallway = (x >= ROOM_END) & (x <= end) & (off == 1)
        junction = ((x == end) & (off > 0)) | (x == end + 2)
        grid = walled(outline(self.shape, (0, 0), self.shape) | room | hallway | junction)

        cue, upper = jax.random.randint(object_key, (2,), tiles.KEY, tiles.BALL + 1)
        lower = tiles.KEY + tiles.BALL - upper
        grid = grid.at[1, middle - 1].set(tiles.tile(cue, tiles.GREEN))
        grid = grid.at[end + 1, middle - 2].set(tiles.tile(upper, tiles.GREEN))
        grid = grid.at[end + 1, middle + 2].set(tiles.tile(lower, tiles.GREEN))
        start = jax.random.randint(agent_key, (), 1, end + 1)
        return MiniGridState.first(grid, jnp.array([start, middle]), 0)

    def ending(self, state: MiniGridState) -> tuple[Array, Array]:
        (x, y), middle = state.position, self.options.size // 2
        beyond = state.grid[x, 2 * y - middle, 0]  # the next tile away from the middle row
        chosen = (beyond == tiles.KEY) | (beyond == tiles.BALL)
        return chosen, beyond == state.grid[1, middle - 1, 0]
