"""These chapters explain the two works, and the methods' names, to a reader of neither."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from rrm.analysis.controls import is_oracle
from rrm.analysis.results import Condition, Results
from rrm.report import plots
from rrm.report.document import Chapter

CUE, WALL = plots.ORANGE, "#CCCCCC"
VIEWS = [CUE, WALL, WALL, WALL]
WORDS = {
    "agent": {
        "ppo": "proximal policy optimisation (PPO)",
        "sac": "soft actor-critic (SAC)",
        "q": "tabular Q-learning",
    },
    "bonus": {
        "none": "none",
        "rnd": "random network distillation (RND): a predictor's error",
        "cfn": "a coin-flip network (CFN): an estimate of visit counts",
        "icm": "an intrinsic curiosity module (ICM): a forward model's error",
        "e3b": "exploration via elliptical episodic bonuses (E3B)",
        "noveld": "novelty difference (NovelD): a step's rise in RND's error",
        "trail": "TRAIL, ours: novelty in the episode, times rarity in the run",
        "placebo": "a control: noise",
    },
    "memory": {
        "fc": "the latest observation, through a fully connected layer (FC)",
        "gru": "the history, in a frozen gated recurrent unit (GRU)",
        "tru": "the history, in a frozen tangent recurrent unit (TRU)",
    },
}


def _views(ax: Axes, x: float, y: float, colours: list[str], faded: int = 0) -> None:
    for index, colour in enumerate(colours):
        alpha = 0.2 if index < faded else 1
        corner = (x + 0.62 * index, y - 0.25)
        ax.add_patch(Rectangle(corner, 0.5, 0.5, fc=colour, ec=plots.BLACK, lw=0.6, alpha=alpha))


def _arrow(ax: Axes, start: float, end: float, y: float) -> None:
    ax.annotate("", (end, y), (start, y), arrowprops={"arrowstyle": "->", "color": plots.BLACK})


def _diagram() -> Figure:
    figure, ((ax,),) = plots.grid(1, 1, legend_inches=5.3)
    figure.set_figheight(2.9)
    ax.set(xlim=(0, 15.6), ylim=(-0.5, 5.3), aspect="equal")
    ax.set_axis_off()
    ax.text(0, 4.9, "The paper: what counts as new?", weight="bold", size=10)
    ax.text(0, 1.8, "The poster: what is worth remembering?", weight="bold", size=10)
    rows: list[tuple[float, str, str, str | list[str]]] = [
        (4.2, "The usual bonus", "latest view alone", "seen before: no bonus"),
        (3.3, "A history bonus", "frozen random memory", "a new path: a bonus"),
        (1.1, "A frame stack", "drop the oldest", [WALL, WALL]),
        (0.2, "An adaptive stack", "choose what to drop", [CUE, WALL]),
    ]
    for y, name, step, result in rows:
        ax.text(0, y, name, va="center")
        _views(ax, 3, y, VIEWS, faded=len(VIEWS) - 1 if y == rows[0][0] else 0)
        _arrow(ax, 5.5, 6.2, y)
        box = {"boxstyle": "round,pad=0.4", "fc": "#EAF3F9", "ec": plots.BLUE}
        ax.text(8.1, y, step, ha="center", va="center", bbox=box)
        _arrow(ax, 10, 10.7, y)
        if isinstance(result, str):
            ax.text(10.9, y, result, va="center")
        else:
            _views(ax, 10.9, y, result)
            ax.text(12.3, y, f"the cue is {'kept' if CUE in result else 'lost'}", va="center")
    return figure


def _described(condition: Condition) -> dict[str, str]:
    names = {kind: (getattr(condition.config, kind) or {}).get("name", "–") for kind in WORDS}
    words = {kind: WORDS[kind].get(name, name) for kind, name in names.items()}
    if is_oracle(condition):
        words["bonus"] = "a control: an oracle that counts the true hidden states"
    return {"method": condition.method} | words


def write(chapter: Chapter, results: Results) -> None:
    chapter.text(
        "An agent that is seldom rewarded can be paid a bonus for reaching something new. But in a "
        "maze, many places look alike, so a bonus for new views soon runs out. The paper pays for "
        "new histories instead. It sums a history up in a recurrent network whose weights are "
        "random and never trained, and proposes one for the purpose: the tangent recurrent unit "
        "(TRU), whose state is a point on a sphere that each view and action pulls a little. The "
        "poster asks what an agent should remember. With a few slots for past views, it lets the "
        "agent choose which one to forget."
    )
    caption = "Each agent has seen a cue, and then three stretches of corridor that look alike."
    chapter.figure(_diagram(), "idea", caption, [])


def write_methods(chapter: Chapter, results: Results) -> None:
    conditions = {condition.method: condition for condition in results.of_group("exploration")}
    if conditions:
        table = pd.DataFrame(map(_described, conditions.values()))
        caption = "A method is an agent, a bonus, and the memory that the bonus reads."
        chapter.table(table, "methods", caption)
