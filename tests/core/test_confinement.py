from pathlib import Path

import polars as pl
import pytest

import assay
from assay import steps
from assay.core.confinement import confined
from assay.core.errors import AssayError

FRAME = pl.DataFrame({"k": [1], "photo": ["../photo.png"]})


def joining(table):
    return lambda: assay.prepare(FRAME, recipe=[steps.Join(table=table, key=["k"])])


ESCAPES = {
    "parent": lambda: assay.profile("../out.csv"),
    "absent, which must not be told apart": lambda: assay.profile("../ouf.csv"),
    "sibling with our name as a prefix": lambda: assay.profile("../inner2/a.csv"),
    "link to a file": lambda: assay.profile("links/file.csv"),
    "link to a folder": lambda: assay.profile("up/out.csv"),
    "folder that holds a link": lambda: assay.profile("links"),
    "pattern": lambda: assay.profile("*/file.csv"),
    "recipe file": lambda: assay.prepare(FRAME, recipe="../r.yaml"),
    "table in a recipe": joining("../out.csv"),
    "database in a recipe": joining("sqlite:///../out.db?table=t"),
    "path in a cell": lambda: assay.prepare(FRAME, recipe=[steps.EncodeImage(columns=["photo"])]),
    "standard input": lambda: assay.profile("-"),
    "output": lambda: assay.convert(FRAME, "../new.csv"),
    "output through a link": lambda: assay.convert(FRAME, "up/new.csv"),
    "output database": lambda: assay.convert(FRAME, "sqlite:///../new.db?table=t"),
}


@pytest.fixture
def inner(folder, monkeypatch):
    for name in ("inner/links", "inner2"):
        Path(name).mkdir(parents=True)
    for name in ("out.csv", "inner/in.csv", "inner2/a.csv"):
        Path(name).write_text("k,v\n1,2\n")
    Path("r.yaml").write_text("steps: []")
    assay.convert(FRAME, "sqlite:///out.db?table=t")
    Path("inner/links/file.csv").symlink_to(folder / "out.csv")
    Path("inner/up").symlink_to(folder)
    monkeypatch.chdir("inner")
    return Path()


@pytest.mark.parametrize("escape", ESCAPES)
def test_nothing_outside_is_read_or_written(escape, inner, folder):
    with confined(inner), pytest.raises(AssayError, match="folder that the Explorer was started in"):
        ESCAPES[escape]()
    assert not list(folder.glob("*new*"))


def test_files_inside_are_used_and_the_limit_ends(inner):
    with confined(inner):
        assay.prepare("up/inner/in.csv", "made/out.csv", no_report=True)
    assert Path("made/out.csv").exists() and joining("../out.csv")().frame["v"].to_list() == [2]
