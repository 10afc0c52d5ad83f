"""Faults in the middle of a write leave the output and its run folder whole, and in agreement."""

import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl
import pytest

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


def in_process(fault):
    program = f"import signal, sys, assay.cli\n{fault}\nassay.cli.main()"
    command = [sys.executable, "-c", program, "prepare", "in.csv", "-o", "out.csv"]
    pl.DataFrame({"x": range(20_000)}).write_csv("in.csv")
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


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
    done = in_process(at_rename(rename, name))
    assert done.returncode in (-signal.SIGKILL, 130) and "Traceback" not in done.stderr
    assert name == "SIGKILL" or sorted(path.name for path in folder.iterdir()) == ["in.csv", "out.assay", "out.csv"]
    assert rows_written() == rows
    prepare(5)
    assert sorted(path.name for path in folder.iterdir()) == ["in.csv", "out.assay", "out.csv"]


@pytest.mark.parametrize("limit", [10_000, 1_000_000], ids=["in the table", "in the report"])
def test_a_full_disk(folder, limit):
    prepare(3)
    done = in_process(f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, {limit}))")
    assert done.returncode == 1 and "cannot write out.csv" in done.stderr and "Traceback" not in done.stderr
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
