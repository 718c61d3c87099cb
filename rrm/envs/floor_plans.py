"""The mazes' grids, starts and goals. Grids are indexed [y, x], and cells are (x, y)."""

import numpy as np

# PointMaze
LAYOUTS = {
    "u": """
        #####
        #...#
        ###.#
        #...#
        #####""",
    "medium": """
        ########
        #..##..#
        #..#...#
        ##...###
        #..#...#
        #.#..#.#
        #...#..#
        ########""",
    "large": """
        ############
        #....#.....#
        #.##.#.#.#.#
        #......#...#
        #.####.###.#
        #..#.#.....#
        ##.#.#.#.###
        #..#...#...#
        ############""",
}
START = (1, 1)

# My Way Home
ROOM_CORNERS = [(8, 1), (15, 1), (26, 1), (1, 8), (8, 8), (15, 8), (26, 8), (8, 17)]
# Half-open boxes (x0, x1, y0, y1).
CORRIDORS = [
    *[(13, 15, 3, 5), (20, 26, 3, 5), (6, 8, 10, 12), (13, 15, 10, 12)],
    *[(9, 11, 6, 8), (16, 18, 6, 8), (27, 29, 6, 8), (9, 11, 13, 17)],
    *[(9, 11, 22, 27), (9, 14, 25, 27), (27, 30, 13, 18)],
]
SPAWN_CELLS = np.array(
    [(x + 2, y + 2) for x, y in ROOM_CORNERS]
    + [(13, 3), (23, 3), (13, 10), (10, 6), (17, 6), (28, 6), (10, 15), (10, 23), (12, 26)]
)
HOME = np.array([28.5, 16.5], np.float32)


def path_lengths(walls: np.ndarray, start: tuple[int, int]) -> dict[tuple[int, int], int]:
    """Moves from `start` to each free cell (x, y), by breadth-first search."""
    lengths, queue = {start: 0}, [start]
    for x, y in queue:
        for cell in ((x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)):
            if not walls[cell[1], cell[0]] and cell not in lengths:
                lengths[cell] = lengths[x, y] + 1
                queue.append(cell)
    return lengths


def carve(rooms: int, seed: int, opened: float = 0.15) -> np.ndarray:
    """A square maze of 2 · rooms + 1 cells a side, carved depth first. Then a share of the walls
    that are left between rooms is `opened`, which makes loops."""
    # RandomState's stream is frozen across NumPy versions, so a maze never changes.
    random, walls = np.random.RandomState(seed), np.ones((2 * rooms + 1,) * 2, np.int32)
    walls[1, 1], trail = 0, [(1, 1)]
    while trail:
        x, y = trail[-1]
        near = ((x + 2, y), (x - 2, y), (x, y + 2), (x, y - 2))
        closed = [
            (a, b) for a, b in near if 0 < min(a, b) <= max(a, b) < len(walls) and walls[b, a]
        ]
        if closed:
            a, b = closed[random.randint(len(closed))]
            walls[b, a] = walls[(y + b) // 2, (x + a) // 2] = 0
            trail.append((a, b))
        else:
            trail.pop()
    inner = np.argwhere(walls[1:-1, 1:-1]) + 1
    between = inner[inner.sum(1) % 2 == 1]
    walls[*random.permutation(between)[: round(opened * len(between))].T] = 0
    return walls


def point_maze(layout: str, rooms: int, seed: int, far: float) -> tuple[np.ndarray, np.ndarray]:
    """Its walls, and the cells that can hold the goal."""
    walls = np.array([[cell == "#" for cell in row] for row in LAYOUTS[layout].split()], np.int32)
    if rooms:
        walls = carve(rooms, seed)
    lengths = path_lengths(walls, START)
    least = max(far * max(lengths.values()), 1)
    return walls, np.array([cell for cell, moves in lengths.items() if moves >= least])


def floor_plan(colorless: bool) -> np.ndarray:
    """[28, 32]: 0 where free, and otherwise the number of the wall's colour."""
    grid = np.ones((28, 32), np.int32)
    for room, (x, y) in enumerate(ROOM_CORNERS):
        grid[y - 1 : y + 6, x - 1 : x + 6] = 1 if colorless else room + 2
        grid[y : y + 5, x : x + 5] = 0
    for x0, x1, y0, y1 in CORRIDORS:
        grid[y0:y1, x0:x1] = 0
    return grid


def walks_home() -> np.ndarray:
    """Cells from each of SPAWN_CELLS to the goal."""
    lengths = path_lengths(floor_plan(True), (int(HOME[0]), int(HOME[1])))
    return np.array([lengths[x, y] for x, y in SPAWN_CELLS])
