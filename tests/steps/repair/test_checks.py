"""check, check_reference, check_combinations and dedupe."""

import polars as pl
import pytest

import assay
from assay import steps

SALES = pl.DataFrame({"shop": ["a", "z", None], "price": [5, -1, None], "cost": [1, 1, 1]})
SHOPS = [{"shop": "a"}, {"shop": "a"}, {"shop": "b"}]


def run(step, frame=SALES, **options):
    return assay.prepare(frame, recipe=[step], **options)


@pytest.fixture(params=["price", "shop"])
def case(request):
    if request.param == "price":
        return "price", lambda **options: steps.Check(rule="price >= 0", **options)
    return "shop", lambda **options: steps.CheckReference(table=SHOPS, key=["shop"], **options)


def test_each_action_takes_the_failing_row_and_passes_a_gap(case):
    column, step = case
    assert run(step(name="bad")).frame["bad"].to_list() == [0, 1, 0]
    assert run(step(action="drop")).frame.equals(SALES[[0, 2]])
    assert run(step(action="missing")).changes.select("row", "column", "new").rows() == [(2, column, None)]
    with pytest.raises(assay.AssayError, match=f"row 2 of .*{column}"):
        run(step(action="fail"))


def test_replay_keeps_failing_rows_unless_asked(case):
    fitted = run(case[1](action="drop")).fitted
    assert (fitted.apply(SALES).frame.height, fitted.apply(SALES, drop_rejects=True).frame.height) == (3, 2)


def test_columns_says_what_to_blank():
    result = run(steps.Check(rule="price >= cost", columns=["price"], action="missing"))
    assert result.changes["column"].to_list() == ["price"]


def test_a_rule_on_the_target_passes_where_there_is_none():
    fitted = run(steps.Check(rule="price >= cost", action="drop"), target="price").fitted
    assert fitted.apply(SALES.drop("price"), drop_rejects=True).frame.height == 3


def test_an_odd_pair_is_found_with_its_expected_count():
    sex, pregnant = ["F"] * 50 + ["M"] * 50, ["yes"] * 29 + ["no"] * 70 + ["yes"]
    result = run(steps.CheckCombinations(), pl.DataFrame({"sex": sex, "pregnant": pregnant}))
    assert result.frame["odd_combination"].to_list() == [0] * 99 + [1]
    assert result.fitted.steps[0].learned.rows() == [('sex = "M"', 'pregnant = "yes"', 1, 15.0)]


def test_dedupe_keeps_the_first_and_names_it():
    frame = pl.DataFrame({"a": [1, 2, 1, None, 2, None], "b": list("xyxzyz")})
    result = run(steps.Dedupe(), frame)
    assert result.frame.equals(frame[[0, 1, 3]])
    assert result.rejects["reason"].to_list() == ["repeats row 1", "repeats row 2", "repeats row 4"]
    assert result.fitted.apply(frame).frame.height == 3


def test_rows_with_different_ids_are_equal_only_to_similarity():
    names = ["Ann Lee", "Ann Lee", "ANNE LEE", "Bo Chan", "ANNE LEE"]
    frame = pl.DataFrame({"id": range(5), "name": names, "age": [40, 40, 40, 40, 40]})
    assert run(steps.Dedupe(), frame).frame.height == 5
    assert run(steps.Dedupe(similarity=0.9), frame).frame["id"].to_list() == [0, 3]
