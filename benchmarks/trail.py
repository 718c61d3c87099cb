"""TRAIL against the other bonuses, on reserved seeds: `python -m benchmarks.trail [TASK ...]`.

Each bonus is tuned with 12 half-length runs on a task, and then trained on the rung that the
calibration confirmed. The controls' scores are those of that confirmation. Whatever the file of
records already has is not trained again.
"""

import argparse
import json
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from filelock import FileLock

from benchmarks.scored import RECORDS, RESERVED, bounds, standard, trained, untuned
from benchmarks.timing import Row, print_table
from rrm.analysis.statistics import difference
from rrm.config.claims import load_claims
from rrm.config.params import Budget
from rrm.config.settings import Setting
from rrm.pipeline.failures import exit_on_errors
from rrm.planning.tuning import FIRST_SEED, trials_of

METHODS = {
    "ppo": {"TRAIL": "ppo-trail", "TRU": "rnd-tru", "E3B": "ppo-e3b", "NovelD": "ppo-noveld"},
    "sac": {"TRAIL": "sac-trail", "TRU": "sac-tru", "E3B": "sac-e3b", "NovelD": "sac-noveld"},
}
RUNGS = {"my-way-home": 2, "pointmaze": 2, "clock": 1, "rocksample": 0}
TRIALS, SURVIVORS, FURTHER_SEEDS, SEEDS = 8, 2, 2, 5
TUNING, CONFIRMATION = "tuning", "confirmation"


def bonuses_on(task: str, agent: str) -> list[str]:
    """RockSample only asks whether TRAIL does harm, and SAC on Clock separates nothing."""
    if (task, agent) == ("clock", "sac"):
        return []
    return ["TRAIL"] if task == "rocksample" else [*METHODS[agent]]


def tuned_and_confirmed(task: str, method: str) -> list[Row]:
    """Trials start on rung 1, where a weak setting still earns something to rank it by."""

    def runs(phase: str, rung: int, trial: list[Setting], seeds: range) -> list[Row]:
        config = untuned(task, rung, method, trial)
        if phase == TUNING:
            config = config.model_copy(update={"steps": math.ceil(config.steps / 2)})
        values = json.dumps({setting.key: setting.value for setting in trial})
        about = {"phase": phase, "rung": rung, "values": values}
        return [about | row for row in trained(config, seeds)]

    def merit(trial: int) -> float:
        return float(np.mean([row["area"] for row in tried[trial]]))

    rung, first = RUNGS[task], range(FIRST_SEED, FIRST_SEED + 1)
    trials = trials_of(standard(), untuned(task, rung, method), Budget(trials=TRIALS, joint=True))
    tried = [runs(TUNING, min(rung, 1), trial, first) for trial in trials]
    survivors = sorted(range(len(trials)), key=merit, reverse=True)[:SURVIVORS]
    for index in survivors:
        further = range(first.stop, first.stop + FURTHER_SEEDS)
        tried[index] += runs(TUNING, rung, trials[index], further)
    chosen = trials[max(survivors, key=merit)]
    confirmed = runs(CONFIRMATION, rung, chosen, range(RESERVED, RESERVED + SEEDS))
    scale = bounds(task, untuned(task, rung, "ppo").env)
    scored = [row | {"score": scale.normalise(row["discounted_return"])} for row in confirmed]
    return [*(row for rows in tried for row in rows), *scored]


def _read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path) if path.exists() else pd.DataFrame(columns=["task", "agent", "bonus"])


def summary(runs: pd.DataFrame, controls: pd.DataFrame) -> Iterator[Row]:
    """Mean final scores, TRAIL's share of the gap from the plain agent to the oracle, and its
    lead over the best other method that reads no hidden state."""
    solved = load_claims(Path()).solved
    both = pd.concat([controls.rename(columns={"control": "bonus"}), runs.dropna(subset="score")])
    for (agent, task), cell in both.groupby(["agent", "task"]):
        scores = {str(name): x.to_numpy() for name, x in cell.groupby("bonus", sort=False)["score"]}
        if not {"plain", "TRAIL"} <= scores.keys():
            continue
        means = {name: float(x.mean()) for name, x in scores.items()}
        rival = max(means.keys() - {"TRAIL", "oracle", "placebo"}, key=lambda x: (means[x], x))
        lead = difference(scores["TRAIL"], scores[rival], 0.05)
        gap = means.get("oracle", math.nan) - means["plain"]
        yield (
            {"agent": agent, "task": task}
            | {name: f"{x.mean():.2f} ({sum(x >= solved)}/{len(x)})" for name, x in scores.items()}
            | {"gap closed": round((means["TRAIL"] - means["plain"]) / gap, 2)}
            | {"lead": f"{lead.value:+.2f} ({lead.low:+.2f} to {lead.high:+.2f}) over {rival}"}
        )


def main(tasks: list[str], agents: list[str], bonuses: list[str], out: Path) -> None:
    cells = [(t, a, b) for a in agents for t in tasks for b in bonuses_on(t, a) if b in bonuses]
    for task, agent, bonus in cells:
        if (task, agent, bonus) in set(_read(out)[["task", "agent", "bonus"]].itertuples(False)):
            continue
        rows = tuned_and_confirmed(task, METHODS[agent][bonus])
        new = pd.DataFrame({"task": task, "agent": agent, "bonus": bonus} | row for row in rows)
        with FileLock(out.with_suffix(".lock")):  # several processes may share the file
            new.to_csv(out, mode="a", header=not out.exists(), index=False, float_format="%.7g")
    controls = pd.concat(map(pd.read_csv, sorted(RECORDS.glob("confirmation-*.csv"))))
    print_table("Final normalised scores (seeds solved)", [*summary(pd.read_csv(out), controls)])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=[*RUNGS], help=", ".join(RUNGS))
    parser.add_argument("--agents", nargs="+", default=[*METHODS], choices=METHODS)
    parser.add_argument("--bonuses", nargs="+", default=[*METHODS["ppo"]], choices=METHODS["ppo"])
    parser.add_argument("--out", type=Path, default=RECORDS / "trail.csv")
    arguments = parser.parse_args()
    if unknown := set(arguments.tasks) - set(RUNGS):
        parser.error(f"no rung is confirmed for {', '.join(sorted(unknown))}")
    with exit_on_errors():
        main(**vars(arguments))
