"""MiniGrid's tasks, from the xminigrid package (Nikulin et al., 2024)."""

from typing import Any, ClassVar

import jax
import jax.numpy as jnp
from flax import struct
from gymnax import EnvParams
from gymnax.environments import spaces

from rrm.config.errors import OptionError, suggestion
from rrm.core.types import Array, Tree
from rrm.envs.foreign_options import options_class
from rrm.envs.task import Task
from rrm.envs.xminigrid_sizes import LEAST_SIDE, steps_that_suffice, unmet_need

try:
    import xminigrid
    from xminigrid.core.constants import NUM_ACTIONS, Tiles
    from xminigrid.envs.minigrid.blockedunlockpickup import BlockedUnlockPickUp
except ModuleNotFoundError as error:
    raise OptionError("name", f"needs {error.name}. Install rrm's minigrid extra.") from None

SIZES = ("height", "width", "view_size")
BITS = 4  # enough for a tile's kind, and for its colour
HELD = 3  # nothing, a key, or something else


class MiniGridState(struct.PyTreeNode):
    timestep: Any
    time: Array


class MiniGrid(Task):
    """The agent sees each tile in front of it as the bits of its kind and of its colour."""

    env: ClassVar[Any]
    registered: ClassVar[Any]  # the package's parameters for this id

    def __init__(self, options: Any) -> None:
        super().__init__(options)
        self.params = self.registered.replace(**options.model_dump(include={*SIZES, "max_steps"}))
        self.num_hidden_states = options.height * options.width * HELD * 2

    @classmethod
    def check_soundness(cls, options: Any) -> None:
        if need := unmet_need(type(cls.env), options.height, options.width):
            size = f"{options.height} × {options.width}"
            raise OptionError("", f"{cls.__name__} can't be {size}. It needs {need}.")

    def _layout(self, key: Array) -> Any:
        return self.env.reset(self.params, key)

    def begin(self, key: Array) -> MiniGridState:
        timestep = self._layout(key)
        # Steps draw nothing, so the key needn't be kept.
        return MiniGridState(timestep.replace(state=timestep.state.replace(key=None)), jnp.int32(0))

    def advance(self, key: Array, state: MiniGridState, action: Tree) -> tuple[Any, Array, Array]:
        timestep = self.env.step(self.params, state.timestep, action)
        return MiniGridState(timestep, state.time + 1), timestep.reward, timestep.discount == 0

    def view(self, state: MiniGridState) -> Array:
        tiles = state.timestep.observation
        bits = (tiles[..., None] >> jnp.arange(BITS, dtype=jnp.uint8)) & 1
        return bits.reshape(*tiles.shape[:2], -1).astype(jnp.float32)

    def hidden_state(self, state: MiniGridState) -> Array:
        """The agent's cell, what it holds, and whether a door is still locked."""
        world = state.timestep.state
        (row, column), pocket = world.agent.position, world.agent.pocket[0]
        held = jnp.int32(pocket != Tiles.EMPTY) + (pocket == Tiles.KEY)
        locked = jnp.any(world.grid[..., 0] == Tiles.DOOR_LOCKED)
        return jnp.int32(((row * self.options.width + column) * HELD + held) * 2 + locked)

    def action_space(self, params: EnvParams) -> spaces.Discrete:
        return spaces.Discrete(NUM_ACTIONS)

    def observation_space(self, params: EnvParams) -> spaces.Box:
        side = self.options.view_size
        return spaces.Box(0, 1, (side, side, 2 * BITS), jnp.float32)


class BlockedMiniGrid(MiniGrid):
    """The generator may put what blocks the door on top of the key. Such a layout is redrawn."""

    def _layout(self, key: Array) -> Any:
        draw = super()._layout
        return jax.lax.while_loop(
            lambda drawn: ~jnp.any(drawn.state.grid[..., 0] == Tiles.KEY),
            lambda drawn: draw(drawn.state.key),
            draw(key),
        )


def from_registry(env_id: str) -> type[MiniGrid]:
    known = [x for x in xminigrid.registered_environments() if x.startswith("MiniGrid")]
    if env_id not in known:
        problem = f"xminigrid has no MiniGrid task '{env_id}'. {suggestion(env_id, known)}"
        raise OptionError("name", problem)
    env, params = xminigrid.make(env_id)
    usual_limit = env.default_params(height=params.height, width=params.width).max_steps

    def defaults(options: dict[str, Any]) -> dict[str, Any]:
        sizes = {name: options.get(name, getattr(params, name)) for name in SIZES}
        if min(sizes["height"], sizes["width"]) < LEAST_SIDE:
            raise ValueError(f"height and width start at {LEAST_SIDE}")
        if sizes["view_size"] % 2 == 0 or sizes["view_size"] < 3:
            raise ValueError("view_size is odd, and starts at 3")
        if params.max_steps != usual_limit:  # the id was registered with a limit of its own
            return sizes | {"max_steps": params.max_steps}
        enough = steps_that_suffice(type(env), sizes["height"], sizes["width"])
        return sizes | {"max_steps": max(env.default_params(**sizes).max_steps, enough)}

    members = {"env": env, "registered": params, "Options": options_class(defaults)}
    base = BlockedMiniGrid if isinstance(env, BlockedUnlockPickUp) else MiniGrid
    return type(type(env).__name__, (base,), members)
