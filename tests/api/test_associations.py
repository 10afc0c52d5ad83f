import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

import assay
from assay.api.associations import rows_with
from assay.core.errors import AssayError, AssayWarning

BASKETS = [["tea", "jam"], ["tea"], ["egg", "tea", "tea"]]
COUNTS = {("tea",): 3, ("jam",): 1, ("egg",): 1, ("jam", "tea"): 1, ("egg", "tea"): 1}
LONG = pl.DataFrame({"order": [7, 9, 8, 7, 9, 9, 8], "product": ["tea", "egg", "tea", "jam", "tea ", "tea", None]})
TABLE = pl.DataFrame(
    {"id": range(8), "age": [21.5, 30, 38, 45, 52, 60, 70, None], "kids": [0, 2] * 4, "paid": [True] * 7 + [False]}
)


def counts(data, **options):
    return {tuple(items): count for items, count, _ in assay.itemsets(data, min_count=1, **options).rows()}


def test_every_form_of_baskets(folder):
    cells = pl.DataFrame([("tea", "jam", None), ("tea", None, None), ("egg", "tea", "tea")], orient="row")
    pl.DataFrame({"items": BASKETS}).write_parquet("lists.parquet")
    cells.reverse().write_excel("cells.xlsx", include_header=False)
    cells.write_excel("short-first.xlsx", include_header=False)
    title = pl.DataFrame([("Sales of May", None, None), (None, None, None)], schema=cells.schema, orient="row")
    pl.concat([title, cells]).write_excel("titled.xlsx", include_header=False)
    with pytest.raises(AssayError, match="row 1 could be a basket or a title"):
        counts("titled.xlsx", baskets=True)
    for data in (BASKETS, map(set, BASKETS), tuple(map(np.array, BASKETS)), pl.Series(BASKETS), pd.Series(BASKETS)):
        assert counts(data) == COUNTS
    for data in (cells, "lists.parquet", "cells.xlsx", "short-first.xlsx"):
        assert counts(data, baskets=True) == COUNTS
    assert counts(LONG, basket_column="Order", item_column="product") == COUNTS


def test_numbers_stay_numbers_and_empty_baskets_count():
    assert assay.itemsets([[10, 9], [], [9, 10, None], [3]], min_count=2, kind="closed").rows() == [([9, 10], 2, 0.5)]
    assert counts([[1, "a"]], kind="closed") == counts([["a", 1]], kind="closed") == {("1", "a"): 1}
    assert counts([[1, 2.5]], kind="closed") == {("1", "2.5"): 1}
    with pytest.raises(AssayError, match="a basket is a list of items"):
        counts(["tea", "jam"])
    with pytest.raises(AssayError, match="no items"):
        counts([[], []])


def test_a_long_row_without_a_basket_is_reported():
    table = pl.concat([LONG, pl.DataFrame({"order": [None], "product": ["jam"]})])
    with pytest.warns(AssayWarning, match='1 row with nothing in column "order"'):
        assert counts(table, basket_column="order", item_column="product") == COUNTS


def test_a_table_gives_column_value_items():
    found = counts(TABLE.head(7).drop("paid"), max_length=1, exclude=["kids"], bins=2)
    assert found == {("age=(-inf, 40]",): 3, ("age=(40, inf)",): 4}
    found = counts(TABLE, max_length=1, exclude=["age"], absent=["FALSE", 0])
    assert found == {("kids=2",): 4, ("paid=true",): 7}
    assert sum(counts(TABLE.select("age"), max_length=1).values()) == 7


def test_a_consequent_is_an_item_or_a_column():
    def ends(consequent):
        return set(assay.associations(TABLE, min_count=1, consequent=consequent)["consequent"].list.first())

    assert ends("Kids = 2") == {"kids=2"} and ends("kids") == ends(["kids=0", "kids=2"]) == {"kids=0", "kids=2"}
    with pytest.raises(AssayError, match='Its column has "kids=0", "kids=2"'):
        ends("kids=3")


def test_rows_with_agrees_with_the_counts():
    for items, count in counts(TABLE).items():
        assert rows_with(TABLE, items).height == count
    assert rows_with(LONG, ["jam", "tea"], basket_column="order", item_column="product").rows() == [
        (1, 7, "tea"),
        (4, 7, "jam"),
    ]


def test_an_automatic_support_falls_until_there_are_enough_rules():
    common = [[f"a{n}", f"b{n}"] for n in range(10) for _ in range(60)]
    rare = [[f"c{n}", f"d{n}"] for n in range(100) for _ in range(4)]
    assert assay.associations(common + rare, min_support="auto")["count"].to_list() == [60] * 20
    assert assay.associations(common[:540] + rare, min_support="auto").height == 18 + 200
    assert assay.associations([["tea", "jam"], ["egg"]], min_support="auto").is_empty()
    assert assay.itemsets(common + rare, min_support="auto").height == 3 * 110
    assert assay.itemsets(common + rare, min_support="auto", max_length=1).height == 20


def test_commands(cli, folder):
    (folder / "b.txt").write_text("tea,<b>jam\ntea\negg\n")
    options = ["b.txt", "--baskets", "--min-count", 1]
    rules = json.loads(cli("associations", *options, "--json").stdout)["data"]
    assert [(rule["confidence"], rule["conviction"]) for rule in rules] == [(1, None), (0.5, pytest.approx(4 / 3))]
    for command, title in {"itemsets": "Most frequent items", "associations": "Support against confidence"}.items():
        assert cli(command, *options, "-o", "out.csv", "--report", "r.html").exit_code == 0
        page = (folder / "r.html").read_text()
        assert title in page and "&lt;b&gt;jam" in page and "<b>jam" not in page
        assert "<b>jam" in (folder / "out.csv").read_text()
        assert cli(command, *options[:-1], 9, "--report", "r.html").exit_code == 0
        assert "would replace the input" in cli(command, *options, "--report", "b.txt").stderr
    assert json.loads(cli("itemsets", "-", *options[1:], "--json", input="1 2\n").stdout)["rows"] == 3
    assert cli("itemsets", "b.txt", "--baskets").exit_code == 2


@pytest.mark.parametrize(
    ("target", "measure"), [("paid", "rate of paid = true"), ("kids", "rate of kids = 0"), ("age", "mean of age")]
)
def test_the_subgroups_command(cli, folder, target, measure):
    TABLE.write_csv("t.csv")
    result = cli("subgroups", "t.csv", "--target", target, "--report", "r.html", "--json")
    page = (folder / "r.html").read_text()
    assert json.loads(result.stdout)["rows"] and "Subgroups against the whole" in page and measure in page


TEA = {("tea",): 3, ("jam",): 2, ("jam", "tea"): 2}


@pytest.mark.parametrize(
    "text",
    [
        '"tea,jam"\n"jam,tea"\ntea\n',
        "{tea,jam}\n{jam,tea}\n{tea}\n",
        "['tea', 'jam']\n['jam', 'tea']\n['tea']\n",
        '["tea", "jam"]\n["jam", "tea"]\n["tea"]\n',
        """"['tea', 'jam']"\n"['jam', 'tea']"\n['tea']\n""",
    ],
)
def test_what_encloses_a_whole_basket_is_no_part_of_an_item(folder, text):
    (folder / "b.csv").write_text(text)
    assert counts("b.csv", baskets=True) == TEA


def test_a_cell_may_list_the_items_of_its_basket(folder):
    (folder / "b.csv").write_text('order,items\n1,"tea, jam"\n2,"jam,tea"\n3,tea\n4,\n')
    assert counts("b.csv", basket_column="order", item_column="items") == TEA
    (folder / "b.csv").write_text('order,items\n1,"tea, jam"\n2,"jam,tea"\n3,tea\n')
    with pytest.raises(AssayError, match="--item-column"):
        counts("b.csv", baskets=True)


def test_words_that_differ_in_case_are_one_item_but_codes_are_not(folder):
    (folder / "b.csv").write_text("tea,Jam\njam,tea,jam\nTEA\n")
    with pytest.warns(AssayWarning, match="TEA"):
        assert counts("b.csv", baskets=True) == TEA
    (folder / "b.csv").write_text("a,A\n")
    assert len(counts("b.csv", baskets=True)) == len(counts([["tea", "Tea"]])) == 3


@pytest.mark.parametrize(
    ("text", "advice"),
    [("a,b,c\n1,0,0\n0,1,1\n", "--absent 0"), ("x,y\ntea,jam\njam,tea\ntea,\n", "--baskets")],
)
def test_baskets_that_are_read_as_a_table_get_advice(folder, text, advice):
    (folder / "b.csv").write_text(text)
    with pytest.warns(AssayWarning, match=advice):
        counts("b.csv")
