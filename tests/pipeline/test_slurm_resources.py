"""The docs' ways to ask Slurm for a GPU, against the plugin's own validation."""

import re
from types import SimpleNamespace

import pytest
from ruamel.yaml import YAML
from snakemake.cli import parse_args
from snakemake_executor_plugin_slurm.utils import set_gres_string
from snakemake_executor_plugin_slurm.validation import validate_slurm_extra
from snakemake_interface_common.exceptions import WorkflowError

from rrm.pipeline.resources import gpu_asked
from tests.studies_on_disk import CHECKOUT


class Resources(dict):
    __getattr__ = dict.get


def sbatch_options(resources):
    job = SimpleNamespace(resources=Resources(resources))
    validate_slurm_extra(job)
    return set_gres_string(job).strip()


def test_each_way_in_the_docs_passes_the_plugin_and_trains_on_the_gpu():
    section = (CHECKOUT / "docs/clusters.md").read_text().partition("## Slurm")[2]
    cells = re.findall(r"^\| (`.*?) \|", section, re.MULTILINE)
    ways = [YAML(typ="safe").load(f"{{{cell.replace('`', '')}}}") for cell in cells]
    assert [sbatch_options(way) for way in ways] == [
        "--gpus=1",
        "--gpus=a100:1",
        "--gres=gpu:1",
        "--gres=gpu:a100:1",
        "--gres=shard:1",
        "--gres=mps:50",
    ]
    assert all(map(gpu_asked, ways))


@pytest.mark.parametrize(
    ("resources", "asked"),
    [
        ({"slurm_extra": "'--gpus-per-node=1'"}, 1),
        ({"slurm_extra": "'-G 1'"}, 1),
        ({"slurm_extra": "--tres-per-task=gres/shard:1"}, 1),
        ({"gpu": 0, "gres": "scratch:1", "slurm_extra": "--reservation=gpu-free"}, 0),
        ({"gres": "sharded_disk:1"}, 0),
    ],
)
def test_what_else_the_plugin_lets_through_counts_only_if_it_is_a_gpu(resources, asked):
    sbatch_options(resources)
    assert gpu_asked(resources) == asked


@pytest.mark.parametrize("option", ["--gres=gpu:1", "--gpus=1"])
def test_the_plugin_refuses_what_the_docs_say_it_does(option):
    with pytest.raises(WorkflowError, match="not allowed"):
        sbatch_options({"slurm_extra": option})


def test_the_plugin_knows_every_key_of_the_shipped_profile(study):
    _, arguments = parse_args(["--profile", "profiles/slurm"])
    assert (arguments.executor, arguments.slurm_status_command) == ("slurm", "squeue")
