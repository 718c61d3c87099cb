"""Sets the best design against its rivals, each at its best setting: `python -m benchmarks.trial`.

The design is the one with the highest mean in the records of `benchmarks.one_setting`, and every
setting is the top of tuning's fit to those. The design wins if its lead over each rival, in the
mean score over the development tasks, has a 95% interval above 0. It resumes from its records.
"""

import argparse
import os
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks import one_setting
from benchmarks.one_setting import DEVELOPMENT, Attempt
from benchmarks.scored import RECORDS, RESERVED
from benchmarks.timing import Row, print_table
from rrm.analysis.statistics import over_tasks, variance_of_mean
from rrm.config.errors import UserError
from rrm.pipeline.failures import exit_on_errors

FIRST_SEED = RESERVED + 1000  # the controls' confirmations have the first reserved seeds
DESIGN_SEEDS = 10
# All but NGU's were fixed before the trial. A rival that the search puts far behind needs few.
RIVAL_SEEDS = {"ppo-noveld": 12, "ppo-deir": 8, "ppo-e3b": 4, "ppo-trail": 4, "ppo-ngu": 4}
# NGU had no search. It was added once it had led on the held-out tasks, with its setting there.
UNSEARCHED = {"ppo-ngu": {"bonus.scale": 0.3, "agent.entropy": 0.01}}


def best_design(searched: pd.DataFrame) -> str:
    designs = searched[~searched["method"].isin(RIVAL_SEEDS)]
    return str(designs.groupby("method")["score"].mean().idxmax())


def attempts(searched: pd.DataFrame, methods: list[str]) -> Iterator[Attempt]:
    runs = searched["method"].value_counts()
    of_all_designs = runs[~runs.index.isin(RIVAL_SEEDS)].sum()
    for method in methods:
        if method in RIVAL_SEEDS.keys() - UNSEARCHED and runs[method] < of_all_designs:
            raise UserError(f"{method}'s search is smaller than that of all designs together.")
        own = searched[searched["method"] == method]
        values = UNSEARCHED.get(method) or one_setting.best_values(own)
        for seed in range(RIVAL_SEEDS.get(method, DESIGN_SEEDS)):
            yield Attempt(method, FIRST_SEED + seed, values, {"seed": FIRST_SEED + seed})


def summary(records: pd.DataFrame, design: str) -> Iterator[Row]:
    """Each task weighs the same. Welch's interval has a part for each method on each task."""
    scores = records.groupby(["method", "task"])["score"]
    means = scores.mean().unstack().reindex(columns=list(DEVELOPMENT))
    for method, own in means.iterrows():
        mean = own.mean(skipna=False)
        row = {"method": method, "seeds": scores.size()[method].min(), "mean": round(mean, 2)}
        row |= own.round(2).to_dict() | {"the design's lead": "–"}
        if method != design and design in means.index:
            both = (x.to_numpy() for (name, _), x in scores if name in (method, design))
            leads = list(means.loc[design] - own)
            lead = over_tasks(leads, map(variance_of_mean, both), 0.05)
            row["the design's lead"] = f"{lead.value:.3f} ({lead.low:.3f} to {lead.high:.3f})"
        yield row


def main(methods: list[str], processes: int, out: Path) -> None:
    searched = pd.read_csv(one_setting.SEARCH)
    design = best_design(searched)
    one_setting.run(list(attempts(searched, methods or [design, *RIVAL_SEEDS])), processes, out)
    print_table("Mean normalised area", list(summary(pd.read_csv(out), design)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", help="train only these")
    parser.add_argument("--processes", type=int, default=os.cpu_count())
    parser.add_argument("--out", type=Path, default=RECORDS / "trial.csv")
    with exit_on_errors():
        main(**vars(parser.parse_args()))
