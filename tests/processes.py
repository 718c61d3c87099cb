"""Lets one process stand in for several, since each new one takes seconds to import JAX."""

import copy
import importlib
import sys
import time
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from unittest import mock

import jax

from rrm.config import registry, yaml_file
from rrm.identity import declared
from rrm.identity.fingerprint import trace_program

_traced = {}
_parsed = {}
_load_yaml = yaml_file.load


def parse_once(path, prose=()):
    """Most tests read the same params.yaml several times, at a fifth of a second each."""
    if not path.is_file():
        return _load_yaml(path, prose)
    key = path.read_bytes(), prose
    if key not in _parsed:
        _parsed[key] = _load_yaml(path, prose)
    return replace(_parsed[key], path=path, data=copy.deepcopy(_parsed[key].data))


def trace_once(config):
    """Share the traced and compiled program of built-in components among all tests."""
    if any(registry.is_own(kind, x["name"]) for _, kind, x in config.components()):
        return trace_program(config)
    settings = config.model_dump_json(exclude={"seed", "steps", "task", "method", "rung"})
    key = settings, str(jax.config.values)
    if key not in _traced:
        _traced[key] = trace_program(config)
    return _traced[key]


def answer_here(questions, what):
    """Do what the tracing workers do."""
    user_error = sys.modules["rrm.config.errors"].UserError
    for question in questions:
        try:
            yield question, question.examine(*question.arguments)
        except user_error as error:
            yield question, error


def _is_temporary(module):
    places = [vars(module).get("__file__"), *getattr(vars(module).get("__path__"), "_path", [])]
    return any(isinstance(x, str) and "pytest-of-" in x for x in places)


def forget_own_code():
    """Make the next import of a study's file read it again, as a new process would."""
    for name in [name for name, x in list(sys.modules.items()) if x and _is_temporary(x)]:
        del sys.modules[name]
    importlib.invalidate_caches()
    declared.LOADED_SINCE = time.time()


def close_stores():
    """MLflow keeps a store open under its URI, and every study's is the same relative one."""
    if "mlflow" in sys.modules:
        from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore
        from mlflow.tracking._tracking_service.registry import TrackingStoreRegistry

        SqlAlchemyStore._engine_map.clear()
        TrackingStoreRegistry._get_store_with_resolved_uri.cache_clear()


@contextmanager
def imported_anew(folder: Path):
    """Import rrm afresh, from `folder` if that has it. So is optax, if `folder` has that."""
    packages = {"rrm", *(path.name for path in folder.glob("optax"))}

    def unload():
        names = [name for name in sys.modules if name.partition(".")[0] in packages]
        return {name: sys.modules.pop(name) for name in names}

    original = unload()
    try:
        with mock.patch.object(sys, "path", [str(folder), *sys.path]):
            importlib.invalidate_caches()
            importlib.import_module("rrm.identity.identities").answer_all = answer_here
            yield
    finally:
        unload()
        sys.modules.update(original)
