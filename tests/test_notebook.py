"""The example notebook runs in an empty folder, from a built wheel."""

import os
import subprocess
import sys
import zipfile

import nbformat
from nbclient import NotebookClient

from tests.studies_on_disk import CHECKOUT

SMOKE = """
TASK, RUNG, SCALE = "clock", 0, "smoke"
COMPARISON = {"retrain": True, "against": "ppo", "cores": 2}
"""
CHECKS = """
import os

assert "unpacked" in rrm.__file__
assert first.hash != second.hash
assert list(result.scores.query("method == 'ppo-novelty'").hash) == [second.hash]
assert list(result.verdicts.baseline) == ["ppo"]
assert second.to_frame()["bonus/seen_before"].between(0, 1).all()
assert "bonus/seen_before" in result.page.read_text()
assert "data:image/gif" in result.page.read_text()
assert len(rrm.load_results()) == 3
assert "params.yaml" not in os.listdir()
"""


def test_a_class_of_a_notebook_goes_from_its_cell_to_a_comparison(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=CHECKOUT, check=True, capture_output=True)
    (wheel,) = tmp_path.glob("*.whl")
    assert wheel.stat().st_size < 10e6
    zipfile.ZipFile(wheel).extractall(tmp_path / "unpacked")
    (tmp_path / "empty").mkdir()

    notebook = nbformat.read(CHECKOUT / "examples/workbench.ipynb", 4)
    (parameters,) = (x for x in notebook.cells if "parameters" in x.metadata.get("tags", []))
    parameters.source = SMOKE
    notebook.cells.append(nbformat.v4.new_code_cell(CHECKS))
    env = os.environ | {"PYTHONPATH": str(tmp_path / "unpacked")}
    NotebookClient(notebook).execute(cwd=tmp_path / "empty", env=env)

    shown = [x.data for cell in notebook.cells for x in cell.get("outputs", []) if "data" in x]
    assert sum("image/png" in data for data in shown) == 1  # the plot, and only once
    printed = [x.text for cell in notebook.cells for x in cell.get("outputs", []) if "text" in x]
    assert "\x1b" not in "".join(printed)  # a terminal's progress bar would fill the cell
    pages = [data["text/html"] for data in shown if "text/html" in data]
    assert ["image/gif" in page for page in pages] == [False, True, False]
