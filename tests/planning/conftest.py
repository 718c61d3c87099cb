import pytest

from rrm.planning import probe
from tests.planning.mutable import Mutable


@pytest.fixture
def code(tmp_path, monkeypatch):
    monkeypatch.setattr(probe, "PACKAGE_PARENT", tmp_path)
    monkeypatch.chdir(tmp_path)
    return Mutable.create(tmp_path)
