from datetime import UTC, date, datetime
from pathlib import Path

import polars as pl
import pytest

import assay
from assay.core.errors import AssayError


@pytest.mark.parametrize(
    ("declared", "usual", "late", "first", "last"),
    [
        ("", "1", "2.5", 1.0, 2.5),
        ("integer", "1", "'many'", "1", "many"),
        ("integer", "1", "''", 1, None),
        ("real", "0.123456789012", "'N/A'", 0.123456789012, None),
        ("", "0.1 + 0.2", "'x'", "0.30000000000000004", "x"),
        ("", "NULL", "'x'", None, "x"),
        ("", "NULL", "0.5", None, 0.5),
        ("", "0.5", "9007199254740993", "0.5", "9007199254740993"),
        ("", "'a'", "x'00ff'", "a", "00ff"),
        ("boolean", "1", "2", 1, 2),
        ("date", "'2024-01-31'", "NULL", date(2024, 1, 31), None),
        ("date", "'2024-01-31'", "'soon'", "2024-01-31", "soon"),
        ("time", "'10:00:00'", "'noon'", "10:00:00", "noon"),
        ("datetime", "NULL", "'2024-01-31T10:00:00+02:00'", None, datetime(2024, 1, 31, 8, tzinfo=UTC)),
        ("decimal(5, 2)", "1.5", "1.234", 1.5, 1.234),
        ("decimal_text(20, 2)", "'1.50'", "'1.234'", "1.50", "1.234"),
    ],
)
def test_a_late_value_of_another_type(sqlite, declared, usual, late, first, last):
    numbers = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 9000)"
    sqlite.sql(f"CREATE TABLE t (x {declared}); {numbers} INSERT INTO t SELECT {usual} FROM n")
    sqlite.sql(f"INSERT INTO t VALUES ({late})")
    for read in ({"table": "t"}, {"query": "SELECT * FROM t", "memory_limit": "100KB"}):
        assay.convert(sqlite.url, "out.parquet", **read)
        values = pl.read_parquet("out.parquet")["x"]
        assert (len(values), repr(values[0]), values[-1]) == (9001, repr(first), last)


@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_reading_touches_no_file(sqlite, folder, journal):
    sqlite.sql(f"PRAGMA journal_mode = {journal}; CREATE TABLE t (x); INSERT INTO t VALUES (1)")
    before = Path("shop.db").read_bytes(), folder.stat().st_mtime_ns
    assert assay.convert(sqlite.url, query="SELECT x FROM t").rows() == [(1,)]
    with pytest.raises(AssayError, match="no such file"):
        assay.convert("sqlite:///shoop.db")
    assert (Path("shop.db").read_bytes(), folder.stat().st_mtime_ns) == before


def test_a_plain_path_is_a_database_too(folder):
    assay.convert({"x": [1]}, Path("new folder", "a #1?.sqlite"), table="t")
    assert assay.convert("new folder/a #1?.sqlite").rows() == [(1,)]


def test_another_file_is_not_written_over(folder):
    Path("notes.db").write_text("Not a database, but dear to its owner.")
    with pytest.raises(AssayError, match="not a SQLite database"):
        assay.convert({"x": [1]}, "sqlite:///notes.db?table=t&replace=true")


def test_the_database_is_not_replaced_by_a_report(sqlite):
    sqlite.sql("CREATE TABLE t (x); INSERT INTO t VALUES (1)")
    with pytest.raises(AssayError, match="would replace the input"):
        assay.profile(sqlite.url, report="shop.db")


def test_text_that_is_not_utf8_is_named(sqlite):
    sqlite.sql("CREATE TABLE t (name text); INSERT INTO t VALUES (CAST(x'5a6feb' AS text))")
    with pytest.raises(AssayError, match='column "name"'):
        assay.convert(sqlite.url)
