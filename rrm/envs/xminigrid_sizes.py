"""Says which sizes xminigrid's generators lay out soundly. They accept any, and check none."""

from collections.abc import Callable

LEAST_SIDE = 5
# By generator: what it needs of (height, width), and why.
_NEEDS: dict[str, tuple[Callable[[int, int], bool], str]] = {
    "BlockedUnlockPickUp": (
        lambda height, width: width >= 6,
        "a width from 6, or there is no room to move what blocks the door",
    ),
    "DoorKey": (
        lambda height, width: height == width,
        "height and width equal, since it draws the door's row from the width",
    ),
    "FourRooms": (
        lambda height, width: height == width and height % 2 == 1,
        "height and width equal and odd, or doors fall in the outer wall",
    ),
    "LockedRoom": (
        lambda height, width: (
            height % 3 != 0 and height not in (5, 8) and width % 2 == 1 and width >= 9
        ),
        "an odd width from 9, and a height of 7, or from 10 and no multiple of 3, "
        "or doors, keys and goals fall in walls",
    ),
    "Memory": (
        lambda height, width: height == 7 and width >= 7,
        "height 7 and a width from 7, since its rooms have fixed places",
    ),
    "Playground": (
        lambda height, width: height == width and height % 3 != 0 and height >= 8,
        "height and width equal, from 8 and no multiple of 3, or doors and objects fall in walls",
    ),
    "Unlock": (
        lambda height, width: max(height, width) <= 255,
        "height and width up to 255, since it keeps the door's place in bytes",
    ),
}


def unmet_need(generator: type, height: int, width: int) -> str | None:
    for ancestor in generator.__mro__:
        if ancestor.__name__ in _NEEDS:
            holds, need = _NEEDS[ancestor.__name__]
            if not holds(height, width):
                return need
    return None


def steps_that_suffice(generator: type, height: int, width: int) -> int:
    """Bound the walk that solves a layout. The package's time limits ignore a side, or both."""
    if generator.__name__ == "FourRooms":
        return height + width + 10
    return 4 * height + 2 * width + 20  # across half the grid four times, and the turns
