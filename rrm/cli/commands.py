"""These are the subcommands, with their arguments."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from rrm.cli import views
from rrm.config import params as params_file
from rrm.config.errors import UserError
from rrm.records.plan import RUNS
from rrm.training.capacity import readable

app = typer.Typer(
    help="Random recurrent memories and adaptive stacking. `snakemake --cores all` runs it all.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
Scale = Annotated[str | None, Option(help="smoke, quick, standard or paper.")]
Names = Annotated[str | None, Option(help="Names between commas, as for --config.")]


def _without_none(given: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in given.items() if value is not None}


def _study(or_its_runs: bool = False) -> params_file.Params:
    """With `or_its_runs`, a folder in which Python has trained some needs no params.yaml."""
    if not (Path("params.yaml").exists() or (or_its_runs and RUNS.is_dir())):
        raise UserError("There is no params.yaml here. Go to a study, or make one with `rrm init`.")
    return params_file.nearest()


@app.command()
def train(
    env: Annotated[str, Option(help="A task from `rrm list`, minigrid:<id> or gymnax:<id>.")],
    method: Annotated[str, Option(help="A method from `rrm list`.")],
    seed: int = 0,
    steps: Annotated[str | None, Option(help="Steps in all, such as 2e6.")] = None,
    scale: Scale = None,
    changes: Annotated[
        list[str] | None, Option("--set", help="key=value, such as agent.width=64. Repeatable.")
    ] = None,
    out: Annotated[Path | None, Option(help="The run's directory.")] = None,
    device: Annotated[str, Option(help="cpu or gpu.")] = "cpu",
    rung: Annotated[int | None, Option(help="A rung of the task's ladder. 0 is the task.")] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Only show each setting, and where it was written.")
    ] = False,
) -> None:
    """Train one run, or resume it."""
    from rrm.pipeline import single
    from rrm.training import runtime

    if dry_run:
        resolved = single.configure_with_origins(
            env, method, seed, steps, scale, changes or [], rung
        )
        views.show_settings(*resolved)
        return
    runtime.collect_less_garbage()
    run = single.train(env, method, seed, steps, scale, changes or [], out, device, rung)
    views.show_run(run)


@app.command()
def compare(
    method: Annotated[str, Option(help="A row of params.yaml.")],
    env: Annotated[str | None, Option(help="Tasks. By default, those with baselines.")] = None,
    seeds: Annotated[int | None, Option(min=1, help="This many, and no more.")] = None,
    most_seeds: Annotated[
        int | None, Option(min=1, help="Add seeds up to this while a verdict is open. Default: 20.")
    ] = None,
    cores: Annotated[int | None, Option(min=1, help="By default, all.")] = None,
    tune: Annotated[bool, Option("--tune", help="Tune first, with the baselines' budget.")] = False,
    retrain: Annotated[
        bool, Option("--retrain", help="Train the baselines where yours are other settings.")
    ] = False,
    against: Annotated[
        str | None, Option(help="Baselines to judge it against. Default: the plain and the best.")
    ] = None,
    rungs: Annotated[str | None, Option(help="Only these rungs, between commas.")] = None,
    scale: Annotated[str | None, Option(help="By default, that of the baselines.")] = None,
    baselines: Annotated[Path | None, Option(help="Another published folder.")] = None,
    profile: Annotated[Path | None, Option(help="For Snakemake, such as profiles/slurm.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only print the cost.")] = False,
) -> None:
    """Train one method, and say whether it is better than the published baselines."""
    from rrm.pipeline.compare import WorkflowError
    from rrm.pipeline.compare import compare as run

    try:
        result = run(
            method,
            env,
            rungs=rungs,
            against=against,
            seeds=seeds,
            most_seeds=most_seeds,
            tune=tune,
            retrain=retrain,
            scale=scale,
            baselines=baselines,
            cores=cores,
            profile=profile,
            dry_run=dry_run,
        )
    except WorkflowError as error:
        raise typer.Exit(error.status) from None
    if result:
        views.show_verdicts(result)


@app.command()
def check(
    name: Annotated[str, Argument(help="A row, a task, or a component such as my_bonus:Mine.")],
    env: Annotated[str | None, Option(help="A row's tasks. By default, its group's.")] = None,
) -> None:
    """Test a row or a component against its contract, without training."""
    from rrm.pipeline.check import check as run

    run(name, env)


@app.command("list")
def list_names(
    name: Annotated[str | None, Argument(help="A component, to see its options.")] = None,
) -> None:
    """List the tasks, methods, components, groups and scales, or one component's options."""
    if name is None:
        views.show_catalogue(params_file.nearest())
    else:
        views.show_options(name)


@app.command()
def status(
    scale: Scale = None,
    groups: Names = None,
    envs: Names = None,
    methods: Names = None,
    seeds: int | None = None,
    rungs: Annotated[str | None, Option(help="Of Figure 4, between commas.")] = None,
) -> None:
    """Show what is done, running, failed and to do. By default, for the latest invocation."""
    from rrm.pipeline.status import seconds_left, survey
    from rrm.records.rounds import latest_plan

    params = _study(or_its_runs=True)
    given = {"scale": scale, "groups": groups, "envs": envs, "methods": methods}
    selection = _without_none(given | {"seeds": seeds, "rungs": rungs})
    plan = None if selection else latest_plan(params.root)
    if plan is None:
        from rrm.planning.recorded import recorded_plan

        plan = recorded_plan(params, selection)
    statuses = survey(params.root, plan)
    views.show_status(plan.scale, statuses, seconds_left(params.root, plan, statuses))


@app.command()
def sync(
    rebuild: Annotated[bool, Option("--rebuild", help="Start a new local store.")] = False,
    published: Annotated[bool, Option("--published", help="The published runs too.")] = False,
) -> None:
    """Mirror the run directories into MLflow."""
    from rrm.pipeline.status import latest_results
    from rrm.tracking import sync as mirror

    root = _study(or_its_runs=True).root
    changed = mirror.sync(rebuild, latest_results(root))
    changed += mirror.sync_published() if published else 0
    print(f"MLflow is up to date: {changed} runs added or changed. `rrm ui` shows them.")


@app.command()
def ui(port: Annotated[int, Option(min=1, max=65535)] = 5000) -> None:
    """Serve MLflow on this machine, with the published runs, and running jobs live."""
    from rrm.pipeline.status import latest_results
    from rrm.tracking.ui import serve

    serve(port, partial(latest_results, _study(or_its_runs=True).root))


@app.command()
def replay(
    run_dir: Annotated[Path, Argument(help="A run's folder, or a published run's name or hash.")],
    out: Annotated[Path | None, Option(help="By default, a file in the working directory.")] = None,
    seed: Annotated[int, Option(min=0, max=2**32 - 1, help="Chooses the episode.")] = 0,
    steps: Annotated[int, Option(min=1, max=5000, help="The most steps to show.")] = 300,
    greedy: Annotated[bool, Option("--greedy", help="Take the likeliest actions.")] = False,
) -> None:
    """Make a GIF of a trained agent: the world, its view and its bonus."""
    from rrm.training import runtime

    runtime.prepare()
    from rrm.pictures.movie import movie_of, refuse_another_file
    from rrm.pipeline.verify import with_weights
    from rrm.records.hashing import folder_name

    run = with_weights(Path.cwd(), run_dir)
    out = out or Path(folder_name(f"{run.config.task}-{run.config.method}-{run.config.seed}.gif"))
    refuse_another_file(out)
    movie_of(run, seed, steps, greedy).save(out)
    print(out.absolute())


@app.command()
def prune(
    unplanned: Annotated[
        bool, Option("--unplanned", help="Also list whatever else no scale leads to.")
    ] = False,
    delete: Annotated[bool, Option("--delete", help="Move what is listed to .rrm/pruned.")] = False,
    restore: Annotated[bool, Option("--restore", help="Bring back all that was moved.")] = False,
) -> None:
    """List the results that newer ones have replaced."""
    from rrm.pipeline import prune as pruning

    params = _study()
    if restore:
        if unplanned or delete:
            raise UserError("--restore takes no other flag.")
        views.show_restored(*pruning.restore(params.root))
        return
    stale = list(pruning.find_stale(params))
    listed = [item for item in stale if item.superseded or unplanned]
    for item in listed:
        print(f"{item.directory.relative_to(params.root)}: {item.reason}")
    amount = f"{len(listed)} folders, {readable(sum(item.size for item in listed))}"
    if not listed:
        print("Nothing is stale." if not stale else "Nothing has been replaced.")
    elif delete:
        pruning.remove(params.root, listed)
        print(f"Moved {amount}, to {pruning.PRUNED}. `rrm prune --restore` brings them back.")
        print("To free the space, delete that folder.")
    else:
        print(f"These are {amount}. With --delete they move to {pruning.PRUNED}.")
    if len(listed) < len(stale):
        print(f"No scale leads to {len(stale) - len(listed)} more. --unplanned lists them too.")


@app.command()
def report() -> None:
    """Rebuild report/published from results/published, without training."""
    from rrm.pipeline.publishing import rebuild_report

    print(f"Report: {rebuild_report(_study().root)}")


@app.command()
def verify(
    run: Annotated[str, Argument(help="task/method/seed, or a hash.")],
    today: Annotated[bool, Option("--today", help="Use today's code, not its commit's.")] = False,
) -> None:
    """Retrain a published run, and check that its curve is the same to the last digit."""
    from rrm.training import runtime

    runtime.prepare()
    from rrm.pipeline.verify import among_seeds
    from rrm.pipeline.verify import verify as retrain

    found = retrain(_study().root, run, today)
    views.show_verification(found.published, found.again, found.same)
    if among := among_seeds(found):
        views.show_among_seeds(among)
    raise typer.Exit(int(not found.same))


@app.command()
def init(folder: Annotated[Path, Argument(metavar="DIR")]) -> None:
    """Set up a study of your own: params.yaml, a Snakefile and its profiles."""
    from rrm.pipeline.scaffold import create_study

    create_study(folder)
    print(f"The study is in {folder.absolute()}. Run `snakemake --cores all` there.")
