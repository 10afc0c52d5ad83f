"""Policies, and the account of each value."""

import pytest

from assay.core.errors import AssayError

FILES = {
    "a": "id,score,city,updated|1,10,York,2024-01-01|2,,Hull,2024-05-01|3,7,Ely,2024-01-01",
    "b": "id,score,city,updated|1,40,Bath,2024-02-01|2,5,HULL,2024-02-01|3,7,Ely,2024-02-01",
    "c": "id,score,city,updated|1,40,Rye,2024-03-01|2,5,Diss,2024-03-01|3,7,Ely,2024-03-01",
}


@pytest.mark.parametrize(
    ("policy", "scores", "cities", "origins"),
    [
        (None, [10, 5, 7], ["York", "Hull", "Ely"], ["a", "b", "a"]),
        ("vote", [40, 5, 7], ["York", "Hull", "Ely"], ["b", "b", "a"]),
        ("newest", [40, 5, 7], ["Rye", "Hull", "Ely"], ["c", "b", "a"]),
        ("mean", [30, 5, 7], ["York", "Hull", "Ely"], ["a + b + c", "b", "a"]),
    ],
)
def test_policies(merge, policy, scores, cities, origins):
    result = merge(policy=policy, **FILES)
    assert result.frame["score"].to_list() == scores
    assert result.frame["city"].to_list() == cities
    assert result.provenance["score"].to_list() == origins


def test_every_losing_value_is_listed(merge):
    conflicts = merge(**FILES).conflicts.filter(column="city")
    assert conflicts.select("entity", "source", "source_row", "value", "kept", "kept_from").rows() == [
        ("1", "b", 1, "Bath", "York", "a"),
        ("1", "c", 1, "Rye", "York", "a"),
        ("2", "c", 2, "Diss", "Hull", "a"),
    ]


def test_priority_and_a_policy_for_one_column(merge):
    plan = merge(**FILES).plan.spec() | {"priority": ["c"], "policies": {"score": "mean"}}
    assert merge(plan=plan, **FILES).frame["score", "city"].row(0) == (30, "Rye")


def test_newest_needs_dates(merge):
    with pytest.raises(AssayError, match="dated_by"):
        merge(policy="newest", a="id,x|1,a", b="id,x|1,b")


def test_a_cell_that_parsing_blanks_is_kept_in_the_changes(merge):
    prices = "|".join(f"{row},${row}.50" for row in range(1, 40))
    result = merge(a=f"id,price|{prices}|40,ask", b="id,y|1,p|2,q")
    assert result.changes.select("source", "row", "old").rows() == [("a", 40, "ask")]
    assert "price" in " ".join(result.notes)
