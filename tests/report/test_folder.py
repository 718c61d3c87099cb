"""Rebuilding a report removes its own outdated files, and loses no other."""

import base64
from pathlib import Path
from tempfile import mkdtemp

import pandas as pd
import pytest

from rrm.analysis.results import Results
from rrm.report import page
from rrm.report.folder import WRITTEN, install


def put(folder, contents):
    for name, text in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def held(folder):
    found = (x for x in folder.rglob("*") if x.is_file() and x.name != WRITTEN)
    return {x.relative_to(folder).as_posix(): x.read_text() for x in found}


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "report/published"


def rebuild(folder, contents):
    """Return what has been set aside so far."""
    root = folder.parents[1]
    put(draft := Path(mkdtemp(dir=root)), contents)
    install(draft, folder, root)
    return {k: x for kept in root.glob(".rrm/reports/*") for k, x in held(kept).items()}


def test_only_unedited_files_of_its_own_are_deleted_or_overwritten(folder, capsys):
    names = ["index.html", "README.md", "figures/old.png", "tables/old.csv", "tables/t.csv"]
    assert rebuild(folder, dict.fromkeys(names, "first")) == {}
    mine = dict.fromkeys(["notes.txt", "figures/mine.png", "tables/more/mine.csv"], "mine")
    in_the_way = dict.fromkeys(["README.md", "tables/old.csv", "figures/new.png"], "edited")
    put(folder, mine | in_the_way)
    new = dict.fromkeys(["index.html", "README.md", "figures/new.png", "tables/t.csv"], "second")
    assert rebuild(folder, new) == in_the_way
    assert held(folder) == mine | new
    (kept,) = folder.parents[1].glob(".rrm/reports/*")
    assert f"{kept}: README.md, figures/new.png, tables/old.csv." in capsys.readouterr().out

    assert rebuild(folder, {"index.html": "third"}) == in_the_way
    assert (held(folder), capsys.readouterr().out) == (mine | {"index.html": "third"}, "")


@pytest.mark.parametrize("listed", [{}, {WRITTEN: "cut sho"}])
def test_without_a_list_the_page_says_which_files_were_its_own(folder, listed):
    picture = base64.b64encode(b"pixels").decode()
    links = '<a href="figures/%C3%A9.pdf"></a><a href="tables/same.csv"></a>'
    html = f'<title>rrm: report</title>{links}<img src="data:image/png;base64,{picture}">'
    old = {"index.html": html, "figures/é.pdf": "old", "figures/picture-a.png": "pixels"}
    stays = {"figures/picture-mine.png": "mine", "tables/same.csv": "same"}
    put(folder, old | stays | listed)
    assert rebuild(folder, {"index.html": "new", "tables/same.csv": "same"}) == old
    assert held(folder) == stays | {"index.html": "new"}


def test_a_folder_or_a_file_in_the_way_is_kept(folder):
    put(folder, mine := {"figures": "mine", "tables/t.csv/inner": "mine"})
    assert rebuild(folder, new := {"figures/a.png": "new", "tables/t.csv": "new"}) == mine
    assert held(folder) == new


def test_a_report_keeps_a_users_file_and_outlasts_a_failed_rebuild(study, monkeypatch):
    results, folder = Results(study.root, study.untraced_plan()), study.root / "report/smoke"
    put(folder, {"tables/mine.csv": "mine"})

    def write(name):
        def chapter(chapter, results):
            chapter.table(pd.DataFrame({"x": [1]}), name, "")

        monkeypatch.setattr(page, "pages_of", lambda results: {"index": [("", "", chapter)]})
        page.write_report(results, folder)

    write("first"), write("second")
    with pytest.raises(AttributeError):
        write(None)
    assert set(held(folder / "tables")) == {"mine.csv", "second.csv", "second.tex"}
