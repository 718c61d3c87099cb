"""Validates components' options without importing JAX into this process.

A user's file, or a gymnax environment, imports JAX as soon as its schema is read. Those are asked
in a subprocess (`rrm.testing.probe`), and the answers are cached by the digest of their source.
"""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rrm.config import registry
from rrm.config.errors import OptionError
from rrm.config.identity import digest, package_versions
from rrm.config.schemas.base import EnvFacts, EnvOptions
from rrm.config.sources import Sources


@dataclass(frozen=True)
class Checked:
    name: str
    options: dict[str, Any]  # all of them, with defaults filled in
    facts: EnvFacts | None = None
    needs_memory: bool = False


def cache_dir() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "rrm"
    return Path(os.environ.get("RRM_CACHE") or default)


class Inspector:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.sources = Sources(root)
        self._checked: dict[str, Checked] = {}

    def check(self, component: registry.Component, options: dict[str, Any]) -> Checked:
        key = repr((component, options))
        if key not in self._checked:
            ask = self._check_here if component.schema_path else self._check_elsewhere
            self._checked[key] = ask(component, options)
        return self._checked[key]

    def _check_here(self, component: registry.Component, options: dict[str, Any]) -> Checked:
        parsed = registry.parse(component.schema(), options)
        facts = parsed.facts() if isinstance(parsed, EnvOptions) else None
        needs_memory = component.kind == "bonus" and component.name in registry.NEED_MEMORY
        return Checked(component.name, parsed.model_dump(mode="json"), facts, needs_memory)

    def _check_elsewhere(self, component: registry.Component, options: dict[str, Any]) -> Checked:
        module = component.modules[0]
        if self.sources.locate(module, search_installed=True) is None:
            file = module.replace(".", "/")
            raise OptionError("name", f"there is no {file}.py here, and no such installed module.")
        question = json.dumps(
            [component.kind, component.name, options], sort_keys=True, default=str
        )
        code = self.sources.digest([*component.modules, "rrm.testing.probe"])
        cached = cache_dir() / "components" / f"{digest([question, code, package_versions()])}.json"
        try:
            answer = json.loads(cached.read_text())
        except (OSError, ValueError):
            answer = self._probe(question)
            if "problem" in answer:
                raise OptionError(answer["key"], answer["problem"]) from None
            try:
                cached.parent.mkdir(parents=True, exist_ok=True)
                cached.write_text(json.dumps(answer))
            except OSError:
                pass  # it is only a cache
        facts = EnvFacts(**answer["facts"]) if answer["facts"] else None
        return Checked(component.name, answer["options"], facts, answer["needs_memory"])

    def _probe(self, question: str) -> dict[str, Any]:
        with tempfile.TemporaryDirectory() as folder:
            reply = Path(folder) / "reply.json"
            process = subprocess.run(
                [sys.executable, "-P", "-m", "rrm.testing.probe", question, reply],
                cwd=self.root if (self.root / "params.yaml").exists() else None,
                env=os.environ | {"JAX_PLATFORMS": "cpu"},
                capture_output=True,
                text=True,
                check=False,
            )
            if not reply.exists():
                return {
                    "key": "name",
                    "problem": f"crashed while loading:\n{process.stderr[-2000:]}",
                }
            return json.loads(reply.read_text())
