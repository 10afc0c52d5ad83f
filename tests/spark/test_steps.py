"""Every step that Spark accepts gives what it gives in memory, and the others are refused by name."""

import json

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import assay
from assay.core.errors import AssayError
from assay.io import ReadOptions
from assay.recipe.fitted import Fitted
from assay.recipe.fitter import Fitter
from assay.recipe.sources import Resources, open_source
from assay.recipe.spark.shipping import runs_on_spark
from assay.recipe.storage import from_document, to_document
from assay.steps import all_steps, step_from_spec
from assay.steps.custom import Output, Step, Transform
from assay.steps.example_table import TARGET, example_table

TRAIN = example_table(120)
EXAMPLES = [
    {"step": name, **kind.example} for name, kind in all_steps().items() if kind.__module__.startswith("assay.")
]
MEASURES = [
    "count(*) FILTER (WHERE age > 40)",
    "count(DISTINCT city)",
    "count_if(visits > 2)",
    "sum(visits) / count(age)",
    "sum(DISTINCT visits)",
    "sum(income)",
    "median(joined)",
    "avg(joined)",
    "quantile(income, 0.9)",
    "min(city)",
    "max(joined)",
    "mode(size)",
    "stddev(age) + var_pop(age)",
    "corr(age, income)",
    "corr(age, 1)",
    "first(city)",
    "last(age)",
    "bool_or(age > 60)",
]
HARDER = [
    {"step": "aggregate", "by": ["region", "size"], "measures": {text: text for text in MEASURES}},
    {"step": "aggregate", "measures": {"n": "count(*)", "one": "1"}},
    {"step": "impute_previous", "columns": ["age", "city"]},
    {"step": "smooth_median", "columns": ["age", "income"], "window": 71},
    {"step": "sample_random", "fraction": 2, "replace": True},
    {
        "step": "join",
        "table": [{"region": "North", "a": 1}, {"region": "North", "a": 2}],
        "key": ["region"],
        "multiply": True,
    },
]
ACCEPTED = [spec for spec in EXAMPLES if runs_on_spark(step_from_spec(spec))]
REFUSED = [*(spec for spec in EXAMPLES if spec not in ACCEPTED), {"step": "dedupe", "similarity": 0.9}]


@pytest.fixture(scope="module")
def sources(spark, tmp_path_factory):
    from PIL import Image

    folder = tmp_path_factory.mktemp("photos")
    for number, colour in enumerate(["red", "green", "navy"]):
        Image.new("RGB", (8 + number, 8), colour).save(folder / f"photo_{number}.png")
    frame = TRAIN.with_columns(photo=f"{folder}/" + pl.col("photo"))
    both = [open_source(frame, ReadOptions(), resources=Resources(engine=name)) for name in ("local", "spark")]
    assert len(both[1].table.rows.spread.starts) > 2
    return both


def same(found, wanted):
    """Tables that agree up to the rounding of sums, in their rows and in their account."""
    (rows, log), (wanted_rows, wanted_log) = found.collect(), wanted.collect()
    assert found.schema == wanted.schema
    assert_frame_equal(rows, wanted_rows, rel_tol=1e-9, abs_tol=1e-9)
    assert_frame_equal(*(each.all_changes().drop("new") for each in (log, wanted_log)), check_row_order=False)
    assert_frame_equal(log.all_rejects(), wanted_log.all_rejects(), check_row_order=False)
    assert {(n.column, n.kind, n.cells) for n in log.notices} == {
        (n.column, n.kind, n.cells) for n in wanted_log.notices
    }


@pytest.mark.parametrize("spec", ACCEPTED + HARDER, ids=lambda spec: spec["step"])
def test_a_step_fitted_on_spark_is_the_one_fitted_in_memory(sources, spec):
    local, remote = fitters = [Fitter(source.table, TARGET) for source in sources]
    for fitter in fitters:
        fitter.add(step_from_spec(spec))
    same(remote.table, local.table)
    stored = to_document(Fitted.of(remote, assay.Recipe(), sources[1].loaded.reading, baseline=False))
    (back,) = from_document(json.loads(json.dumps(stored))).steps
    same(back.replay(local.source, "replay"), local.fitted[0].replay(local.source, "replay"))


def test_stages_in_a_row_are_one_pass(sources, spark):
    names = ["impute_median", "outliers_iqr", "scale_zscore", "encode_onehot"]
    local = Fitter(sources[0].table, TARGET)
    for name in names:
        local.add(step_from_spec({"step": name, **all_steps()[name].example}))
    tables = [source.table.described(local.source.schema) for source in sources]
    spark.sparkContext.setJobGroup("replay", "")
    for fitted in local.fitted:
        tables = [fitted.replay(table, "replay") for table in tables]
    tracker = spark.sparkContext.statusTracker()
    assert not tracker.getJobIdsForGroup("replay")
    assert len(tables[1].rows.settled().kept.accounts[0].audits) == len(names)
    same(*reversed(tables))


@pytest.mark.parametrize("spec", REFUSED, ids=lambda spec: spec["step"])
def test_a_step_that_cannot_run_is_refused_before_the_source_is_opened(spec):
    with pytest.raises(AssayError, match=f"^{spec['step']}: it needs all rows in one place"):
        assay.prepare("no such file.csv", recipe=[{"step": "impute_median"}, spec], engine="spark")


def above_mean():
    """A step that the workers cannot import, like one in a script."""

    class AboveMean(Step):
        def fit(self, table, columns) -> dict[str, float]:
            return {name: found.mean for name, found in table.moments(columns).items()}

        def apply(self, state, batch):
            return Transform("x > mean", replace=[Output(name, pl.col(name) > state[name]) for name in batch.columns])

    return AboveMean(columns=["age"])


def test_a_step_of_ones_own_is_sent_to_the_workers(sources):
    local, remote = fitters = [Fitter(source.table) for source in sources]
    for fitter in fitters:
        fitter.add(above_mean())
    same(remote.table, local.table)
