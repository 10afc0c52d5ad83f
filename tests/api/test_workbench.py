import json
import shlex
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import assay
from assay import steps
from assay.api.attributes import Attributes
from assay.api.cell_history import CellHistory
from assay.api.paging import Pages
from assay.api.preview import preview
from assay.api.workbench import Workbench
from assay.core.errors import AssayError, Cancelled
from assay.core.names import ROW
from assay.core.progress import listening
from assay.io import ReadOptions
from assay.report.terminal import as_text
from assay.steps.example_table import TARGET, example_table

CUSTOMERS = str(Path(__file__).parents[2] / "examples" / "customers.csv")
SMALL = pl.DataFrame({"x": [1.0, None, 5.0, 9.0], "y": [4, 3, 2, 1], "c": ["a", "b", "a", "b"]})
STEPS = [
    steps.ImputeMean(),
    steps.ScaleMinmax(),
    steps.Derive(name="z", expression="x + y"),
    steps.Remove(columns=["y"]),
    steps.Filter(rule="x > 0.1"),
]


def fits_during(work):
    labels = []
    with listening(lambda task: task.finished and labels.append(task.label)):
        result = work()
    return result, [label.removeprefix("Fitting ") for label in labels if label.startswith("Fitting ")]


def test_only_the_steps_after_an_edit_are_fitted_again():
    bench = Workbench.open(SMALL).with_steps(STEPS[:3])
    edited, fitted = fits_during(lambda: bench.with_step(steps.ScaleZscore(), 1))
    assert fitted == ["scale_zscore", "derive"]
    assert fits_during(lambda: edited.undone().redone())[1] == []
    assert_frame_equal(edited.undone().table.frame, bench.table.frame)


@given(st.lists(st.tuples(st.sampled_from(["add", "drop", "move", "switch", "undo", "redo"]), st.integers(0, 4))))
def test_any_edits_give_what_a_fresh_fit_gives(edits):
    bench = Workbench.open(SMALL)
    for edit, number in edits:
        held = bench.recipe.steps
        if edit == "add":
            bench = bench.with_steps([*held, STEPS[number]])
        elif edit in ("undo", "redo"):
            bench = bench.undone() if edit == "undo" else bench.redone()
        elif held:
            place = number % len(held)
            changes = {"drop": (bench.without,), "move": (bench.moved, 0), "switch": (bench.switched, number > 2)}
            bench = changes[edit][0](place, *changes[edit][1:])
    if bench.failure:
        with pytest.raises(AssayError):
            assay.prepare(SMALL, recipe=bench.recipe)
    else:
        fresh = assay.prepare(SMALL, recipe=bench.recipe)
        assert_frame_equal(bench.outcome().frame, fresh.frame)
        assert_frame_equal(bench.outcome().changes, fresh.changes)


def test_a_step_that_breaks_a_later_one_is_kept_and_the_failure_is_placed():
    bench = Workbench.open(SMALL).with_steps([STEPS[0], STEPS[2]]).with_step(STEPS[3], 0)
    assert bench.failure.place == 1 and bench.table.schema.names == ["x", "c"]
    with pytest.raises(AssayError, match="step 2 of the recipe fails"):
        bench.outcome()
    with pytest.raises(AssayError, match="nope"):
        bench.undone().with_step(steps.Remove(columns=["nope"]))
    assert bench.with_recipe(assay.Recipe(target="nope")).failure.place is None


def test_a_cancelled_edit_changes_nothing():
    def cancel(task):
        if task.label == "Fitting derive" and not task.finished:
            raise Cancelled

    bench = Workbench.open(SMALL).with_step(STEPS[0])
    with pytest.raises(Cancelled), listening(cancel):
        bench.with_steps(STEPS[:3])
    assert len(bench.fitter.fitted) == 1 and bench.table.frame["x"].to_list() == [1, 5, 5, 9]


@pytest.mark.parametrize("goal", ["clean", "model"])
def test_the_proposal_is_that_of_prepare_and_follows_the_target(goal):
    bench = Workbench.open(CUSTOMERS).proposed().with_target("churned").proposed(goal)
    assert_frame_equal(bench.outcome().frame, assay.prepare(CUSTOMERS, target="churned", goal=goal).frame)
    again = Workbench.open(CUSTOMERS).restored(json.loads(json.dumps(bench.stored())))
    assert_frame_equal(again.outcome().frame, bench.outcome().frame)
    assert list(again.outcome().findings) == list(bench.findings)
    assert again.with_target(None).recipe.spec() == bench.with_target(None).recipe.spec()


def test_the_command_and_the_program_make_the_same_table(cli):
    import runpy

    Path("-a b.csv").write_text("1;03/04/2021\n2;05/06/2021\n")
    bench = Workbench.open("-a b.csv", ReadOptions(no_header=True, delimiter=";", date_order="mdy")).proposed()
    bench = bench.with_cell(2, "column_1", "7").with_cell(1, "column_2", "2020-01-31")
    assert [tuple(map(str, row)) for row in bench.outcome().frame.rows()] == [("1", "2020-01-31"), ("7", "2021-05-06")]
    bench.recipe.save("r.yaml")
    assert cli(*shlex.split(bench.command("r.yaml", "out.parquet"))[1:]).exit_code == 0
    assert_frame_equal(pl.read_parquet("out.parquet"), bench.outcome().frame)
    Path("program.py").write_text(bench.python())
    assert_frame_equal(runpy.run_path("program.py")["frame"], bench.outcome().frame)


def test_a_cell_edit_changes_one_cell_or_says_why_not():
    bench = Workbench.open(pl.DataFrame({"x": [1, 1, 2], "y": [5, 5, 6]}))
    assert bench.with_cell(3, "y", None).table.frame["y"].to_list() == [5, 5, None]
    with pytest.raises(AssayError, match="not a value of column"):
        bench.with_cell(3, "y", "many")
    with pytest.raises(AssayError, match="2 rows are alike"):
        bench.with_cell(1, "y", "9")


def stories(*recipe):
    bench = Workbench.open(SMALL).with_steps(recipe).whole()
    return CellHistory(bench).of(bench.table.frame)


def test_changed_cells_are_followed_through_filters_and_renames():
    found = stories(STEPS[0], steps.Filter(rule="y < 4"), steps.Rename(mapping={"x": "y", "y": "x"}))
    assert list(found) == [(0, "y")] and found[0, "y"].logged
    assert found[0, "y"].story.startswith("Was missing · impute_mean: ")


def test_rewritten_cells_have_their_old_value_and_new_columns_have_none():
    found = stories(steps.ScaleMinmax(columns=["x"]))
    assert {cell: change.story.split(" · ")[0] for cell, change in found.items()} == {
        (0, "x"): "Was 1",
        (2, "x"): "Was 5",
        (3, "x"): "Was 9",
    }
    assert stories(STEPS[0], steps.Remove(columns=["x"]), steps.Derive(name="x", expression="y")) == {}
    assert stories(STEPS[0], steps.Aggregate(by=["c"], measures={"x": "sum(x)"})) == {}


@given(st.lists(st.none() | st.integers(0, 5), max_size=30), st.booleans(), st.integers(0, 30))
def test_pages_agree_with_a_plain_stable_sort(values, descending, start):
    pages = Pages.of(pl.DataFrame({"*": values}, {"*": pl.Int64}))
    pages = pages.arranged(where='"*" <> 3 OR "*" IS NULL', by=pages.schema.names[0], descending=descending)
    kept = [place for place, value in enumerate(values) if value != 3]
    kept.sort(key=lambda place: 99 if values[place] is None else values[place] * (-1 if descending else 1))
    assert pages.positions(start, 7).to_list() == kept[start : start + 7]
    assert pages.rows(start, 7).to_series().to_list() == [values[place] for place in kept[start : start + 7]]


def test_a_preview_on_a_sample_says_so():
    table = Workbench.open(pl.DataFrame({"x": [i / 2 for i in range(1, 501)]})).table
    step = steps.Derive(name="x", expression="x + 1")
    assert "sample of" in as_text(preview(table, step, most=100)) and not table.notes
    assert as_text(preview(table, step)).startswith("Changes 500 cells in x.")


@pytest.mark.parametrize("name", list(steps.all_steps()))
def test_every_step_can_be_previewed_and_its_cells_explained(name, folder):
    from PIL import Image

    Image.new("RGB", (8, 8)).save("photo_1.png")
    example = Workbench.open(example_table(60)).with_target(TARGET)
    step = steps.step_class(name)(**steps.step_class(name).example)
    assert preview(example.table, step)[0].lead.endswith(".")
    bench = example.with_step(step)
    logged = {
        (bench.table.frame[ROW][r], c) for (r, c), x in CellHistory(bench).of(bench.table.frame).items() if x.logged
    }
    assert logged == set(bench.outcome().changes.select("row", "column").rows())


def test_a_class_has_one_colour_in_every_chart():
    attributes = Attributes(Workbench.open(pl.DataFrame({"x": [None, 2.5, 3.5], "c": ["a", "b", "b"]})).table)
    (bars,) = [trace for trace in attributes.histogram("x", "c").figure["data"] if trace["type"] == "bar"]
    assert bars["marker"]["color"] == attributes.colours("c")["b"] != attributes.colours("c")["a"]
