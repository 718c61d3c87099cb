"""Hashes the definitions that some classes reach, for code that JAX can't trace.

It leaves out what can't change a result: comments, docstrings, type hints, the wording
of errors, unused definitions and imports, and which file a definition is in.
"""

import ast
import hashlib
import importlib
import importlib.util
import inspect
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from rrm.config import live, registry

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_LIBRARIES = {"jax", "jaxlib", "flax", "optax", "gymnax", "numpy", "pydantic", "pandas", "scipy"}
_LIBRARIES |= {"PIL", "matplotlib", "seaborn", *sys.stdlib_module_names}
# Looking a name up, and wording errors, changes no result. What loading a run gives is already
# named by that run's hash.
_LEFT_OUT = {"rrm.config.registry", "rrm.config.errors", "rrm.records.run", "rrm.training.storage"}


@dataclass(frozen=True)
class Source:
    digest: str
    files: list[Path]  # that hold the definitions


def _registers(node: Any) -> bool:
    """`singledispatch` finds such a function without its name, and reads its signature's types."""
    return "register" in "".join(map(ast.unparse, node.decorator_list))


class _Bare(ast.NodeTransformer):
    def __init__(self, module: ModuleType) -> None:
        self.module = module

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else self.generic_visit(node)

    def visit_Raise(self, node: ast.Raise) -> ast.AST:
        return ast.Raise(node.exc.func if isinstance(node.exc, ast.Call) else node.exc)

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        return ast.Assert(node.test)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        return ast.Assign([node.target], node.value or ast.Constant(...))

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        for argument in ast.walk(node.args):
            if isinstance(argument, ast.arg) and not _registers(node):
                argument.annotation = None
        return self.generic_visit(node)

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        if hasattr(getattr(self.module, node.name, None), "model_fields"):  # these types convert
            node.bases += [x.annotation for x in node.body if isinstance(x, ast.AnnAssign)]
        return self.generic_visit(node)


def _imports(tree: ast.AST, module: ModuleType) -> Iterator[tuple[str, tuple[str, str]]]:
    """Yield each imported name, with its module and its name there. A module itself has no name."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield alias.asname or alias.name.partition(".")[0], (alias.name, "")
        elif isinstance(node, ast.ImportFrom):
            relative = "." * node.level + (node.module or "")
            source = importlib.util.resolve_name(relative, module.__package__)
            for alias in node.names:
                yield alias.asname or alias.name, (source, alias.name.strip("*"))


@cache
def _read(
    name: str, loaded: ModuleType | None
) -> tuple[dict[str, list[ast.stmt]], dict[str, list[tuple[str, str]]]]:
    """Return a module's statements and imports, by the name that they bind.

    Under "" are the statements that may act whoever uses the module. `loaded` tells apart two
    modules that had the same name in turn.
    """
    statements, imports = defaultdict(list), defaultdict(list)
    try:
        module = importlib.import_module(name)
        tree = ast.parse(inspect.getsource(module))
    except (ImportError, OSError, TypeError):  # optional, empty or compiled
        return {}, {}
    for bound, origin in _imports(tree, module):
        imports[bound].append(origin)
    for node in _Bare(module).visit(tree).body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            continue
        bound = ""
        if isinstance(node, _DEFINITIONS):
            bound = "" if _registers(node) else node.name
        elif isinstance(node, ast.Assign) and len(node.targets) == 1:
            bound = getattr(node.targets[0], "id", "")
        statements[bound].append(node)
    return dict(statements), dict(imports)


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def canonical(node: Any) -> Any:
    """Return the syntax tree without docstrings, in a form that all Python versions share."""
    if isinstance(node, list):
        return [canonical(item) for item in node if not _is_docstring(item)]
    if isinstance(node, ast.Constant):
        return repr(node.value)
    if isinstance(node, ast.AST):
        fields = ((name, canonical(value)) for name, value in ast.iter_fields(node))
        return type(node).__name__, [field for field in fields if field[1] not in (None, [])]
    return node


def definitions(*classes: type) -> Source:
    queue = [(found.__module__, found.__qualname__.partition(".")[0]) for found in classes]
    reached: list[Any] = []
    seen: set[tuple[str, str | None]] = set()
    for module, name in queue:  # without a name, all of the module
        if (module, name) in seen or module in _LEFT_OUT:
            continue
        if module.partition(".")[0] in _LIBRARIES:
            reached.append((module, name))
            continue
        statements, imports = _read(module, sys.modules.get(module))
        nodes = [] if (module, None) in seen else [*statements.get("", [])]
        seen |= {(module, name), (module, None)}
        if not name:
            queue += [(module, bound) for bound in (*statements, *imports) if bound]
        elif name in statements or name in imports:
            nodes += statements.get(name, [])
            queue += imports.get(name, [])
        elif f"{module}.{name}" in sys.modules:
            queue.append((f"{module}.{name}", ""))
        queue += imports.get("*", [])
        for node in nodes:
            reached.append(canonical(node))
            queue += [(module, x.id) for x in ast.walk(node) if isinstance(x, ast.Name)]
    files = {getattr(sys.modules.get(module), "__file__", None) for module, _ in seen}
    found = hashlib.sha256(repr(reached).encode()).hexdigest()
    return Source(found, [Path(file) for file in files if file])


def component(kind: str, name: str) -> Source:
    if live.is_live(name):  # it has no file
        return Source(name, [])
    return _of_class(registry.load(kind, name), name if registry.suite_of(name) else "")


@cache
def _of_class(found: Any, outside_id: str) -> Source:
    """Another package's task is a class made at run time, around the environment itself."""
    if outside_id:
        return Source(definitions(*found.__bases__).digest + outside_id, [])
    if found.__bases__[0].__name__ == "ForeignTask":
        return definitions(*found.__bases__, found.original)
    return definitions(found)
