"""merge_spellings, repair_dependency, move_slid and resolve_conflicts."""

from collections import Counter
from datetime import date

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import assay
from assay import steps


def run(step, target=None, **columns):
    return assay.prepare(pl.DataFrame(columns), recipe=assay.Recipe([step]), target=target)


def replayed(result, **columns):
    return result.fitted.apply(pl.DataFrame(columns))


CITIES = ["London"] * 20 + ["Bristol"] * 10


def test_a_rare_value_goes_to_the_frequent_one_with_its_evidence():
    result = run(steps.MergeSpellings(), city=[*CITIES, "Lodnon", "bristol ", "Truro", None])
    assert result.frame["city"].to_list() == [*CITIES, "London", "Bristol", "Truro", None]
    assert result.changes["reason"][0] == '"Lodnon" (1 row) is taken for a misspelling of "London" (20 rows)'


def test_a_value_between_two_stays():
    assert run(steps.MergeSpellings(), food=["butter"] * 9 + ["batter"] * 9 + ["bitter"]).changes.is_empty()


def test_a_veto_holds_in_training_and_on_replay():
    result = run(steps.MergeSpellings(keep=["Lodnon", "Brsitol"]), city=[*CITIES, "Lodnon", "Birstol"])
    assert result.changes["old"].to_list() == ["Birstol"]
    assert replayed(result, city=["Lodnon", "Brsitol"]).changes.is_empty()


def test_replay_mends_new_slips_but_not_new_values():
    result = run(steps.MergeSpellings(), city=[*CITIES, "Lodnon"])
    new = replayed(result, city=["Lodnon", "Lonodn", "Brstol", "Lendon", "Leeds"])
    assert new.frame["city"].to_list() == ["London", "London", "Bristol", "Lendon", "Leeds"]


def test_words_are_mended_around_numbers_that_stay():
    sizes = [f"{n} patients" for n in range(30)]
    result = run(steps.MergeSpellings(columns=["n"], ignore_numbers=True), n=[*sizes, "1,024 pateints", "3q patients"])
    assert result.frame["n"].to_list() == [*sizes, "1,024 patients", "3q patients"]


@pytest.mark.parametrize(
    "step",
    [
        steps.MergeSpellings(columns=["y"]),
        steps.RepairDependency(columns=["y"], given=["x"]),
        steps.RepairDependency(columns=["x"], given=["y"]),
        steps.ResolveConflicts(key=["y"]),
    ],
)
def test_the_target_is_neither_changed_nor_evidence(step):
    with pytest.raises(assay.AssayError, match="is the target"):
        run(step, "y", x=["a", "b"], y=["c", "d"])


ZIPS = [1] * 6 + [2] * 4 + [3] * 2
TOWNS = ["Arden"] * 4 + ["Ardne", "Belle"] + ["Belle"] * 3 + [None] + ["Corve", "Dunne"]


@pytest.mark.parametrize(
    ("options", "changes"),
    [
        ({}, {5: "Arden", 6: "Arden", 10: "Belle"}),
        ({"mend": "typos", "fill": False}, {5: "Arden"}),
        ({"mend": "none"}, {10: "Belle"}),
        ({"keep": ["Belle"]}, {5: "Arden", 10: "Belle"}),
        ({"agreement": 0.7}, {10: "Belle"}),
    ],
)
def test_what_a_dependency_mends(options, changes):
    result = run(steps.RepairDependency(given=["zip"], **options), zip=ZIPS, town=TOWNS)
    assert dict(result.changes.select("row", "new").iter_rows()) == changes


def test_a_dependency_on_replay_leaves_and_reports_what_may_be_new():
    result = run(steps.RepairDependency(given=["zip"]), zip=ZIPS, town=TOWNS)
    assert result.changes["reason"][0] == '4 of 6 training rows with zip "1" have "Arden"'
    new = replayed(result, zip=[1.0, 1.0, 9.5, None, 2.0], town=["Adren", "Newtown", "Ardne", None, None])
    assert new.frame["town"].to_list() == ["Arden", "Newtown", "Ardne", None, "Belle"]
    assert [notice.examples for notice in new.notices if notice.kind == "dependency"] == [{"Newtown": 1}]


def test_a_dependency_of_numbers_on_two_columns():
    step = steps.RepairDependency(columns=["price"], given=["item", "size"])
    result = run(step, item=["a"] * 5, size=[1, 1, 1, 2, 2], price=[2.5, 2.5, 25.0, 4.0, None])
    assert result.frame["price"].to_list() == [2.5, 2.5, 2.5, 4.0, 4.0]


def test_a_slid_value_goes_back_only_into_a_gap():
    step = steps.MoveSlid(columns=["city"], to="state")
    result = run(
        step, city=["Bend", "Troy", "Salem, OR", "Albany NY", "OR", "Rye"], state=["OR", "NY", None, "NY", None, None]
    )
    assert result.changes.select("row", "new").rows() == [(3, "Salem"), (3, "OR")]


CLAIMS = {
    "src": ["a", "b", "c", "a", "b", "c"],
    "id": [1, 1, 1, 2, 2, None],
    "day": [date(2020, 1, d) for d in (1, 9, 2, 9, 1, 1)],
    "value": [4, 7, 4, None, 3, 8],
}


@pytest.mark.parametrize(
    ("options", "values"),
    [
        ({}, [4, 4, 4, 3, 3, 8]),
        ({"by": "mean"}, [5, 5, 5, 3, 3, 8]),
        ({"by": "priority", "source": "src", "priority": ["b", "a"]}, [7, 7, 7, 3, 3, 8]),
        ({"by": "priority"}, [4, 4, 4, 3, 3, 8]),
        ({"by": "newest", "order_by": "day"}, [7, 7, 7, 3, 3, 8]),
        ({"by": "newest", "source": "day"}, [7, 7, 7, 3, 3, 8]),
        ({"by": "newest"}, [4, 4, 4, 3, 3, 8]),
    ],
)
def test_conflict_policies(options, values):
    assert (
        run(steps.ResolveConflicts(columns=["value"], key=["id"], **options), **CLAIMS).frame["value"].to_list()
        == values
    )


def test_text_is_not_taken_for_time():
    with pytest.raises(assay.AssayError, match="parse_date"):
        run(steps.ResolveConflicts(key=["id"], by="newest", order_by="src"), **CLAIMS)


def test_a_column_of_sources_is_not_voted_on():
    result = run(steps.ResolveConflicts(key=["k"]), k=sorted([*range(9)] * 3), src=list("abc") * 9, v=[1, 1, 2] * 9)
    assert set(result.changes["column"]) == {"v"}


@given(st.lists(st.tuples(st.integers(0, 3), st.none() | st.integers(0, 3)), min_size=1, max_size=20))
def test_a_vote_agrees_with_counting(rows):
    def winner(key):
        votes = Counter(value for other, value in rows if other == key and value is not None)
        return min(votes, key=lambda value: (-votes[value], value), default=None)

    keys, values = zip(*rows, strict=True)
    result = run(steps.ResolveConflicts(columns=["v"], key=["k"]), k=keys, v=pl.Series(values, dtype=pl.Int64))
    assert result.frame["v"].to_list() == [winner(key) for key in keys]
