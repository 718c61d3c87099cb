import os
import sys
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import settings

from rrm.training import runtime

# Tests keep out of the user's cache and tracking server.
os.environ.setdefault("RRM_CACHE", str(Path(__file__).parents[1] / ".rrm" / "test-cache"))
os.environ.pop("MLFLOW_TRACKING_URI", None)
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ["RRM_SYNC"] = "0"  # a sync takes seconds, so only the tests of it turn it on
# Commands start sooner with bytecode, and users' edits have to be noticed in spite of it.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
# Nearly all of a test's time is compilation.
os.environ.setdefault(
    "XLA_FLAGS",
    "--xla_backend_optimization_level=0 --xla_cpu_parallel_codegen_split_count=1 "
    "--xla_cpu_use_fusion_emitters=false",
)
runtime.collect_less_garbage()
runtime.prepare()

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True, scope="session")
def tracing_here():
    """A worker takes seconds to start, and so would a second trace of a program."""
    from tests import processes

    with (
        mock.patch("rrm.identity.identities.answer_all", processes.answer_here),
        mock.patch("rrm.identity.examine.trace_program", processes.trace_once),
        mock.patch("rrm.config.yaml_file.load", processes.parse_once),
    ):
        yield


@pytest.fixture(autouse=True)
def as_a_new_process(monkeypatch):
    """Keep a study's modules and stores from later tests."""
    from tests import processes

    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield
    processes.forget_own_code()
    processes.close_stores()


@pytest.fixture
def study(tmp_path, monkeypatch):
    """This is a new study, which is the working directory."""
    from tests.studies_on_disk import Study

    made = Study.create(tmp_path / "étude à deux")
    monkeypatch.chdir(made.root)
    return made
