"""Slurm calls a job failed that finishes just past its time limit. Its run is whole, and stays."""

FAILS_AT_THE_END = """
import atexit, os, sys
if "train" in sys.orig_argv:
    atexit.register(os._exit, 1)
"""


def test_a_run_is_kept_if_its_job_fails_after_writing_it(study):
    study.write("site/sitecustomize.py", FAILS_AT_THE_END)
    path = f"{study.root / 'site'}:{study.env.get('PYTHONPATH', '')}"
    (run,) = study.plan(groups="exploration", methods="ppo").runs
    command = ("snakemake", run.directory / "run.json", "-c1", "--no-hooks", "--retries", 1)
    selection = ("--config", "groups=exploration", "methods=ppo")
    told = study.run(*command, *selection, status=1, PYTHONPATH=path)
    assert told.count("Training ppo") == 2
    assert study.runs() == [study.root / run.directory]
    (log,) = study.root.glob(".rrm/logs/train/*/*/*.log")
    assert "Compiling" not in log.read_text()  # the second try found the run finished
