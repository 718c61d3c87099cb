"""Says which code and libraries the built-in programs come from."""

import ast
import base64
import hashlib
import os
from functools import cache
from importlib import metadata
from importlib.machinery import PathFinder
from pathlib import Path

from rrm.config import registry
from rrm.config.run import KINDS
from rrm.identity.lowering import xla_flags
from rrm.identity.sources import canonical
from rrm.records.hashing import digest

PACKAGE = Path(__file__).parents[1]
LIBRARIES = ("jax", "jaxlib", "flax", "optax", "gymnax", "numpy")
# Tracing imports these, but stores and opens no file.
_STORAGE = {"rrm.records.files", "rrm.upgrades", "rrm.upgrades.records"}
# These say where a program runs, or what is logged and cached.
_HARMLESS_VARIABLES = ("JAX_PLATFORM", "JAX_COMPILATION_CACHE", "JAX_PERSISTENT", "JAX_TRACEBACK")


@cache
def release_of(library: str) -> str | None:
    """Return the library's version, unless the code that Python imports is not that release's."""
    try:
        installed = metadata.distribution(library)
    except metadata.PackageNotFoundError:
        return None
    spec = PathFinder.find_spec(library)
    recorded = [x for x in installed.files or [] if x.parts[0] == library and x.suffix == ".py"]
    if spec is None or spec.origin is None or not recorded:
        return None
    folder = Path(spec.origin).parents[1]
    for file in recorded:
        if file.hash is None or not (folder / file).is_file():
            return None
        found = hashlib.new(file.hash.mode, (folder / file).read_bytes()).digest()
        if base64.urlsafe_b64encode(found).decode().rstrip("=") != file.hash.value:
            return None
    return installed.version


def all_released() -> bool:
    return all(map(release_of, LIBRARIES))


def _file_of(module: str) -> Path | None:
    path = PACKAGE.joinpath(*module.split(".")[1:])
    return next((x for x in (path / "__init__.py", path.with_suffix(".py")) if x.is_file()), None)


def _imported(tree: ast.Module) -> list[str]:
    """Return the names that a module imports from rrm, leaving out those only for type hints."""
    names = []
    for statement in tree.body:
        if isinstance(statement, ast.If) and ast.unparse(statement.test) == "TYPE_CHECKING":
            continue
        for node in ast.walk(statement):
            if isinstance(node, ast.ImportFrom):
                names += [f"{node.module}.{alias.name}" for alias in node.names]
            elif isinstance(node, ast.Import):
                names += [alias.name for alias in node.names]
    return [name for name in names if name.startswith("rrm.")]


def program_modules() -> dict[str, ast.Module]:
    """Return every module of rrm that tracing a built-in program can import."""
    paths = [path for kind in KINDS for path in registry.BUILT_IN[kind].values()]
    paths += [*registry.SUITES.values(), "rrm.identity.fingerprint"]
    pending = {path.partition(":")[0] for path in paths}
    seen, trees = {"", *_STORAGE}, {}
    while pending:
        name = pending.pop()
        seen.add(name)
        file = _file_of(name)
        if file is not None:
            trees[name] = ast.parse(file.read_bytes())
            pending.update(_imported(trees[name]))
        pending.add(name.rpartition(".")[0])
        pending -= seen
    return dict(sorted(trees.items()))


@cache
def code_digest() -> str | None:
    """Return a digest of those modules, the libraries and their settings.

    Comments and docstrings are no part of it. It is None if a library is no installed release.
    """
    if not all_released():
        return None
    variables = {
        name: value
        for name, value in os.environ.items()
        if name.startswith(("JAX_", "FLAX_")) and not name.startswith(_HARMLESS_VARIABLES)
    }
    code = {name: canonical(tree) for name, tree in program_modules().items()}
    return digest([code, list(map(release_of, LIBRARIES)), xla_flags(), sorted(variables.items())])
