"""Faults in the middle of a write leave the earlier table and its run folder whole, and in agreement."""

import json
import signal
import warnings
from pathlib import Path

import polars as pl
import pytest
from faults import at_call, finish, full_disk, start

import assay
from assay.core.errors import AssayError, AssayWarning

ROWS = 120_000
INSERTS = "assay.io.database.sqlite.SQLite.insert", "assay.io.database.postgresql.PostgreSQL.insert"
DROP = "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE backend_xid IS NOT NULL"


@pytest.fixture
def words(folder):
    pl.DataFrame({"x": range(ROWS)}).write_csv("in.csv")
    Path("none.yaml").write_text("steps: []")
    return lambda output: ["prepare", "in.csv", "--recipe", "none.yaml", "--no-report", "-o", output]


def prepare(database, rows):
    assay.prepare(pl.DataFrame({"x": range(rows)}), database.table("t", replace=True), recipe=[], no_report=True)


def rows_written(database):
    (run,) = Path().glob("*.assay")
    with warnings.catch_warnings(action="error"):
        assay.load(run)
    rows = assay.convert(database.table("t")).height
    assert database.sql("SELECT count(*) FROM t") == [str(rows)]
    assert json.loads((run / "run.json").read_text())["rows"] == rows
    return rows


@pytest.mark.parametrize("name", ["SIGKILL", "SIGINT"])
def test_a_kill_or_ctrl_c_among_the_rows(database, words, name):
    prepare(database, 3)
    spill = "arguments[0].dialect == 'sqlite' and arguments[0].run('PRAGMA cache_size = 5')"  # Into the file itself.
    fault = "".join(at_call(f, 1, spill) + at_call(f, 2, f"signal.raise_signal(signal.{name})") for f in INSERTS)
    assert finish(start(words(database.table("t", replace=True)), fault))[0] in (-signal.SIGKILL, 130)
    assert rows_written(database) == 3
    assert not list(Path().glob(".*"))


def test_a_failure_in_the_run_folder_keeps_the_old_table(database, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    prepare(database, 3)
    monkeypatch.setattr("assay.api.run_folder.write_into", fail)
    with pytest.raises(AssayError, match="No space left"):
        prepare(database, 4)
    assert rows_written(database) == 3


def test_a_kill_between_the_two_commits_is_made_known(database, words):
    prepare(database, 3)
    fault = at_call("pathlib.Path.rename", 1, "signal.raise_signal(signal.SIGKILL)")
    finish(start(words(database.table("t", replace=True)), fault))
    with pytest.warns(AssayWarning, match="the table may be newer"):
        assay.load(next(Path().glob("*.assay")))
    prepare(database, 4)
    assert rows_written(database) == 4


def test_a_full_disk(sqlite, words):
    prepare(sqlite, 3)
    for output in (sqlite.table("t", replace=True), "sqlite:///new.db?table=t"):
        code, said = finish(start(words(output), full_disk(200_000)))
        assert code == 1 and "Nothing was replaced" in said
    assert rows_written(sqlite) == 3 and not list(Path().glob("new*"))


@pytest.mark.postgres
@pytest.mark.parametrize("moment", ["insert", "commit"])
def test_a_dropped_connection(postgres, monkeypatch, moment):
    from assay.io.database import postgresql, writing

    prepare(postgres, 3)
    owner, name = (postgresql.PostgreSQL, "insert") if moment == "insert" else (writing, "_commit")
    usual = getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *arguments: (postgres.sql(DROP), usual(*arguments)))
    with pytest.raises(AssayError, match="Nothing was replaced" if moment == "insert" else "may be the old or the new"):
        prepare(postgres, ROWS)
    assert postgres.sql("SELECT count(*) FROM t") == ["3"]
    assert json.loads(next(Path().glob("*.assay/run.json")).read_text())["rows"] == 3


@pytest.mark.postgres
def test_a_connection_dropped_while_reading_gives_no_table(postgres):
    query = "SELECT CASE n WHEN 900000 THEN pg_terminate_backend(pg_backend_pid()) END FROM generate_series(1, 1e6) n"
    with pytest.raises(AssayError, match="connection"):
        assay.convert(postgres.url, "out.csv", query=query)
    assert not Path("out.csv").exists()


def test_of_two_runs_that_make_one_table_the_second_is_refused(database, words):
    pause = "".join(at_call(function, 1, "time.sleep(1.5)") for function in INSERTS)
    runs = [start(["convert", "in.csv", "-o", database.table("t")], pause) for _ in range(2)]
    (first, _), (second, said) = sorted(map(finish, runs))
    assert (first, second) == (0, 1) and 'table "t" exists' in said
    assert database.sql("SELECT count(*) FROM t") == [str(ROWS)]
