import gzip
import io
import os
import zipfile
from pathlib import Path

import polars as pl
import pytest
from untyped import saved

from assay.core.errors import AssayError
from assay.io import batches, read, write
from assay.io.sources import check_output

pytestmark = pytest.mark.usefixtures("folder")
FRAME = pl.DataFrame({"a": [1, 2], "b": ["x", "y"]})


@pytest.mark.parametrize("true", ["t.csv", "t.tsv.gz", "t.json", "t.jsonl.zst", "t.parquet", "t.xlsx", "t.arff"])
def test_the_content_gives_the_format(true, monkeypatch):
    write(FRAME, Path(true))
    content = Path(true).read_bytes()
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))
    names = ["d [1]/t[2].CSV", "t.xls", "t.json", "t", "t.csv.gz"]
    for source in ["-", *(saved(content, name) for name in names)]:
        assert read(source).frame.rows() == FRAME.rows()


@pytest.mark.parametrize("name", ["t.csv", "t.json", "t.parquet", "t.xlsx", "t.arff", "t.csv.gz"])
def test_an_empty_file(name):
    with pytest.raises(AssayError, match=f"{name}: the file is empty"):
        read(saved("", name))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"%PDF-1.4", "PDF"),
        (b"<!DOCTYPE html>", "web page"),
        (bytes(range(256)), "not text"),
        (gzip.compress(b"a\n1\n")[:-9], "cut short"),
    ],
    ids=range(4),
)
def test_what_is_no_table_is_named(content, message):
    with pytest.raises(AssayError, match=message):
        read(saved(content))


def test_a_missing_file():
    saved("a\n", "sales.csv")
    with pytest.raises(AssayError, match=r'no such file\. Did you mean "sales\.csv"'):
        read("sale.csv")
    with pytest.raises(AssayError, match="no file matches"):
        read("*.tsv")


@pytest.mark.parametrize("source", ["in [a]", "in [a]/*.csv", "**/part*.csv"])
def test_like_files_are_read_in_natural_order(source):
    saved("Title\n\nB;A\nz;3\nw;4;5\n", "in [a]/part10.csv")
    saved("a,b\n1,x\n2,y\n", "in [a]/part2.csv")
    for name in ("README.txt", ".hidden.csv", "out.rejects.csv", "out.assay/part.csv"):
        saved("no\ntable\n", f"in [a]/{name}")
    loaded = read(source)
    assert loaded.numbered.rows() == [(1, "x", 1), (2, "y", 2), (3, "z", 3)]
    assert loaded.lines_of(pl.Series([1, 2, 3])).to_list() == [2, 3, 4]
    assert loaded.malformed.rows() == [(5, 4, "3 fields where the table has 2 (in part10.csv)", "w;4;5")]


def test_unlike_files_are_refused():
    saved("a,b\n1,2\n", "in/1.csv")
    saved("c,d\n1,2\n", "in/2.csv")
    with pytest.raises(AssayError, match=r"2\.csv: its columns are not those of"):
        read("in")


def test_folders_named_key_equals_value_are_columns():
    pl.DataFrame({"n": [1]}).write_parquet(saved("", "in/year=2023/0.parquet"))
    pl.DataFrame({"n": [2]}).write_parquet(saved("", "in/year=2024/0.parquet"))
    assert read("in").frame.to_dicts() == [{"n": 1, "year": 2023}, {"n": 2, "year": 2024}]


@pytest.mark.parametrize(
    ("output", "source"),
    [
        ("in/1.csv", "in/../in/1.csv"),
        ("link.csv", "in/1.csv"),
        ("in", "in/1.csv"),
        ("in/1.csv", "in"),
        ("in/new.csv", "in"),
        ("in/1.csv", "in/*.csv"),
        ("in/new.csv", "in/*.csv"),
        ("in/deep/new.csv", "**/*.csv"),
        ("in", "in/*.csv"),
    ],
)
def test_an_output_may_not_replace_or_join_the_inputs(output, source):
    Path("link.csv").symlink_to(saved("a\n1\n", "in/1.csv"))
    with pytest.raises(AssayError, match="input"):
        check_output(Path(output), [source])


def test_other_outputs_are_allowed():
    saved("a\n1\n", "in/1.csv")
    for output, source in [
        ("in/new.parquet", "in/*.csv"),
        ("in/new.csv", "in/1.csv"),
        ("new.csv", "in"),
        ("new.csv", "-"),
    ]:
        assert check_output(Path(output), [source, FRAME, None]) is None


@pytest.mark.skipif(os.name != "posix", reason="needs select on pipes")
@pytest.mark.parametrize("text", [b"a,b\n" + b"1,x\n" * 20, b'{"a": 1, "b": "x"}\n' * 20])
def test_rows_come_while_a_pipe_is_still_open(text, monkeypatch):
    reader, writer = os.pipe()
    with os.fdopen(reader) as incoming, os.fdopen(writer, "wb", buffering=0) as outgoing:
        monkeypatch.setattr("sys.stdin", incoming)
        outgoing.write(text)
        parts = batches("-")
        assert next(parts).frame.height == 20
        outgoing.write(text.splitlines(keepends=True)[-1])
        assert next(parts).row_numbers.to_list() == [21]


@pytest.mark.parametrize("inner", ["t.csv", "t.jsonl", "t.parquet", "t.xlsx"])
def test_a_zip_of_one_table_is_that_table(inner):
    write(FRAME, Path(inner))
    with zipfile.ZipFile("t.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("README.txt", "About the data")
        archive.writestr(f"__MACOSX/._{inner}", "x")
        archive.write(inner, f"data/{inner}")
    assert read("t.zip").frame.rows() == FRAME.rows()


def test_a_zip_of_several_tables_or_a_damaged_one_is_refused():
    with zipfile.ZipFile("t.zip", "w") as archive:
        archive.writestr("a.csv", "x\n12345\n")
    with pytest.raises(AssayError, match="damaged"):
        read(saved(Path("t.zip").read_bytes().replace(b"12345", b"12346"), "bad.zip"))
    with zipfile.ZipFile("t.zip", "a") as archive:
        archive.writestr("b.csv", "x\n2\n")
    with pytest.raises(AssayError, match=r"a\.csv.*b\.csv.*Unpack"):
        read("t.zip")
