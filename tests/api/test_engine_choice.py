"""What is refused before Spark is needed at all."""

import runpy
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("words", "code", "message"),
    [
        ("a.csv --master yarn", 2, "--master goes with --engine spark"),
        ("a.csv --engine spark --master head:7077", 2, "spark://HOST:PORT"),
        ("- --engine spark", 1, "cannot read a pipe"),
        ("sqlite:///a.db --table t --engine spark", 1, "plain paths only"),
        ("a.csv --engine spark -o sqlite:///b.db --table t", 1, "plain paths only"),
        ("a.csv --engine spark -o mine.csv/", 1, "mine.csv is in the way"),
        ("b.csv --engine spark", 1, "no such file"),
    ],
)
def test_refusals(cli, words, code, message):
    Path("a.csv").write_text("x\n1\n")
    Path("mine.csv").mkdir()
    Path("mine.csv/notes.txt").touch()
    done = cli("prepare", *words.split())
    assert done.exit_code == code and message in done.stderr


def test_without_pyspark_the_extra_is_named(folder):
    Path("a.csv").write_text("x\n1\n")
    program = "import sys; sys.modules['pyspark'] = None; from assay.cli import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", program, "profile", "a.csv", "--engine", "spark"], capture_output=True, text=True
    )
    assert done.returncode == 1 and 'pip install ".[spark]"' in done.stderr


def test_the_table_of_what_runs_where_is_current():
    docs = Path(__file__).parents[2] / "docs"
    assert runpy.run_path(str(docs / "generate.py"))["engines"]() == (docs / "engines.md").read_text("utf-8")
