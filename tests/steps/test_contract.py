"""What every step promises. Each registered step runs here with its `example`."""

import json
import re

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import assay
from assay.core.names import ROW
from assay.engines.streaming.scratch import Scratch
from assay.engines.streaming.table import StreamedTable
from assay.io import read
from assay.recipe.fitted import fit
from assay.recipe.fitter import Fitter
from assay.recipe.sources import Source, as_table, in_memory
from assay.recipe.storage import from_document, to_document
from assay.report.charts import drawn
from assay.steps import all_steps
from assay.steps.example_table import TARGET, example_table

TRAIN, NEW = example_table(120), example_table(60, seed=1)
ODD_NAMES = {"age": "*", "income": "^in.*$", "city": 'ci"ty, é', "visits": "value", "size": "count", "joined": "row"}


@pytest.fixture(scope="module", autouse=True)
def photos(tmp_path_factory):
    from PIL import Image

    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("photos"))
        for number, colour in enumerate(["red", "green", "navy"]):
            Image.new("RGB", (8 + number, 8), colour).save(f"photo_{number}.png")
        yield


@pytest.fixture(scope="module", params=all_steps().values(), ids=lambda kind: kind.step)
def step(request):
    return request.param(**request.param.example)


@pytest.fixture(scope="module")
def trained(step):
    return train(step, TRAIN)


def train(step, frame):
    return fit(assay.Recipe([step], target=TARGET), in_memory(read(frame)))


def same(left, right):
    assert_frame_equal(left, right, rel_tol=1e-9, abs_tol=1e-9)


def sorted_changes(applied):
    return applied.changes.drop("new").sort("row", "column")


def test_it_is_documented(step):
    assert type(step).__doc__.strip().endswith(".")
    assert all(field.description for field in type(step).model_fields.values())
    assert type(step).model_json_schema()["properties"]


def test_its_example_has_an_effect(step, trained):
    _, applied = trained
    assert not applied.frame.equals(TRAIN) or applied.schema != read(TRAIN).schema.updated([applied.schema.target])


def test_it_shows_what_it_learned(trained):
    (fitted,) = trained[0].steps
    assert isinstance(fitted.learned, pl.DataFrame)
    assert fitted.learned.height > 0 or fitted.learned.width == 0 or not fitted.columns
    assert all(drawn(plot).figure["data"] for plot in fitted.step.plots(fitted.state))


def test_save_and_load(trained, tmp_path):
    fitted, _ = trained
    fitted.save(tmp_path / "run.assay")
    inline = from_document(json.loads(json.dumps(to_document(fitted), allow_nan=False)))
    for loaded in (assay.load(tmp_path / "run.assay"), inline):
        assert_frame_equal(loaded.apply(NEW).frame, fitted.apply(NEW).frame, check_exact=True)
    assert assay.Recipe.of(tmp_path / "run.assay" / "recipe.yaml").steps == fitted.recipe.steps


def test_the_same_input_gives_the_same_output(step, trained):
    assert_frame_equal(train(step, TRAIN)[1].frame, trained[1].frame, check_exact=True)


def test_replay_on_the_training_rows_gives_the_training_output(step, trained):
    fitted, applied = trained
    replayed = fitted.apply(TRAIN, drop_rejects=True).frame
    if step.training_only:
        same(replayed, TRAIN)
    elif step.differs_in_training(fitted.input):
        assert replayed.schema == applied.frame.schema
    else:
        same(replayed, applied.frame)


@pytest.mark.parametrize("rows", [0, 1])
def test_replay_on_few_rows(step, trained, rows):
    fitted, _ = trained
    few, every = fitted.apply(NEW.head(rows)), fitted.apply(NEW)
    assert few.frame.schema == every.frame.schema
    if step.scope == "row":
        same(few.frame, every.frame.filter(every.rows <= rows))


def causes(error):
    while error := error.__context__:
        yield error


def awkward_tables():
    features = [name for name in TRAIN.columns if name != TARGET]
    yield "no rows", TRAIN.head(0)
    yield "one row", TRAIN.head(1)
    yield "two rows", TRAIN.head(2)
    yield "empty columns", TRAIN.with_columns(pl.lit(None, TRAIN[name].dtype).alias(name) for name in features)
    yield "untyped columns", TRAIN.with_columns(pl.lit(None).alias(name) for name in features)
    yield "constant columns", TRAIN.with_columns(pl.col(features).drop_nulls().first())
    yield "one class", TRAIN.with_columns(pl.lit("yes").alias(TARGET))
    yield "gaps in the target", TRAIN.with_columns(pl.when(pl.col("customer_id") % 4 > 0).then(TARGET))
    yield "a row of gaps", TRAIN.with_columns(pl.when(pl.col("customer_id") > 1).then(name) for name in features)
    yield "huge numbers", TRAIN.with_columns(pl.col("income") * 1e200)
    yield "tiny numbers", TRAIN.with_columns(pl.col("income") * 1e-200)
    yield "an infinity", TRAIN.with_columns(pl.col("income").replace(400_000, float("inf")))


@pytest.mark.parametrize(("name", "frame"), list(awkward_tables()), ids=dict(awkward_tables()))
def test_an_awkward_table_gets_a_result_or_our_own_message(step, name, frame):
    try:
        fitted, applied = train(step, frame)
    except assay.AssayError as error:
        assert str(error).startswith(step.step)
        assert not any(isinstance(cause, pl.exceptions.PolarsError) for cause in causes(error))
        assert name not in ("gaps in the target", "a row of gaps", "huge numbers", "tiny numbers", "an infinity")
        return
    replayed = from_document(to_document(fitted)).apply(NEW).frame
    assert step.training_only or replayed.columns == applied.frame.columns
    assert not any(
        column.is_nan().any() for table in (applied.frame, replayed) for column in table if column.dtype.is_float()
    )


def renamed(value):
    if isinstance(value, dict):
        return {renamed(key): renamed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [renamed(item) for item in value]
    if not isinstance(value, str) or value in ODD_NAMES:
        return ODD_NAMES.get(value, value)
    for old, new in ODD_NAMES.items():
        value = re.sub(rf"\b{old}\b", lambda _, new=new: '"' + new.replace('"', '""') + '"', value)
    return value


def test_odd_column_names(step, trained):
    parameters = {name: renamed(value) for name, value in step.example.items()}
    odd, _ = train(type(step)(**parameters), TRAIN.rename(ODD_NAMES))
    got, wanted = odd.apply(NEW.rename(ODD_NAMES)).frame, trained[0].apply(NEW).frame
    same(pl.DataFrame(dict(zip(wanted.columns, got, strict=True))), wanted)
    assert all(new in got.columns for old, new in ODD_NAMES.items() if old in wanted.columns)


def test_unseen_levels_and_new_gaps(trained):
    fitted, _ = trained
    odd = pl.col("customer_id") % 2 == 0
    strange = NEW.with_columns(
        *(pl.when(odd).then(pl.lit("Zzyzx")).otherwise(name).alias(name) for name in ("city", "region", "size", "zip")),
        *(pl.when(odd).then(name) for name in ("visits", "joined", "price", "note")),
    )
    assert fitted.apply(strange).frame.schema == fitted.apply(NEW).frame.schema


def test_any_batch_size(step, trained):
    fitted, applied = trained
    loaded, whole = read(NEW, expected=fitted.expected), fitted.apply(NEW)
    table = as_table(loaded)
    table.batch_rows = 7
    batched = fitted.run(Source(loaded, table))
    same(batched.frame, whole.frame)
    same(sorted_changes(batched), sorted_changes(whole))
    same(batched.rejects, whole.rejects)

    table = as_table(read(TRAIN))
    table.batch_rows = 17
    fitter = Fitter(table, TARGET)
    fitter.add(step)
    same(fitter.table.collect()[0].drop(ROW), applied.frame)


def streamed(frame, expected=None):
    loaded = read(frame, expected=expected)
    parts = [Scratch(None).part(part) for part in loaded.numbered.iter_slices(23)]
    return Source(loaded, StreamedTable(parts, loaded.schema))


def test_streaming_gives_the_same_result_or_refuses_by_name(step, trained):
    fitted, applied = trained
    if step.scope == "table" and not step.grouped_by(fitted.steps[0].columns):
        with pytest.raises(assay.AssayError, match=f"{step.step}: it needs all rows in memory"):
            fit(fitted.recipe, streamed(TRAIN))
        return
    refitted, training = fit(fitted.recipe, streamed(TRAIN))
    for got, wanted in [(training, applied), (refitted.run(streamed(NEW, fitted.expected)), fitted.apply(NEW))]:
        same(got.frame, wanted.frame)
        same(sorted_changes(got), sorted_changes(wanted))
        same(got.rejects, wanted.rejects)


def test_replay_ignores_the_target_and_the_order_of_columns(trained):
    fitted, _ = trained
    wanted = fitted.apply(NEW).frame.drop(TARGET, strict=False)
    for frame in (NEW.drop(TARGET), NEW.with_columns(pl.col(TARGET).reverse()), NEW[NEW.columns[::-1]]):
        same(fitted.apply(frame).frame.drop(TARGET, strict=False), wanted)


def test_the_input_and_the_target_are_untouched(step):
    frame = example_table(120)
    _, applied = train(step, frame)
    assert frame.equals(TRAIN)
    if TARGET in applied.frame.columns and step.scope == "row":
        assert applied.frame[TARGET].equals(TRAIN[TARGET].gather(applied.rows - 1))


LARGE = example_table(3000, seed=2)


def test_row_order_on_thousands_of_rows(step, trained):
    fitted, _ = trained
    applied = fitted.apply(LARGE)
    assert applied.rows.is_sorted()
    if step.scope == "row":
        same(fitted.apply(LARGE.reverse()).frame.reverse(), applied.frame)
    if "customer_id" in applied.frame.columns:
        assert applied.frame["customer_id"].equals(applied.rows, check_names=False)
