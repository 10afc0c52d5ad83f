"""A streamed run gives what a run in memory gives."""

import json
import os
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import assay
from assay.steps.example_table import TARGET, example_table

SMALL = {"memory_limit": "200kB"}


@pytest.fixture
def messy(folder):
    lines = example_table(700).write_csv().splitlines()
    lines[300:300] = ["", lines[299] + ",one,too many"]
    Path("in.csv").write_text("\n".join(["An export", *lines]))
    return "in.csv"


@pytest.mark.parametrize(
    "options", [{}, {"target": TARGET}, {"recipe": [{"step": "check", "rule": "age < 69", "action": "drop"}]}]
)
def test_prepare_and_apply(messy, options):
    whole, parts = assay.prepare(messy, "a.parquet", **options), assay.prepare(messy, "b.parquet", **options, **SMALL)
    assert "streamed" in repr(parts) and "streamed" not in repr(whole)
    assert parts.fitted.input == whole.fitted.input
    assert [step.step for step in parts.recipe.steps] == [step.step for step in whole.recipe.steps]
    assert_frame_equal(pl.read_parquet("b.parquet"), whole.frame, abs_tol=1e-4)
    assert_frame_equal(
        *(pl.read_parquet(f"{run}.assay/changes.parquet").drop("new") for run in "ab"), check_row_order=False
    )
    assert Path("a.assay/rejects.csv").read_text() == Path("b.assay/rejects.csv").read_text()
    assay.apply("a.assay", messy, "c.parquet", **SMALL)
    assert_frame_equal(pl.read_parquet("c.parquet"), assay.apply("a.assay", messy).frame)
    assert not [path for path in Path().iterdir() if path.name.startswith((".", "tmp"))]


@pytest.mark.filterwarnings("ignore:.*malformed")
def test_profile(messy):
    assert_frame_equal(assay.profile(messy, **SMALL).columns, assay.profile(messy).columns)


LATE = {
    "a decimal": ("7", "7.5"),
    "a code": ("420", "00420"),
    "a word": ("7", "seven"),
    "the date order": ("03/04/2021", "04/25/2021"),
    "the decimal mark": ("1.234", "1.234,5"),
    "the first value": ("", "7"),
    "a label that looks missing": ("NA", "EU"),
}


@pytest.mark.parametrize(("early", "late"), LATE.values(), ids=LATE)
def test_what_turns_up_late_types_every_part(folder, early, late):
    Path("in.csv").write_text("k;x\n" + f"rowrowrow;{early}\n" * 5000 + f"last;{late}\n")
    assert_frame_equal(assay.convert("in.csv", **SMALL), assay.convert("in.csv"))


def test_records_that_change_shape(folder):
    records = [{"a": 1, "b": 2}] * 4000 + [{"a": "x", "b": 2.5, "c": True}]
    Path("in.jsonl").write_text("\n".join(map(json.dumps, records)))
    assert_frame_equal(assay.convert("in.jsonl", **SMALL), assay.convert("in.jsonl"))


def test_a_bad_size_is_bad_usage(cli, messy):
    assert cli("profile", messy, "--memory-limit", "lots").exit_code == 2


@pytest.mark.filterwarnings("ignore:.*malformed")
@pytest.mark.parametrize(
    "design", [{"size": 40}, {"fraction": 0.2, "key": "Zip"}, {"fraction": 0.5, "stratify": TARGET}]
)
def test_a_sample_is_typed_as_its_file_is(messy, design):
    whole, some = assay.convert(messy), assay.sample(messy, **design)
    assert_frame_equal(some, whole.filter(pl.col("customer_id").is_in(some["customer_id"].implode())))
    assay.sample(messy, "out.parquet", **design, **SMALL)
    assert_frame_equal(pl.read_parquet("out.parquet"), some)
    assert pl.read_csv("out.rejects.csv").height == 1


@pytest.mark.skipif(os.name != "posix", reason="needs a shell")
def test_an_endless_pipe_is_sampled_as_it_goes():
    command = f"(echo n,k; yes 1,a) | {sys.executable} -m assay sample - --fraction 0.01 | head -n 3"
    done = subprocess.run(command, shell=True, capture_output=True, text=True, timeout=100)
    assert done.stdout == "n,k\n1,a\n1,a\n" and "Traceback" not in done.stderr
