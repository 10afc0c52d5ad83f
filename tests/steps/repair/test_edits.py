"""recode and set_cell."""

from datetime import date

import polars as pl
import pytest

import assay
from assay import steps
from assay.core.errors import AssayWarning
from assay.engines.local import LocalTable

PEOPLE = pl.DataFrame({"id": [7, 8, 9], "born": [date(1980, 1, 2), None, date(1990, 5, 6)], "height": [1.7, 1.6, 18.2]})


def run(step, frame=PEOPLE):
    return assay.prepare(frame, recipe=[step])


@pytest.mark.parametrize(
    ("values", "mapping", "wanted"),
    [
        (["a", "b", "c", None], {"a": "b", "b": "a"}, ["b", "a", "c", None]),
        ([1, 2, 3], {1: "low", 2: "high"}, ["low", "high", "3"]),
        ([1, 2, 3], {1: 0.5, 3: None}, [0.5, 2, None]),
        ([1.5, 2.0], {2: 7, "n/k": 0}, [1.5, 7]),
        ([1, 2], {1.5: 9}, [1, 2]),
        ([True, False], {True: "on"}, ["on", "false"]),
    ],
)
def test_recode(values, mapping, wanted):
    assert run(steps.Recode(columns=["x"], mapping=mapping), pl.DataFrame({"x": values})).frame["x"].to_list() == wanted


@pytest.mark.parametrize("where", [{"id": 9}, "id = 9", {"born": "1990-05-06"}])
def test_an_edit_follows_its_row(where):
    result = run(steps.SetCell(columns=["height"], where=where, old=18.2, new=1.82))
    assert result.fitted.apply(PEOPLE.reverse()).frame["height"].to_list() == [1.82, 1.6, 1.7]


def test_an_edit_that_no_longer_matches_is_reported_and_not_made():
    step, changed = (
        steps.SetCell(columns=["height"], where={"id": 9}, old=18.2, new=1.82),
        PEOPLE.with_columns(height=1.9),
    )
    with pytest.warns(AssayWarning, match="now holds something else"):
        assert run(step, changed).changes.is_empty()
    replayed = run(step).fitted.apply(changed)
    assert replayed.changes.is_empty()
    assert "stale_edit" in [notice.kind for notice in replayed.notices]


@pytest.mark.parametrize(("frame", "keys"), [(PEOPLE, ["id"]), (PEOPLE.drop("id"), ["height"])])
def test_an_edit_made_from_a_row_survives_the_recipe_file(frame, keys, tmp_path):
    step = steps.SetCell.for_row(LocalTable.of(frame), 2, "born", date(1975, 3, 4))
    assert list(step.where) == keys
    assay.Recipe([step]).save(tmp_path / "recipe.yaml")
    result = assay.prepare(frame.reverse(), recipe=tmp_path / "recipe.yaml")
    assert result.changes.select("row", "old", "new").rows() == [(2, None, "1975-03-04")]


def test_a_new_value_of_the_wrong_type_is_refused():
    with pytest.raises(assay.AssayError, match='"tall" is not a value of column "height"'):
        run(steps.SetCell(columns=["height"], where={"id": 9}, old=18.2, new="tall"))
