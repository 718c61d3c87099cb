import pytest

from tests.identity.mutable import Mutable


@pytest.fixture
def code(tmp_path, monkeypatch):
    made = Mutable.create(tmp_path / "study")
    monkeypatch.chdir(made.root)
    return made
