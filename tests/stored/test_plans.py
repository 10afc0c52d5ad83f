"""A plan that a release wrote gives the same table in every later one. The samples never change."""

from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import assay
from assay.integration.plan import FORMAT, Plan


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_stored_plan(version):
    sample = Path(__file__).with_name(f"plan-{version}")
    plan = Plan.of(sample / "plan.yaml")
    files = [next(sample.glob(f"{source.name}.*")) for source in plan.sources]
    assert_frame_equal(assay.integrate(files, plan=plan).frame, pl.read_parquet(sample / "merged.parquet"))
