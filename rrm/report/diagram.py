"""This figure draws the idea of each work."""

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Ellipse, Polygon, Rectangle

from rrm.report import plots

CUE, WALL, FLOOR = plots.ORANGE, "#5A5A5A", "#E4E4E4"
MAZE = ["###########", "#.....#...#", "#.###.#.#.#", "#.#.....#.#", "#.#.#####.#", "#...#.....#"]
# Two walks from one start, which end in corridors that look alike.
WALKS = {
    "A": (plots.BLUE, [(1, 5), (1, 1), (3, 1)]),
    "B": (plots.RED, [(1, 5), (3, 5), (3, 3), (6, 3)]),
}


def _label(ax: Axes, x: float, y: float, text: str, colour: str = plots.BLACK) -> None:
    ax.text(x, y, text, ha="center", va="center", color=colour, size=9.5)


def _walls(ax: Axes, rows: list[str]) -> None:
    for y, row in enumerate(rows):
        for x, cell in enumerate(row):
            if cell != " ":
                colour = WALL if cell == "#" else FLOOR
                ax.add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, color=colour, lw=0.3))


def _walk(ax: Axes, points: np.ndarray, name: str, colour: str) -> None:
    ax.plot(*points.T, color=colour, lw=2)
    x, y = points[-1]
    ax.plot(x, y, "o", color=colour, markersize=13)
    _label(ax, x, y, name, "white")


def _maze(ax: Axes) -> None:
    _walls(ax, [*MAZE, MAZE[0]])
    for name, (colour, corners) in WALKS.items():
        _walk(ax, np.array(corners), name, colour)
    ax.plot(1, 5, "s", color=plots.BLACK, markersize=7)
    ax.plot(5, 5, "*", color=plots.GREEN, markersize=14)
    _label(ax, 1, 6, "start", "white")
    _label(ax, 5, 6, "goal", "white")


def _views(ax: Axes) -> None:
    for left, (name, (colour, _)) in zip((0.3, 5.5), WALKS.items(), strict=True):
        ax.add_patch(Rectangle((left, 1), 4.2, 3.6, fc=FLOOR, ec=colour, lw=3))
        for edge, inner in ((left, left + 1.5), (left + 4.2, left + 2.7)):
            corners = [(edge, 1), (inner, 2.2), (inner, 3.4), (edge, 4.6)]
            ax.add_patch(Polygon(corners, color=WALL, lw=0))
        ax.add_patch(Rectangle((left + 1.5, 2.2), 1.2, 1.2, color=plots.GREY, lw=0))
        _label(ax, left + 2.1, 5.3, f"the view at {name}", colour)


def _memory(ax: Axes) -> None:
    ax.add_patch(Circle((5, 3), 3.2, fc="#EAF3F9", ec=plots.GREY))
    ax.add_patch(Ellipse((5, 3), 6.4, 1.8, fill=False, ec=plots.GREY, lw=0.5, ls="--"))
    along = np.linspace(0, 1, 30)
    ends = {"A": (-1.0, -4.2, -1.0), "B": (2.3, -3.2, 0.7)}  # across, down, and how far it bows
    for name, (across, down, bow) in ends.items():
        points = np.column_stack([across * along + bow * np.sin(np.pi * along), down * along])
        _walk(ax, points + np.array([4.8, 5.4]), name, WALKS[name][0])
    ax.plot(4.8, 5.4, "s", color=plots.BLACK, markersize=7)


def _t_maze(ax: Axes) -> None:
    _walls(ax, ["        ###", "#########.#", "#.........#", "#########.#", "        ###"])
    ax.add_patch(Rectangle((0.5, 1.5), 1, 1, color=CUE, lw=0))
    ax.plot([1, 9], [2, 2], color=plots.BLUE, lw=2)
    ax.plot(9, 2, "o", color=plots.BLUE, markersize=9)
    ax.plot(9, 1, "*", color=plots.GREEN, markersize=14)
    _label(ax, 1, 1, "cue", "white")
    _label(ax, 9, 0, "goal", "white")


def _stack(ax: Axes, slots: list[str]) -> None:
    for left, slot in zip((2.2, 5.2), slots, strict=True):
        ax.add_patch(Rectangle((left, 0.7), 2.6, 2.6, fc=CUE if slot == "cue" else FLOOR, ec=WALL))
        _label(ax, left + 1.3, 2, slot)


def draw() -> Figure:
    figure = pyplot.figure(figsize=(9.6, 5.4), layout="constrained")
    halves = figure.add_gridspec(2, height_ratios=[7, 5.6], hspace=0.1)
    top, bottom = figure.add_subfigure(halves[0]), figure.add_subfigure(halves[1])
    top.suptitle("The paper: what counts as new?", weight="bold", x=0.01, ha="left")
    bottom.suptitle("The poster: what is worth remembering?", weight="bold", x=0.01, ha="left")
    paper, poster = top.subplots(1, 3), bottom.subplots(1, 3)
    for ax, part in zip(paper, (_maze, _views, _memory), strict=True):
        part(ax)
    _t_maze(poster[0])
    _stack(poster[1], ["corridor", "junction"])
    _stack(poster[2], ["cue", "junction"])
    captions = [
        "The agent has been to A,\nand now reaches B.",
        "The views are the same, so a bonus\nfor new views pays nothing.",
        "A random memory of the path differs,\nso a history bonus pays.",
        "The cue says which way to turn\nat the junction.",
        "A frame stack drops its oldest view,\nand loses the cue.",
        "An adaptive stack chooses what\nto drop, and keeps it.",
    ]
    for ax, caption in zip([*paper, *poster], captions, strict=True):
        ax.set(xlim=(-0.5, 10.5), ylim=(6.5 if ax in paper else 4.5, -0.5), aspect="equal")
        ax.set(xticks=[], yticks=[], frame_on=False)
        ax.set_xlabel(caption, size=10)
    return figure
