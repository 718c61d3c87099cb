"""A run's identity is its behaviour: its program's fingerprint, and the arguments that it gets."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

from rrm.config.errors import OptionError, UserError
from rrm.config.run import RunConfig
from rrm.planning.probe import Probe, Question
from rrm.records.hashing import digest, with_packages
from rrm.records.plan import RUNS, PlannedCondition, PlannedRun, run_directory


def describe(kind: str, name: str) -> Question:
    return Question("components:describe", [kind, name])


class Identities:
    def __init__(self, root: Path) -> None:
        self.root, self.probe = root, Probe(root)

    def family(self, kind: str, name: str) -> str:
        """The built-in that a component descends from, or else its own name."""
        return self.probe.ask(describe(kind, name))["family"]

    def traced(self, config: RunConfig) -> dict[str, float]:
        """By `--set` key. A stored config may be older than an option, which has its default."""
        return {
            f"{key}.{option}": section.get(option, default)
            for key, kind, section in config.components()
            for option, default in self.probe.ask(describe(kind, section["name"]))["traced"].items()
        }

    def _question(self, config: RunConfig) -> Question:
        arguments = {"task", "method", "rung", "seed", "steps", *self.traced(config)}
        fixed = {key: value for key, value in config.flat().items() if key not in arguments}
        return Question("programs:fingerprint", [config.model_dump()], [fixed, config.evaluate])

    def prepare(self, configs: Iterable[RunConfig]) -> None:
        notice = "Tracing {} programs to see which runs they make. This is cached."
        self.probe.prepare(list(map(self._question, configs)), notice)

    def program(self, config: RunConfig, found: dict[str, Any] | None = None) -> dict[str, Any]:
        """What `rrm.probing.programs.fingerprint` says of it, or has already `found`."""
        try:
            question = self._question(config)
            found = found or self.probe.ask(question)
        except OptionError as error:
            raise UserError(f"on {config.task}, {error.problem}") from None
        data = found["opaque"] and self.probe.data_digest(question)
        return found | {"fingerprint": with_packages(found["digest"], data)}

    def knobs(self, config: RunConfig, program: dict[str, Any]) -> list[float]:
        """The traced values that the program uses."""
        values = self.traced(config)
        return [float(values[key]) for key in program["knobs"]]

    def hashes(
        self, config: RunConfig, seeds: Iterable[int], program: dict[str, Any] | None = None
    ) -> list[str]:
        program = program or self.program(config)
        used = self.knobs(config, program)
        return [digest([program["fingerprint"], used, config.steps, seed]) for seed in seeds]

    def still_gives(self, config: RunConfig, run_hash: str) -> bool:
        try:
            return self.hashes(config, [config.seed]) == [run_hash]
        except UserError:  # one of its components or options is gone
            return False

    @cached_property
    def _stored(self) -> dict[str, Path]:
        manifests = sorted((self.root / RUNS).glob("*/*/*/run.json"))
        return {x.parent.name.partition("-")[2]: x.parent.relative_to(self.root) for x in manifests}

    def directory(self, config: RunConfig, run_hash: str) -> Path:
        """A run stays under the labels with which it was first planned."""
        return self._stored.setdefault(run_hash, run_directory(config, run_hash))

    def runs(self, condition: PlannedCondition) -> list[PlannedRun]:
        seeds = range(condition.config.seed, condition.config.seed + condition.seeds)
        configs = zip(
            map(condition.config.seeded, seeds), self.hashes(condition.config, seeds), strict=True
        )
        return [
            PlannedRun(
                condition.group, condition.panel, condition.point, *run, self.directory(*run)
            )
            for run in configs
        ]
