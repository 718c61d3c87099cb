"""Serves the Snakefile and the rules that release 0.1's `rrm init` copied into a study."""

import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from rrm.pipeline import derived, hooks, jobs
from rrm.pipeline.graph import CLI, Graph
from rrm.pipeline.resources import gpu_asked

# Those rules give a job more arguments than it needs today. These are the ones to keep.
_KEPT = {"train": (1, 2), "compute": (2,), "derive": (1,), "choose": (1,), "store": (0,)}


class _Sources(dict[str, list[str]]):
    def __init__(self, graph: Graph) -> None:
        self.graph = graph

    def __missing__(self, product: str) -> list[str]:
        return self.graph.sources(product)


class Invocation:
    def __init__(self, config: Mapping[str, Any], workflow: Any) -> None:
        self.graph = graph = Graph(config, workflow)
        hooks.prepare(graph)
        self.job, self.cli = [sys.executable, "-P", "-m", __name__], CLI
        # Its first training rule now serves any number of seeds to a job.
        self.plan = SimpleNamespace(scale=graph.scale, seeds_per_job=1)
        self.products = _Sources(graph)
        self.summary_stamp, self.report_stamp = graph.summary_stamp, graph.report_stamp
        self.report_page: Path = derived.report_page(graph.all.plan)
        self.priority, self.computation_input = graph.priority, graph.run_that_it_reads
        self.run_config = self.computation_options = self.selection_json = "unused"

    def records(self, wildcards: Any) -> list[str]:
        return self.graph.runs() + self.graph.computations()

    def needs(self, target: str) -> Callable[[Any], list[str]]:
        summary = [derived.SUMMARY / name for name in ("metrics.json", "curves.csv")]
        outputs = [self.report_page, *summary, self.summary_stamp, self.report_stamp]
        if target == "all":
            return lambda wildcards: [*self.records(wildcards), *map(str, outputs)]
        return self.graph.products

    @staticmethod
    def gpus(wildcards: Any, resources: Any) -> int:
        return gpu_asked(resources)

    def starting(self, workflow: Any) -> None:
        hooks.start(self.graph)

    def succeeded(self) -> None:
        hooks.succeed(self.graph)

    def failed(self) -> None:
        hooks.fail(self.graph)


if __name__ == "__main__":
    kind, *given = sys.argv[1:]
    jobs.main(kind, *(given[index] for index in _KEPT[kind]))
