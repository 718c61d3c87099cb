"""`rrm check` tests a row or a component against its contract, and trains nothing."""

from collections.abc import Iterator, Mapping
from pkgutil import resolve_name

from rrm.config import components, given, live, registry
from rrm.config import params as params_file
from rrm.config.errors import ObjectionError, OptionError, UserError, suggestion
from rrm.config.params import Params
from rrm.config.run import KINDS, RunConfig, Section
from rrm.planning.grid import Planner
from rrm.planning.lint import lint
from rrm.training import runtime


def _passes(kind: str, section: Section) -> str:
    from rrm.identity.examine import check_component  # late: `prepare` comes before JAX

    with components.naming_the_line():
        checked = check_component(kind, section)
    name = f"The {'task' if kind == 'env' else kind} {live.without_token(section['name'])}"
    if checked is None:
        return f"{name} passes."
    if not checked:
        raise UserError(f"{name} can't be checked. Check a row that has it, on one of its tasks.")
    return f"{name} passes, with: {', '.join(checked)}."


def _kind_of(name: str) -> str:
    built_in = [kind for kind in KINDS if name in registry.BUILT_IN[kind]]
    if built_in or registry.suite_of(name):
        return built_in[0] if built_in else "env"
    with components.naming_the_line():
        found = registry.load("bonus", name)
    bases = {kind: resolve_name(components.BASES[kind]) for kind in ("stack", *KINDS)}
    bases["env"] = resolve_name("gymnax.environments.environment:Environment")
    for kind, base in bases.items():
        if isinstance(found, type) and issubclass(found, base):
            return kind
    wanted = ", ".join(components.BASES[kind].replace(":", ".") for kind in KINDS)
    raise UserError(f"{live.without_token(name)} must be a subclass of one of {wanted}.")


def _trace(config: RunConfig) -> None:
    from rrm.training.program import Program

    with components.naming_the_line():
        _ = Program(config).chunk.traced


def _row(planner: Planner, method: str, tasks: list[str]) -> Iterator[str]:
    params = planner.params
    group = params.members(params.of_row(method, "group"), "envs")
    tasks = tasks or group or params.members(params_file.EXPLORATION, "envs")
    configs = {task: planner.config(task, method) for task in tasks}
    taken, failed = [], []
    for task, config in configs.items():
        try:
            _trace(config)
            taken.append(task)
        except ObjectionError as error:
            yield f"{method} declines {task}: {error}"
        except UserError as error:
            failed.append(f"On {task}, {getattr(error, 'problem', error)}")
    # A broken contract says more than the failure that it causes, so it is raised first.
    for _, kind, section in configs[[*taken, *tasks][0]].components():
        if kind != "env" and section["name"] != "none":
            yield _passes(kind, section)
    if taken:
        yield f"{method} can train on {', '.join(taken)}."
    if failed or not taken:
        raise UserError(" ".join(failed) or f"{method} declines every task that was tried.")


def _lines(params: Params, subject: given.Method | type, env: str | None) -> Iterator[str]:
    if isinstance(subject, Mapping):
        params, subject = given.with_method(params, subject)
    elif isinstance(subject, type):
        subject = given.name_of(subject)
    elif not isinstance(subject, str):
        raise UserError(f"check takes a name, a row or a class, not {subject!r:.60}.")
    lint(params)
    name = registry.normal_name(subject)
    if name in params.values.methods:
        planner = Planner(params, {"envs": env}, "--")
        yield from _row(planner, name, planner.tasks)
        return
    if env:
        raise UserError(f"--env: is for a row, and '{subject}' is none.")
    if name in params.values.envs:
        params, plain = given.with_method(params, {"agent": "ppo", "steps": 1})
        yield _passes("env", Planner(params, {}).config(name, plain).env)
        return
    known = [*params.values.methods, *params.values.envs]
    known += [x for kind in KINDS for x in registry.BUILT_IN[kind]]
    if name not in known and ":" not in name:
        own = "A class of your own is named as my_module:MyClass."
        raise UserError(
            f"Nothing is called '{subject}'. {own} {suggestion(name, dict.fromkeys(known))}"
        )
    kind = _kind_of(name)
    yield _passes(kind, components.complete(kind, {"name": registry.find(kind, name)}))


def check(subject: given.Method | type, env: str | None = None) -> None:
    """Test a component or a row against the checkers, and print what passes.

    A failure raises an error with its cause. A row's program is also traced on each task.

    Args:
        subject: A class, an import path, a built-in's name, a task's or a row's label, or a row.
        env: For a row, the tasks, between commas. By default they are those of its group.
    """
    runtime.prepare()
    try:
        for line in _lines(params_file.nearest(), subject, env):
            print(line, flush=True)
    except OptionError as error:
        problem = error.problem if error.key == "name" else str(error)
        raise UserError(f"The check stopped: {problem}") from error.__cause__
