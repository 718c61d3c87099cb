"""Prints what the subcommands have found."""

from collections import Counter
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Column, Table

from rrm.config import components, registry
from rrm.config.errors import UserError, suggestion
from rrm.config.params import Params
from rrm.config.run import KINDS, RunConfig
from rrm.config.settings import row_settings
from rrm.pipeline.status import STATES, RunStatus
from rrm.records.run import SCORES, Run

if TYPE_CHECKING:
    from rrm.pipeline.verify import AmongSeeds
    from rrm.report.comparison_result import ComparisonResult


def _print_table(title: str, header: list[str], rows: list[list[object]]) -> None:
    columns = [Column(name, overflow="fold") for name in header]
    table = Table(*columns, title=title, title_justify="left", box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*map(str, row))
    Console(markup=False, highlight=False).print(table)


def show_settings(config: RunConfig, origins: dict[str, str]) -> None:
    values = config.flat() | {f"evaluate.{key}": x for key, x in (config.evaluate or {}).items()}
    labels = ("task", "method", "seed")
    rows: list[list[object]] = [
        [key, value, origins.get(key, "default")]
        for key, value in values.items()
        if key not in labels
    ]
    title = f"{config.method} on {config.task}, seed {config.seed}"
    _print_table(title, ["key", "value", "from"], rows)


def show_run(run: Run) -> None:
    print(", ".join(f"{name} {run.final[name]:.4g}" for name in SCORES), end="")
    print(" (diverged)" if run.diverged else "")
    print(run.directory)


def show_verdicts(result: "ComparisonResult") -> None:
    from rrm.report.comparison import shown  # late: it imports Matplotlib

    for task, table in shown(result.verdicts).groupby("task", sort=False):
        table = table.drop(columns=["task", "note"])
        _print_table(f"{result.method} on {task}", list(table), table.to_numpy().tolist())
    print(*result.summary, f"Why it scored so: {result.page}", sep="\n")


def show_verification(published: Run, again: Run, same: bool) -> None:
    rows: list[list[object]] = [
        [name, run.record["provenance"]["processor"], *(f"{run.final[s]:.6g}" for s in SCORES)]
        for name, run in (("published", published), ("retrained", again))
    ]
    _print_table(f"Run {published.hash}", ["", "processor", *SCORES], rows)
    print("The curves are the same." if same else "The curves differ.")


def show_among_seeds(found: "AmongSeeds") -> None:
    seeds = len(found.others)
    print(
        f"Its mean over training, {found.area:.3g}, lies {'within' if found.within else 'outside'} "
        f"the range of the {seeds} published seeds, {min(found.others):.3g} to "
        f"{max(found.others):.3g}. A sound run lies outside about 2 times in {seeds + 1}."
    )


def show_restored(restored: list[Path], kept: list[Path]) -> None:
    for folder in kept:
        print(f"{folder} stays, since it has been made again.")
    print(f"Restored {len(restored)} folders.")


def show_catalogue(params: Params) -> None:
    kinds = ["agent", "bonus", "memory", "stack"]
    rows: list[list[object]] = []
    for method in params.values.methods:
        values = {setting.key: setting.value for setting in row_settings(params, method)}
        names = [values.get(f"{kind}.name", "") for kind in kinds]
        rows.append([method, *names, params.of_row(method, "group")])
    _print_table("Methods", ["name", *kinds, "group"], rows)
    print(f"Environments: {', '.join(params.task_names)}")
    for kind, plural in zip(kinds, ("Agents", "Bonuses", "Memories", "Stacks"), strict=True):
        print(f"{plural}: {', '.join(registry.BUILT_IN[kind])}")
    print(f"Computations: {', '.join(registry.BUILT_IN['computation'])}")
    print(f"Groups: {', '.join(params.groups)}")
    print(f"Scales: {', '.join(params.values.scales)}")
    print("\n`rrm list NAME` shows a component's options.")


def show_options(name: str) -> None:
    """A name that two kinds share is shown for both. A user's file may be of any kind."""
    name = registry.normal_name(name)
    kinds = [kind for kind, names in registry.BUILT_IN.items() if name in names]
    if not kinds and ":" not in name:
        known = dict.fromkeys(name for names in registry.BUILT_IN.values() for name in names)
        raise UserError(f"Unknown component '{name}'. {suggestion(name, known)}")
    for kind in kinds or ["env"]:
        with components.naming_the_line():
            fields = registry.load(kind, name).Options.model_fields
        kind_is_known = kinds or registry.suite_of(name)
        prefix = f"{kind}." if kind_is_known and kind in KINDS else ""
        rows: list[list[object]] = [
            [prefix + option, field.default, field.description or ""]
            for option, field in fields.items()
        ]
        which = f"{name}, the {kind}" if len(kinds) > 1 else name
        title = f"{which} (params.yaml changes some defaults)"
        _print_table(title, ["key", "default", "meaning"], rows)


def show_status(scale: str, statuses: list[RunStatus], left: float | None) -> None:
    counts = Counter((status.run.config.task, status.state) for status in statuses)
    tasks = dict.fromkeys(task for task, _ in counts)
    rows: list[list[object]] = [[task, *(counts[task, s] for s in STATES)] for task in tasks]
    rows.append(["all", *(sum(counts[task, state] for task in tasks) for state in STATES)])
    _print_table(f"Runs at {scale} scale", ["task", *STATES], rows)
    for status in statuses:
        if status.state == "running":
            share = min(status.steps / status.run.config.steps, 1)
            print(f"running {share:4.0%} {status.run.directory}")
        elif status.state in ("failed", "diverged"):
            print(f"{status.state} {status.run.directory} {status.note}")
    if all(status.is_finished for status in statuses):
        print("Every run is finished.")
        return
    if left is None:
        print("Time left: unknown until a run has begun to train.")
    else:
        print(f"Time left: about {timedelta(seconds=round(left))} (hours:minutes:seconds).")
