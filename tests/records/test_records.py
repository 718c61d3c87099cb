import json
import math

import numpy as np
import pytest

from rrm.config.errors import UserError
from rrm.records import files
from rrm.records.run import read_run
from tests.records_on_disk import write_example


@pytest.fixture
def directory(tmp_path):
    curve = [{"step": 10, "return": math.nan}, {"step": 20, "return": 0.25}]
    return write_example(tmp_path, curve=curve, final={"return": math.nan}).directory


def test_a_run_reads_back_and_is_standard_json(directory):
    run = read_run(directory)
    assert (directory / "curve.csv").read_text() == "step,return\n10,\n20,0.25\n"
    assert run.curve()[1] == {"step": 20, "return": 0.25}
    assert math.isnan(run.final["return"])
    assert json.loads((directory / "run.json").read_text())["final"]["return"] is None
    np.testing.assert_array_equal(run.weights()["agent/kernel"], np.eye(2))


@pytest.mark.parametrize("name", ["run.json", "curve.csv", "weights.npz"])
@pytest.mark.parametrize("content", [b"", b"[]", b"\xff\x00"])
def test_damage_names_its_file(directory, name, content):
    (directory / name).write_bytes(content)
    with pytest.raises(files.DamagedError, match=name):
        read_run(directory)


def test_a_newer_format_asks_for_an_upgrade_and_is_not_called_damaged(directory):
    path = directory / "run.json"
    path.write_text(path.read_text().replace('"format": 2', '"format": 3'))
    with pytest.raises(UserError, match="Upgrade rrm") as caught:
        read_run(directory)
    assert not isinstance(caught.value, files.DamagedError)


def test_a_failed_write_keeps_the_old_file(tmp_path):
    files.write_bytes(tmp_path / "file", b"old")
    with pytest.raises(OSError, match=r"full: .*/file"), files.replacing(tmp_path / "file") as file:
        file.write(b"new")
        raise OSError(28, "full")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]
