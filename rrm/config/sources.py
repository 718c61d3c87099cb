"""Digests of the source that some modules import, found without running any of it."""

import ast
import hashlib
import sys
from collections.abc import Iterable, Iterator
from functools import lru_cache
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from rrm.config.errors import UserError

# Looking names up, and wording errors, changes no result.
_LEFT_OUT = {"rrm.config.registry", "rrm.config.errors", "rrm"}
_PACKAGE_PARENT = Path(__file__).resolve().parents[2]


def _canonical(node: Any) -> Any:
    """The syntax tree without docstrings, in a form that is the same in every Python version."""
    if isinstance(node, list):
        return [_canonical(item) for item in node if not _is_docstring(item)]
    if isinstance(node, ast.Constant):
        return repr(node.value)
    if isinstance(node, ast.AST):
        fields = ((name, _canonical(value)) for name, value in ast.iter_fields(node))
        return type(node).__name__, [field for field in fields if field[1] not in (None, [])]
    return node


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(getattr(node.value, "value", None), str)


def _imports(tree: ast.AST, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parents = package.split(".")
            base = parents[: len(parents) - node.level + 1] if node.level else []
            module = ".".join(filter(None, [*base, node.module]))
            yield module
            for alias in node.names:
                yield _LATE_NAMES.get(f"{module}.{alias.name}", f"{module}.{alias.name}")


# Public names that their package loads on first use.
_LATE_NAMES = {"rrm.memories.tru_step": "rrm.memories.tru"}


@lru_cache(maxsize=1024)
def _read(source: bytes, path: Path, package: str) -> tuple[str, tuple[str, ...]]:
    try:
        tree = ast.parse(source, path)
    except (SyntaxError, ValueError) as error:
        raise UserError(f"{path}:{getattr(error, 'lineno', 1)}: {error}") from None
    return hashlib.sha256(repr(_canonical(tree)).encode()).hexdigest(), tuple(
        _imports(tree, package)
    )


class Sources:
    """Follows imports through rrm, the study's folder, and the packages that it names."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._modules: dict[tuple[str, bool], tuple[str, tuple[str, ...]] | None] = {}

    def locate(self, module: str, search_installed: bool = False) -> Path | None:
        top, *rest = module.split(".")
        folders = [_PACKAGE_PARENT if top == "rrm" else self.root]
        if search_installed and top != "rrm" and (spec := PathFinder.find_spec(top, sys.path)):
            places = spec.submodule_search_locations or [spec.origin or ""]
            folders += [Path(place).parent for place in places]
        for folder in folders:
            stem = folder.joinpath(top, *rest)
            for path in (stem / "__init__.py", stem.with_suffix(".py")):
                if path.is_file():
                    return path
        return None

    def _module(self, module: str, named: bool) -> tuple[str, tuple[str, ...]] | None:
        if (module, named) not in self._modules:
            path, found = self.locate(module, named), None
            if path is not None:
                package = module if path.name == "__init__.py" else module.rpartition(".")[0]
                found = _read(path.read_bytes(), path, package)
            self._modules[module, named] = found
        return self._modules[module, named]

    def closure(self, roots: Iterable[str]) -> dict[str, str]:
        """The digest of each module that `roots` reach."""
        pending = list(roots)
        named = {module.partition(".")[0] for module in pending}
        seen, digests = set(_LEFT_OUT), {}
        while pending:
            module = pending.pop()
            if not module or module in seen:
                continue
            seen.add(module)
            if found := self._module(module, module.partition(".")[0] in named):
                digests[module] = found[0]
                pending += [*found[1], module.rpartition(".")[0]]
        return digests

    def digest(self, roots: Iterable[str]) -> str:
        return hashlib.sha256(repr(sorted(self.closure(roots).items())).encode()).hexdigest()
