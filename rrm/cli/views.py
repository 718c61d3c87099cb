"""What the subcommands print."""

import ast
import inspect
import itertools
from collections import Counter
from datetime import timedelta

from rich import box
from rich.console import Console
from rich.table import Table

from rrm.config import registry
from rrm.config.errors import UserError, suggestion
from rrm.config.params import STUDIES, Params
from rrm.config.schemas.base import Options
from rrm.pipeline.status import STATES, RunStatus, seconds_left
from rrm.records.run import SCORES, Run


def _print_table(title: str, header: list[str], rows: list[list[object]]) -> None:
    table = Table(*header, title=title, title_justify="left", box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*map(str, row))
    Console(markup=False, highlight=False).print(table)


def show_run(run: Run) -> None:
    print(", ".join(f"{name} {run.final[name]:.4g}" for name in SCORES), end="")
    print(" (diverged)" if run.diverged else "")
    print(run.directory)


def show_comparison(published: Run, again: Run, same: bool) -> None:
    rows: list[list[object]] = [
        [name, run.record["provenance"]["processor"], *(f"{run.final[s]:.6g}" for s in SCORES)]
        for name, run in (("published", published), ("retrained", again))
    ]
    _print_table(f"Run {published.hash}", ["", "processor", *SCORES], rows)
    print("The curves are the same." if same else "The curves differ.")


def show_catalogue(params: Params) -> None:
    kinds = ["agent", "bonus", "memory", "stack"]
    rows: list[list[object]] = [
        [name, *(getattr(row, kind).get("name", "") for kind in kinds), row.study]
        for name, row in params.values.methods.items()
    ]
    _print_table("Methods", ["name", *kinds, "study"], rows)
    envs = dict.fromkeys([*params.values.envs, *registry.BUILT_IN["env"], "gymnax:<id>"])
    print(f"Environments: {', '.join(envs)}")
    for kind, plural in zip(kinds, ("Agents", "Bonuses", "Memories", "Stacks"), strict=True):
        print(f"{plural}: {', '.join(registry.BUILT_IN[kind])}")
    print(f"Studies: {', '.join(STUDIES)}")
    print(f"Scales: {', '.join(params.values.scales)}")
    print("\n`rrm list NAME` shows the options of an environment, agent, bonus, memory or stack.")


def _meanings(schema: type[Options]) -> dict[str, str]:
    """The docstring under each field. They are no part of the schema, so editing one is free."""
    meanings = {}
    for owner in reversed(schema.__mro__):
        if not issubclass(owner, Options):
            continue
        try:
            definition = ast.parse(inspect.cleandoc("\n" + inspect.getsource(owner))).body[0]
        except (OSError, TypeError):  # a class that was made at run time
            continue
        for field, after in itertools.pairwise(getattr(definition, "body", [])):
            if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr):
                meanings[ast.unparse(field.target)] = ast.literal_eval(after.value)
    return meanings


def show_options(name: str) -> None:
    name = registry.normal_name(name)
    kinds = [kind for kind, names in registry.BUILT_IN.items() if name in names]
    if not kinds and ":" not in name:
        known = [name for names in registry.BUILT_IN.values() for name in names]
        raise UserError(f"Unknown component '{name}'. {suggestion(name, known)}")
    kind = kinds[0] if kinds else "env"
    schema = registry.find(kind, name).schema()
    meanings = _meanings(schema)
    prefix = f"{kind}." if kinds or name.startswith(registry.GYMNAX) else ""
    rows: list[list[object]] = [
        [f"{prefix}{option}", field.default, meanings.get(option) or field.description or ""]
        for option, field in schema.model_fields.items()
    ]
    _print_table(f"{name} (params.yaml changes some defaults)", ["key", "default", "meaning"], rows)


def show_status(scale: str, statuses: list[RunStatus]) -> None:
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
    if all(status.state in ("done", "diverged") for status in statuses):
        print("Every run is finished.")
    elif (left := seconds_left(statuses)) is None:
        print("Time left: unknown until a run has begun to train.")
    else:
        print(f"Time left: about {timedelta(seconds=round(left))} (hours:minutes:seconds).")
