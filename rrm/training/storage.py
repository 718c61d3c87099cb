"""Pytrees as named arrays: a run's final weights, and checkpoints of its whole state."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import jax
import numpy as np

from rrm.core.types import Tree
from rrm.records import files
from rrm.records.run import Run, curve_bytes
from rrm.training.progress import Progress
from rrm.training.state import by_name, name_of
from rrm.training.trainer import Trainer

_HOST = "host"  # the entry of a checkpoint that holds JSON


def to_arrays(tree: Tree) -> dict[str, np.ndarray]:
    return {name: np.asarray(leaf) for name, leaf in sorted(by_name(tree).items())}


def from_arrays(like: Tree, arrays: dict[str, np.ndarray], source: Path) -> Tree:
    """Fill the structure of `like` from `arrays`."""

    def restore(path: Any, leaf: Any) -> np.ndarray:
        stored = arrays.get(name_of(path))
        if stored is None or stored.shape != leaf.shape or stored.dtype != leaf.dtype:
            raise files.DamagedError(f"{source} has no fitting entry {name_of(path)}")
        return stored

    return jax.tree.map_with_path(restore, like)


def outcome(trainer: Trainer) -> tuple[dict[str, Any], bytes, dict[str, np.ndarray]]:
    """All that training decides of a record: fields of run.json, curve.csv, and the weights."""
    fields = {
        "status": "diverged" if trainer.progress.diverged else "finished",
        "steps": trainer.steps,
        "final": trainer.final(),
        "evaluation": trainer.evaluation(),
    }
    return fields, curve_bytes(trainer.curve()), to_arrays(trainer.program.weights(trainer.state))


def load_weights(run: Run) -> tuple[Trainer, dict[str, Tree]]:
    """An uncompiled trainer for a finished run, and its `agent`, `bonus` and `bonus_scale`."""
    trainer = Trainer(run.config)
    like = jax.eval_shape(trainer.program.weights, trainer.program.state_shapes)
    return trainer, jax.device_put(from_arrays(like, run.weights(), run.directory))


def save_checkpoint(path: Path, trainer: Trainer, notes: dict[str, Any]) -> None:
    host = json.dumps({"progress": asdict(trainer.progress), "notes": notes}).encode()
    files.write_arrays(path, to_arrays(trainer.state) | {_HOST: np.frombuffer(host, np.uint8)})


def load_checkpoint(path: Path, trainer: Trainer, run_hash: str) -> dict[str, Any]:
    """Put the trainer where the checkpoint left off, and return the notes saved with it."""
    arrays = files.read_arrays(path)
    host = json.loads(arrays[_HOST].tobytes()) if _HOST in arrays else None
    if host is None or host["notes"]["hash"] != run_hash:
        raise files.DamagedError(f"{path} belongs to another run")
    trainer.state = from_arrays(trainer.program.state_shapes, arrays, path)
    trainer.progress = Progress(**host["progress"])
    return host["notes"]
