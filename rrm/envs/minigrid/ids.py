"""Makes the class of each of MiniGrid's ids: a family, with that id's sizes as its defaults."""

from copy import copy
from typing import Any

from pydantic import create_model

from rrm.config.errors import OptionError, suggestion
from rrm.envs.minigrid.locked_doors import DoorKey, KeyCorridor, Unlock, UnlockPickup
from rrm.envs.minigrid.memory import Memory
from rrm.envs.minigrid.rooms import FourRooms, MultiRoom
from rrm.envs.minigrid.task import MiniGrid

IDS: dict[str, tuple[type[MiniGrid], dict[str, Any]]] = {
    **{f"DoorKey-{size}x{size}": (DoorKey, {"size": size}) for size in (5, 6, 8, 16)},
    "Unlock": (Unlock, {}),
    "UnlockPickup": (UnlockPickup, {}),
    "FourRooms": (FourRooms, {}),
    "MultiRoom-N2-S4": (MultiRoom, {"rooms": 2, "room_size": 4}),
    "MultiRoom-N4-S5": (MultiRoom, {"rooms": 6, "room_size": 5}),  # 6, as MiniGrid's v0 has
    "MultiRoom-N4-S5-v1": (MultiRoom, {"rooms": 4, "room_size": 5}),
    "MultiRoom-N6": (MultiRoom, {}),
    **{
        f"KeyCorridorS{size}R{rows}": (KeyCorridor, {"room_size": size, "rows": rows})
        for size, rows in ((3, 1), (3, 2), (3, 3), (4, 3), (5, 3), (6, 3))
    },
    **{f"MemoryS{size}": (Memory, {"size": size}) for size in (7, 9, 11, 13)},
    **{f"MemoryS{x}Random": (Memory, {"size": x, "random_length": True}) for x in (13, 17)},
}


def from_id(env_id: str) -> type[MiniGrid]:
    if env_id not in IDS:
        raise OptionError("name", f"rrm has no MiniGrid task '{env_id}'. {suggestion(env_id, IDS)}")
    family, sizes = IDS[env_id]
    fields: dict[str, Any] = {}
    for name, size in sizes.items():
        field = copy(family.Options.model_fields[name])
        field.default = size
        fields[name] = (field.annotation, field)
    options = create_model(family.Options.__name__, __base__=family.Options, **fields)
    return type(family.__name__, (family,), {"Options": options, "__doc__": family.__doc__})
