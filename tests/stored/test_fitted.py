"""What earlier releases stored still opens, and gives the results that it gave then."""

import json
import lzma
import shutil
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import assay
from assay.recipe.storage import FORMAT, from_document

pytestmark = pytest.mark.filterwarnings("ignore::assay.AssayWarning")


@pytest.fixture(autouse=True, params=range(1, FORMAT + 1), ids="format {}".format)
def sample(request, folder):
    shutil.copytree(Path(__file__).with_name(f"fitted-{request.param}"), folder, dirs_exist_ok=True)


def about(value):
    return pytest.approx(value, rel=1e-4, abs=1e-5) if isinstance(value, float) else value


def test_every_step():
    for name, stored in json.loads(lzma.decompress(Path("steps.json.xz").read_bytes())).items():
        rows = json.loads(from_document(stored["fitted"]).apply("new.parquet").frame.write_json())
        assert rows == [{key: about(value) for key, value in row.items()} for row in stored["rows"]], name


def test_a_fitted_recipe():
    assert_frame_equal(assay.load("run.assay").apply("customers.csv").frame, pl.read_parquet("prepared.parquet"))


def test_a_recipe():
    result = assay.prepare("customers.csv", recipe="run.assay/recipe.yaml")
    assert_frame_equal(result.frame, pl.read_parquet("prepared.parquet"))


def test_a_rule_model():
    then = pl.read_parquet("predicted.parquet")
    assert_frame_equal(assay.predict("model.json", "customers.csv")[then.columns], then)


def test_an_experiment():
    assert set(assay.experiment("study.yaml").results["model"]) == {"majority", "oner"}
