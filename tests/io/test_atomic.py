"""Faults in the middle of a write leave the output and its run folder whole, and in agreement."""

import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl
import pytest
from faults import at_call, finish, full_disk, start

import assay

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals and file size limits")


def prepare(rows):
    assay.prepare(pl.DataFrame({"x": range(rows)}), "out.csv", recipe=[], no_report=True)


def rows_written():
    """The rows of the output, which its run folder must agree with."""
    assay.load("out.assay")
    rows = pl.read_csv("out.csv").height
    assert json.loads(Path("out.assay/run.json").read_text())["rows"] == rows
    return rows


def in_process(fault, *words, output="out.csv"):
    pl.DataFrame({"x": range(20_000)}).write_csv("in.csv")
    return finish(start(["prepare", "in.csv", "-o", output, *words], fault))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != "in.csv"}


def at_rename(number, name):
    return f"""
renames = []
def hook(event, arguments):
    if event == "os.rename" and ".partial" in str(arguments):
        renames.append(1)
        if len(renames) == {number}:
            signal.raise_signal(signal.{name})
sys.addaudithook(hook)"""


@pytest.mark.parametrize(
    ("rename", "name", "rows"),
    [(1, "SIGKILL", 3), (3, "SIGKILL", 20_000), (4, "SIGKILL", 20_000), (1, "SIGTERM", 3), (3, "SIGINT", 20_000)],
)
def test_a_kill_or_ctrl_c_at_any_rename(folder, rename, name, rows):
    prepare(3)
    assert in_process(at_rename(rename, name))[0] in (-signal.SIGKILL, 130)
    assert name == "SIGKILL" or sorted(path.name for path in folder.iterdir()) == ["in.csv", "out.assay", "out.csv"]
    assert rows_written() == rows
    prepare(5)
    assert sorted(path.name for path in folder.iterdir()) == ["in.csv", "out.assay", "out.csv"]


@pytest.mark.parametrize("limit", [10_000, 1_000_000], ids=["in the table", "in the report"])
def test_a_full_disk(folder, limit):
    prepare(3)
    code, said = in_process(full_disk(limit))
    assert code == 1 and "cannot write out.csv" in said
    assert rows_written() == 3


@pytest.mark.filterwarnings("ignore:Waiting")
def test_runs_aimed_at_one_output_take_turns(folder):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(prepare, range(1, 13)))
    assert 1 <= rows_written() <= 12


def test_a_private_output_stays_private(folder):
    prepare(3)
    Path("out.csv").chmod(0o600)
    prepare(4)
    assert Path("out.csv").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("name", ["SIGKILL", "SIGINT"])
def test_a_kill_or_ctrl_c_between_the_parts_of_a_streamed_table(folder, name):
    prepare(3)
    before = contents(folder)
    fault = at_call("assay.io.writing._delimited", 2, f"signal.raise_signal(signal.{name})")
    assert in_process(fault, "--memory-limit", "100KB")[0] in (-signal.SIGKILL, 130)
    assert name == "SIGINT" or Path(".out.assay.partial/new/out.csv").stat().st_size
    assert rows_written() == 3 and contents(folder) == before


@pytest.mark.parametrize("output", ["out.parquet", "out.xlsx", "out.csv.gz", "out.jsonl", "out.arff"])
def test_a_full_disk_in_each_format(folder, output):
    assay.prepare({"x": [1, 2]}, output, no_report=True)
    before = contents(folder)
    code, said = in_process(full_disk(10_000), output=output)
    assert code == 1 and f"cannot write {output}" in said and contents(folder) == before


def test_a_disk_that_fills_with_scratch_data(folder):
    prepare(3)
    before = contents(folder)
    code, said = in_process(full_disk(10_000), "--memory-limit", "100KB")
    assert code == 1 and "Free some space" in said and contents(folder) == before


def test_processes_that_share_only_the_folder_take_turns(folder, tmp_path_factory):
    runs = []
    for rows in (100, 200):
        pl.DataFrame({"x": range(rows)}).write_csv(f"{rows}.csv")
        pause = at_call("assay.api.run_folder.write_into", 1, "time.sleep(1.5)")
        own = os.environ | {"TMPDIR": str(tmp_path_factory.mktemp("own"))}
        runs.append(start(["prepare", f"{rows}.csv", "-o", "out.csv", "--no-report"], pause, env=own))
    assert [finish(run)[0] for run in runs] == [0, 0] and rows_written() in (100, 200)
