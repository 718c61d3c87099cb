"""Sets `ppo-deir` on DoorKey-8x8 beside its authors' figures: `python -m benchmarks.doorkey`.

It trains reserved seeds at `standard` scale, unless the file of records exists, and draws them.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd

from benchmarks import stored
from benchmarks.scored import RECORDS, RESERVED, untuned
from benchmarks.timing import Row, print_table
from rrm.identity.identities import Identities
from rrm.pipeline.failures import exit_on_errors
from rrm.records.plan import PlannedCondition
from rrm.records.run import read_run

TASK, METHOD, SEEDS = "minigrid:DoorKey-8x8", "ppo-deir", 5
GOOD_RETURN = 0.85
AUTHORS = {81_920: 0.52, 122_880: 0.91}  # one run, in the README of swan-utokyo/deir
FIGURE = Path(__file__).parents[1] / "docs" / "figures" / "deir-on-doorkey.png"


def curves(processes: int | None) -> Iterator[pd.DataFrame]:
    condition = PlannedCondition("", "", [untuned(TASK, 0, METHOD).seeded(RESERVED)], SEEDS)
    planned = Identities(Path.cwd()).runs(condition)
    stored.train(planned, processes)
    for run in (read_run(x.directory) for x in planned):
        curve = pd.DataFrame(run.curve())[["step", "return"]].dropna()
        yield curve.assign(seed=run.config.seed, seconds=run.record["train_seconds"])


def summary(records: pd.DataFrame) -> Iterator[Row]:
    for seed, curve in records.groupby("seed"):
        returns = curve.set_index("step")["return"]
        yield (
            {"seed": seed, f"steps to {GOOD_RETURN}": returns.index[returns >= GOOD_RETURN].min()}
            | {f"at {step:,}": round(returns.asof(step), 2) for step in AUTHORS}
            | {"last": round(returns.iloc[-1], 2), "seconds": round(curve["seconds"].iloc[0])}
        )


def draw(records: pd.DataFrame) -> None:
    figure, axes = plt.subplots(figsize=(6, 3.2), layout="constrained")
    for _, curve in records.groupby("seed"):
        (ours,) = axes.plot(curve["step"], curve["return"], color="#0072B2", alpha=0.6, lw=1)
    theirs = axes.scatter(list(AUTHORS), list(AUTHORS.values()), color="#D55E00", zorder=3)
    axes.legend([ours, theirs], [f"rrm, {SEEDS} seeds", "Its authors, one run"], frameon=False)
    axes.set(title="DEIR on DoorKey-8x8", xlabel="Steps", ylabel="Return", ylim=(-0.02, 1))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.spines[["top", "right"]].set_visible(False)
    FIGURE.parent.mkdir(exist_ok=True)
    figure.savefig(FIGURE, dpi=120)


def main(processes: int | None, out: Path) -> None:
    if not out.exists():
        pd.concat(curves(processes)).to_csv(out, index=False, float_format="%.4g")
    records = pd.read_csv(out)
    print_table(f"{METHOD} on {TASK}", list(summary(records)))
    draw(records)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--processes", type=int, help="by default, one for each core")
    parser.add_argument("--out", type=Path, default=RECORDS / "doorkey.csv")
    with exit_on_errors():
        main(**vars(parser.parse_args()))
