import sys
from pathlib import Path

from rrm.pipeline.failures import exit_on_errors
from rrm.pipeline.graph import JOB, Graph
from rrm.pipeline.resources import gpu_asked, megabytes_asked, workers_of

if workflow.is_main_process:
    from rrm.pipeline import hooks
    from rrm.pipeline.invocation import Invocation

    with exit_on_errors():
        graph = Invocation(config, workflow.output_settings.dryrun, workers_of(workflow))
else:  # a cluster's job, which plans nothing
    graph = Graph()


def planning_environment(wildcards):
    """Jobs use the Python that planned them, since its libraries' versions are in every hash."""
    return sys.prefix if Path(sys.prefix, "conda-meta").is_dir() else None


def last_round(target):
    """Walk a target's rounds. Snakemake comes back here once each checkpoint has run."""
    number = 0
    while not graph.round(target, number).planned.is_last:
        number += 1
        checkpoints.next_round.get(invocation=graph.goal.invocation, target=target, number=number)
    return graph.round(target, number)


def records_of_all(wildcards):
    return last_round("all").outputs


def choices_of_tune(wildcards):
    return last_round("tune").outputs


def records_of_publish(wildcards):
    return last_round("publish").outputs


def latest_plan_file(wildcards):
    return str(graph.latest.path)
