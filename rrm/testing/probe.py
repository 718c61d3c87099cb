"""Answers `rrm.config.inspector` about a component that can't be read without JAX."""

import json
import sys
import traceback
from dataclasses import asdict
from pathlib import Path
from typing import Any

from rrm.bonuses.base import Bonus
from rrm.config import registry
from rrm.config.errors import OptionError
from rrm.config.schemas.base import BonusOptions, EnvFacts, EnvOptions, MemoryOptions
from rrm.envs.batch import EnvBatch
from rrm.envs.task import Task
from rrm.memories.base import Memory
from rrm.testing.checks import CheckError, check_bonus, check_env, check_memory

BASES = {
    "env": (Task, EnvOptions),
    "bonus": (Bonus, BonusOptions),
    "memory": (Memory, MemoryOptions),
}


def examine(kind: str, name: str, given: dict[str, Any]) -> dict[str, Any]:
    loaded = registry.find(kind, name).load()
    for found, base in zip((loaded.implementation, loaded.schema), BASES[kind], strict=True):
        if not (isinstance(found, type) and issubclass(found, base)):
            raise CheckError(f"{found!r} must be a subclass of {base.__module__}.{base.__name__}")
    options, facts = loaded.parse(given), None
    if kind == "env":
        task = loaded.implementation(options)
        if not name.startswith(registry.GYMNAX):
            check_env(task)
        envs = EnvBatch(task, 1)
        size = envs.initial_state().step.obs.nbytes
        hidden = task.num_hidden_states > 0
        facts = asdict(EnvFacts(envs.actions.discrete, hidden, size, options.facts().full_stack))
    elif kind == "memory":
        check_memory(loaded.implementation(options))
    else:
        check_bonus(loaded.implementation, options)
    needs_memory = getattr(loaded.implementation, "needs_memory", False)
    return {
        "options": options.model_dump(mode="json"),
        "facts": facts,
        "needs_memory": needs_memory,
    }


def answer(question: str) -> dict[str, Any]:
    try:
        return examine(*json.loads(question))
    except OptionError as error:
        return {"key": error.key, "problem": error.problem}
    except CheckError as error:
        return {"key": "name", "problem": f"fails a check: {error}."}
    except Exception as error:  # the user's code may raise anything
        ours = (str(Path(__file__).parents[1]), sys.prefix, sys.base_prefix, "<")
        frames = [
            f for f in traceback.extract_tb(error.__traceback__) if not f.filename.startswith(ours)
        ]
        place = f" at {frames[-1].filename}:{frames[-1].lineno}" if frames else ""
        cause = str(error).partition("\n")[0]
        return {"key": "name", "problem": f"raised {type(error).__name__}{place}: {cause}"}


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(json.dumps(answer(sys.argv[1])))
