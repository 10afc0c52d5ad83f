import itertools
import json
import statistics
from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import assay
from assay import Cube

PLACES = [("FR", "Paris"), ("FR", "Lyon"), ("US", "Austin"), ("US", "Boston"), ("US", "Denver"), ("JP", "Kyoto")]


def sales(rows=300):
    chance = np.random.default_rng(0)
    facts = [
        (date(2023, 11, 1) + timedelta(int(day)), *PLACES[place], ["tea", "jam", None][item], int(amount) or None)
        for day, place, item, amount in chance.integers(0, [200, 6, 3, 20], (rows, 4))
    ]
    return pl.DataFrame(facts, ["day", "country", "city", "item", "amount"], orient="row")


SALES = sales()
MEASURES = ["sum(amount)", "avg(amount)", "median(amount)", "count(DISTINCT amount)", "count(*)"]


def by_hand(**fixed):
    values = [row["amount"] for row in SALES.to_dicts() if all(row[name] == v for name, v in fixed.items())]
    known = [value for value in values if value is not None]
    return pytest.approx((sum(known), statistics.mean(known), statistics.median(known), len(set(known)), len(values)))


@pytest.mark.parametrize("totals", [True, "all"])
def test_every_measure_is_right_at_every_level(totals):
    found = assay.cube(SALES, by=["country", "item"], measure=MEASURES, totals=totals).rows()
    cells = list(itertools.product(["FR", "JP", "US", "Total"], ["jam", "tea", None, "Total"]))
    assert [row[:2] for row in found] == [c for c in cells if totals == "all" or c[0] != "Total" or c[1] == "Total"]
    for country, item, *values in found:
        assert values == by_hand(**{k: v for k, v in {"country": country, "item": item}.items() if v != "Total"})


def test_a_pivot_has_totals_both_ways():
    found = assay.cube(SALES, by=["country", "item"], measure=MEASURES, pivot="item", totals=True)
    assert found.columns[:3] == ["country", "jam_sum(amount)", "jam_avg(amount)"]
    assert found.row(0)[11:16] == by_hand(country="FR", item=None)
    assert found.row(1)[16:] == by_hand(country="JP")
    assert (found.row(3)[6:11], found.row(3)[16:]) == (by_hand(item="tea"), by_hand())


def test_pivot_cells_without_rows_and_names_that_collide():
    table = pl.DataFrame({"a": ["x", "x", "y"], "b": ["a", "Total", None], "n": [1, 2, 3]})
    counted = assay.cube(table, by="a", pivot="b", totals=True)
    assert counted.columns == ["a", "Total", "a_2", "(missing)", "(Total)"]
    assert counted.rows() == [("x", 1, 1, 0, 2), ("y", 0, 0, 1, 1), ("Total", 1, 1, 1, 3)]
    assert assay.cube(table, by="a", pivot="b", measure="sum(n)").rows() == [("x", 2, 1, None), ("y", None, None, 3)]
    assert assay.cube(table, pivot="a", totals=True).to_dicts() == [{"x": 2, "y": 1, "Total": 3}]


@pytest.mark.parametrize(
    ("level", "members"),
    [
        ("year", [2024, 2025, None]),
        ("quarter", ["2024-Q1", "2024-Q4", "2025-Q1", None]),
        ("month", ["2024-02", "2024-12", "2025-01", None]),
        ("week", ["2024-W09", "2025-W01", None]),
        ("day", [date(2024, 2, 29), date(2024, 12, 30), date(2025, 1, 1), None]),
        ("weekday", ["Monday", "Wednesday", "Thursday", None]),
    ],
)
def test_calendar_levels(level, members):
    table = pl.DataFrame({"at": [datetime(2025, 1, 1, 9), None, datetime(2024, 12, 30), datetime(2024, 2, 29, 23)]})
    assert assay.cube(table, by=f"at:{level}")[f"at_{level}"].to_list() == members


def test_rolling_up_and_drilling_down_the_calendar():
    view, seen = Cube(SALES, "day"), []
    while view.dimensions:
        seen.append((view := view.roll_up("day")).dimensions)
    assert seen == [["day:month"], ["day:quarter"], ["day:year"], []]
    assert view.frame.to_dicts() == [{"count": 300}]
    assert view.drill_down("day:year").drill_down("day").dimensions == ["day:quarter"]
    assert Cube(SALES, "item").pivot("day:month").roll_up("day").frame.columns[1:] == ["2023-Q4", "2024-Q1", "2024-Q2"]
    with pytest.raises(assay.AssayError, match="no finer level"):
        Cube(SALES, "day:day").drill_down()


@pytest.mark.parametrize("hierarchy", [(), {"place": ["country", "city"]}, "place=country>city"])
def test_found_and_declared_hierarchies(hierarchy):
    cities = Cube(SALES, "city", MEASURES, hierarchy=hierarchy)
    countries = cities.roll_up("city")
    assert countries.frame.row(2)[1:] == by_hand(country="US")
    assert countries.frame.equals(cities.by("city:country").frame)
    assert countries.drill_down("country").dimensions == ["country", "city"]
    assert countries.drill_down().roll_up().dimensions == ["country"]


def test_namesakes_under_different_parents_stay_apart():
    table = pl.DataFrame({"country": ["FR", "US", "US"], "city": ["Paris"] * 3})
    view = Cube(table, "place:city", hierarchy={"place": ["country", "city"]})
    assert view.frame.rows() == [("FR", "Paris", 1), ("US", "Paris", 2)]
    assert view.roll_up("place").dimensions == view.roll_up("place:country").dimensions == ["country"]


def test_slice_and_dice():
    view = Cube(SALES, ["day:quarter", "country", "item"], MEASURES)
    sliced = view.by("country", "item").slice(item=None)
    assert sliced.dimensions == ["country"] and sliced.frame.row(0)[1:] == by_hand(country="FR", item=None)
    diced = view.dice(day=["2023-Q4"], item=["tea", None]).by("item")
    assert diced.frame.equals(view.where("day < '2024-01-01'", "item = 'tea' OR item IS NULL").by("item").frame)
    assert view.slice("day:year", 2023).by("day").frame.equals(view.slice("day", "2023-Q4").by("day").frame)
    with pytest.raises(assay.AssayError, match='Did you mean "tea"'):
        view.slice("item", "taa")


def test_declared_levels_keep_their_order_and_numbers_sort_as_numbers():
    table = pl.DataFrame({"size": pl.Series(["L", "S", "M"], dtype=pl.Enum(["S", "M", "L"])), "n": [10, 9, 100]})
    assert assay.cube(table, by="size")["size"].to_list() == ["S", "M", "L"]
    assert assay.cube(table, by="n", totals=True)["n"].to_list() == ["9", "10", "100", "Total"]


def test_whole_numbers_never_wrap():
    assert assay.cube(pl.DataFrame({"n": pl.Series([100] * 3, dtype=pl.Int8)}), measure="sum(n)").item() == 300
    with pytest.raises(assay.AssayError, match="too large"):
        assay.cube(pl.DataFrame({"n": [2**62] * 3, "g": 1}), by="g", measure="sum(n)")


@pytest.mark.parametrize("measure", [MEASURES, ["sum(amount)", "avg(amount)", "first(city)"], ["count(*)"]])
@pytest.mark.parametrize("where", ["city <> 'Lyon'", "city = 'Nowhere'"])
def test_a_streamed_file_gives_the_same_cube(folder, measure, where):
    for number, part in enumerate(SALES.with_columns(amount=pl.format("${}.50", "amount")).iter_slices(70)):
        part.write_csv(f"s{number}.csv")
    options = {"by": ["day:quarter", "city:country"], "pivot": "item", "measure": measure, "where": where}
    streamed = assay.cube("s*.csv", totals=True, memory_limit="10kB", **options)
    assert_frame_equal(streamed, assay.cube("s*.csv", totals=True, **options))
    assert len(Cube("s*.csv", memory_limit="10kB")._facts.table.parts) > 3


def test_a_sentinel_is_missing_and_is_warned_of(folder):
    readings = pl.DataFrame(
        {name: [-999 if n % 9 == at else 10 + n % 7 for n in range(90)] for at, name in enumerate("abc")}
    )
    readings.write_csv("r.csv")
    with pytest.warns(assay.AssayWarning, match='"a", -999') as told:
        assert assay.cube("r.csv", measure="min(a)").item() == 10
    assert len(told) == 1 and assay.cube(readings, measure="min(a)").item() == -999


def test_no_rows():
    assert assay.cube(SALES, by="item", where="amount > 99").is_empty()
    assert assay.cube(SALES, by="item", where="amount > 99", totals=True).rows() == [("Total", 0)]
    assert assay.cube(SALES, by="item", where="amount > 99", pivot="city").columns == ["item"]


def test_messy_amounts_and_dates(cli, folder):
    messy = {"Sold On": ["15/01/2024", "31 Mar 2024", "2024-04-01"], "*": ["$1,200.50", "$300", "($100)"]}
    pl.DataFrame(messy).write_csv("s.csv")
    words = ["cube", "s.csv", "--by", "sold on:quarter", "--measure", 'sum("*") AS "*"', "--json"]
    expected = [{"Sold On_quarter": "2024-Q1", "*": 1500.5}, {"Sold On_quarter": "2024-Q2", "*": -100}]
    assert json.loads(cli(*words).stdout)["data"] == expected
    assert assay.cube(pl.DataFrame(messy), by="Sold On:quarter", measure={"*": 'sum("*")'}).to_dicts() == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "contry"}, 'Did you mean "country"'),
        ({"by": "day:quater"}, 'Did you mean "quarter"'),
        ({"by": "day:hour"}, "not that exact"),
        ({"by": "item:year"}, "does not hold dates"),
        ({"by": "item:city"}, 'no level "city"'),
        ({"measure": "amount"}, "aggregate"),
        ({"by": "item", "measure": "count(*) AS item"}, "two columns"),
        ({"hierarchy": "place=city"}, "two columns or more"),
    ],
)
def test_mistakes_are_explained(options, message):
    with pytest.raises(assay.AssayError, match=message):
        assay.cube(SALES, **options)


@pytest.mark.parametrize("pivot", [None, "item"])
def test_every_cell_names_its_members_and_they_give_its_rows(pivot):
    table = SALES.with_columns(pl.col("country").replace("JP", "Total"))
    view = Cube(table, ["day:year", "country"], ["count(*)", "sum(amount)"]).pivot(pivot).totals()
    layout = view.layout
    for row, values in enumerate(layout.frame.rows()):
        for column in range(2, len(values), 2):
            rows = view.dice({name: [member] for name, member in layout.members(row, column).items()}).rows
            assert (rows.height, rows["amount"].sum()) == (values[column], values[column + 1] or 0)
    assert layout.members(0, 0) == {"day:year": 2023}
    assert layout.members(None, 6) == ({"item": None} if pivot else {})


def test_the_rows_of_a_view_are_as_the_file_has_them_on_any_engine(folder):
    sales(30_000).with_columns(amount="$" + pl.col("amount").cast(pl.String)).write_csv("sales.csv")
    whole, streamed = (Cube("sales.csv", memory_limit=limit).where("amount > 18").rows for limit in (None, "2MB"))
    assert whole["row"].to_list() == ((sales(30_000)["amount"] > 18).arg_true() + 1).to_list()
    assert set(whole["amount"]) == {"$19"}
    assert_frame_equal(whole, streamed)


def test_drilling_into_a_member_goes_finer_or_else_adds_a_dimension():
    france = Cube(SALES, "country").drill_into({"country": "FR"})
    assert france.frame.rows() == [(city, (SALES["city"] == city).sum()) for city in ("Lyon", "Paris")]
    assert france.drill_into({"city": "Lyon"}).dimensions == ["day:year"]
    assert Cube(SALES, ["item", "city"]).drill_into({"item": None}).dimensions == ["city"]
    assert Cube(SALES["item", "amount"], "item").drill_into({"item": "tea"}).frame["item"].to_list() == ["tea"]
    assert Cube(SALES, "day:year").drill_into({"day:year": 2023}).frame["day_quarter"].to_list() == ["2023-Q4"]


def test_whatever_is_offered_can_be_used():
    names = {"day": "day, local", "amount": 'the "sum"', "item": "^a$"}
    view = Cube(SALES.with_columns(null=pl.col("amount") / 7, select=pl.col("amount") * 2).rename(names))
    assert view.offered_dimensions[:4] == ["country", "city", "day, local:year", "^a$"]
    for dimension in view.offered_dimensions:
        assert view.by(dimension).frame["count"].sum() == 300
    assert view.measure(*view.offered_measures).frame.width == 1 + 3 * 5


@pytest.mark.parametrize("names", [["Jan", "Feb", "April", None], ["mon", "Tuesday", "Fri"], ["Ann", "Jan", "Zoe"]])
def test_months_and_weekdays_by_name_are_in_calendar_order(names):
    assert assay.cube(pl.DataFrame({"when": names[::-1]}), by="when")["when"].to_list() == names


def test_a_dash_after_a_currency_is_the_zero_of_accounting(folder):
    (folder / "t.csv").write_text('k,usd,eur\na,"$ 1,200.00","1.200,00 €"\nb,$ -   ,-   €\nc,,\n')
    assert assay.cube("t.csv", measure=["avg(usd)", "avg(eur)"]).rows() == [(600, 600)]


@pytest.mark.parametrize(("where", "advice"), [("amount = NULL", "IS NULL"), ("amount > 1 & amount < 5", "AND")])
def test_habits_from_other_languages_get_advice(where, advice):
    with pytest.raises(assay.AssayError, match=advice):
        assay.cube(sales(), where=where)


def test_a_first_view_passes_over_a_column_that_is_nearly_constant():
    table = SALES.select(pl.Series("note", ["a", "b"] + [None] * 298), pl.lit(None).alias("empty"), "item")
    assert Cube(table).overview().dimensions == ["item"]
    assert Cube(table.clear()).overview().frame.rows() == [(0,)]
