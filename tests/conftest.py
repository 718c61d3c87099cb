import compileall
import os
from collections import defaultdict
from itertools import count
from pathlib import Path
from py_compile import PycInvalidationMode

import pytest
from hypothesis import settings

from rrm.training import runtime

# Tests keep out of the user's cache and tracking server.
os.environ.setdefault("RRM_CACHE", str(Path(__file__).parents[1] / ".rrm" / "test-cache"))
os.environ.pop("MLFLOW_TRACKING_URI", None)
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ["RRM_SYNC"] = "0"  # a sync takes seconds, so only the tests of it turn it on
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


def pytest_addoption(parser):
    parser.addoption("--every-case", action="store_true", help="also run the slowest cases")


def pytest_configure(config):
    # Planning imports rrm anew for each question, which is slow under PYTHONDONTWRITEBYTECODE.
    if not hasattr(config, "workerinput"):
        package = config.rootpath / "rrm"
        compileall.compile_dir(package, quiet=1, invalidation_mode=PycInvalidationMode.CHECKED_HASH)


def pytest_collection_modifyitems(config, items):
    if config.getoption("--every-case"):
        return
    cases = defaultdict(count)
    for item in items:
        mark = item.get_closest_marker("one_in")
        passed_over = mark and next(cases[item.function]) % mark.args[0]
        if passed_over or item.get_closest_marker("thorough"):
            item.add_marker(pytest.mark.skip(reason="runs with --every-case"))


@pytest.fixture
def study(tmp_path, monkeypatch):
    """A new study, as the working directory."""
    from tests.studies_on_disk import Study

    made = Study.create(tmp_path / "étude à deux")
    monkeypatch.chdir(made.root)
    return made
