"""The documented step, installed as another package, works on the command line."""

import os
import re
import subprocess
import sys
from pathlib import Path

import polars as pl


def test_a_step_from_another_package(folder):
    page = (Path(__file__).parents[2] / "docs" / "recipes.md").read_text("utf-8")
    Path("my_steps.py").write_text(re.search(r"(from typing import Any.*?)\n\n\nprint", page, re.S)[1])
    Path("mine-1.dist-info").mkdir()
    Path("mine-1.dist-info/METADATA").write_text("Name: mine\nVersion: 1\n")
    Path("mine-1.dist-info/entry_points.txt").write_text("[assay.steps]\nmine = my_steps\n")
    Path("r.yaml").write_text("steps: [{step: cap_top, share: 0.5}]")
    Path("in.csv").write_text("x\n2\n4\n9\n")

    def run(words, path=str(folder)):
        command = [sys.executable, "-P", "-m", "assay", *words.split()]
        return subprocess.run(command, env=os.environ | {"PYTHONPATH": path}, capture_output=True, text=True)

    assert run("prepare in.csv --recipe r.yaml -o a.csv --no-report").returncode == 0
    assert run("apply a.assay in.csv -o b.csv --no-report").returncode == 0
    assert pl.read_csv("b.csv")["x"].to_list() == [2, 4, 4]
    assert "The share of values" in run("steps cap_top").stdout
    assert 'no step "cap_top"' in run("apply a.assay in.csv", path="").stderr
