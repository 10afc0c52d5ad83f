import polars as pl
import pytest

import assay
from assay import AssayError, steps

ORDERS = {"shop": [7, 3, None, 9, 7], "sales": [1, 2, 3, 4, 5]}


def test_derive_adds_or_replaces(trained):
    assert trained(steps.Derive(name="k", expression=2), ORDERS).frame["k"].to_list() == [2] * 5
    result = trained(steps.Derive(name="sales", expression="sales / (shop - 3)"), ORDERS)
    assert result.frame["sales"].to_list() == [0.25, None, None, 4 / 6, 1.25]
    assert result.changes["row"].to_list() == [2, 3]


def test_replay_needs_what_an_expression_reads():
    recipe = assay.Recipe([steps.Derive(name="k", expression="shop + sales"), steps.Remove(columns="shop")])
    with pytest.raises(AssayError, match='lacks "shop"'):
        recipe.fit(pl.DataFrame(ORDERS)).apply(pl.DataFrame({"sales": [1]}))


def test_aggregate(trained):
    step = steps.Aggregate(by="shop", measures={"sales": "sum(sales)", "n": "count(*)"})
    assert trained(step, ORDERS).frame.rows() == [(7, 6, 2), (3, 2, 1), (None, 3, 1), (9, 4, 1)]
    assert trained(steps.Aggregate(measures={"top": "max(sales)"}), ORDERS).frame.rows() == [(5,)]


@pytest.mark.parametrize("keys", [[3, 7, None], [3.0, 7.0, 9.5], ["003", "007", "x"]])
def test_join_matches_keys_of_any_type_and_keeps_the_order(trained, keys):
    shops = [{"Shop": key, "sales": name} for key, name in zip(keys, "abc", strict=True)]
    result = trained(steps.Join(table=shops * 2, key="shop"), ORDERS)
    assert result.frame.to_dict(as_series=False) == ORDERS | {"sales_2": ["b", "a", None, None, "b"]}
    assert [(notice.cells, notice.examples) for notice in result.notices if notice.kind == "unmatched"] == [
        (2, {"9": 1})
    ]


def test_join_multiplies_rows_only_when_told(trained):
    staff = [{"at": 3, "name": "Ann"}, {"at": 3, "name": "Bo"}]
    with pytest.raises(AssayError, match=r"key 3 .*multiply"):
        trained(steps.Join(table=staff, key="shop", table_key="at"), ORDERS)
    frame = trained(steps.Join(table=staff, key="shop", table_key="at", multiply=True), ORDERS).frame
    assert frame["sales", "name"].rows() == [(1, None), (2, "Ann"), (2, "Bo"), (3, None), (4, None), (5, None)]


@pytest.mark.parametrize(("refresh", "town"), [(False, "Arden"), (True, "Belle")])
def test_join_replays_from_its_copy_unless_told_to_refresh(trained, folder, refresh, town):
    (folder / "shops.csv").write_text("shop,town,floor\n7,Arden,1\n")
    fitted = trained(steps.Join(table="shops.csv", key="shop", columns="town", refresh=refresh), ORDERS).fitted
    (folder / "shops.csv").write_text("shop,town,floor\n7,Belle,1\n")
    assert fitted.apply(pl.DataFrame(ORDERS)).frame.row(0) == (7, 1, town)


def test_a_password_is_not_stored_or_shown():
    step = steps.Join(table="postgresql://ann:secret@/db", key="shop")
    assert step.spec()["table"] == "postgresql://ann@/db" and "secret" not in f"{step} {step!r}"
