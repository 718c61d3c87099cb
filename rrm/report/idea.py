"""These chapters explain the two works, and the methods' names, to a reader of neither."""

import pandas as pd

from rrm.analysis.controls import is_oracle
from rrm.analysis.results import Condition, Results
from rrm.report import diagram
from rrm.report.document import Chapter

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
        "deir": "discriminative episodic intrinsic reward (DEIR)",
        "ngu": "Never Give Up's bonus (NGU)",
        "roam": "ROAM, ours: DEIR's ratio over a frozen memory, damped by counts",
        "placebo": "a control: noise",
    },
    "memory": {
        "fc": "the latest observation, through a fully connected layer (FC)",
        "gru": "the history, in a frozen gated recurrent unit (GRU)",
        "tru": "the history, in a frozen tangent recurrent unit (TRU)",
    },
}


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
    caption = "The memory is a sketch: a TRU's sphere has as many dimensions as it has units."
    chapter.figure(diagram.draw(), "idea", caption, [])


def write_methods(chapter: Chapter, results: Results) -> None:
    conditions = {condition.method: condition for condition in results.of_group("exploration")}
    if conditions:
        table = pd.DataFrame(map(_described, conditions.values()))
        caption = "A method is an agent, a bonus, and the memory that the bonus reads."
        chapter.table(table, "methods", caption)
