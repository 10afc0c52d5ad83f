"""The advice on markers, variants and notation."""

from datetime import date, time

import polars as pl
import pytest

from assay.advisor.draft import Draft
from assay.advisor.sentinels import advise_sentinels
from assay.advisor.text import advise_later_spellings, advise_text
from assay.advisor.values import advise_parses, recognise
from assay.io import read
from assay.recipe.sources import as_table
from assay.steps import Recode


def advised(data, target=None):
    draft = Draft(as_table(read(data)), target)
    advise_text(draft)
    advise_parses(draft, recognise(draft))
    advise_sentinels(draft)
    return draft


def outcome(values, name="x", target=None):
    """The column after the advice, and the steps that are only suggested."""
    draft = advised(pl.DataFrame({name: values}), target)
    return draft.table.collect()[0][name].to_list(), [step.step for step in draft.steps if not step.enabled]


@pytest.mark.parametrize(
    ("values", "wanted"),
    [
        (["$1,200.50", "-$45.00", "($30.25)", "$-2.00", "NA"], [1200.5, -45, -30.25, -2, None]),
        (["125K", "70K", "1.2M", "950"], [125_000, 70_000, 1_200_000, 950]),
        (["12.0 oz", "12 ounce", "16.0 OZ."], [12, 12, 16]),
        (["12 oz"] * 10 + ["16 oz. Silo Can"], [12] * 10 + [16]),
        (["97%", "3 %"], [97, 3]),
        (["７６８．９３", "1.5"], [768.93, 1.5]),
        (["33 patients", "1 patient"], [33, 1]),
        (["1 kg", "2 kg", "500 g"], [1, 2, 0.5]),
        (["5'6\"", "6'0\""], [5.5, 6]),
        (["$1"] * 19 + ["ask"], [1] * 19 + [None]),
        (["$1"] * 19 + ["€1"], [1] * 19 + [None]),
        (["12/19/97", "19/12/97", "19-12-97", "Dec 19, 1997", "19th Dec. 1997", "35783"], [date(1997, 12, 19)] * 6),
        (["25/04/2021"] * 19 + ["03/04/2021", "04/25/2021"], [date(2021, 4, 25)] * 19 + [date(2021, 4, 3), None]),
        (["2021-04-25", "0000-00-00"], [date(2021, 4, 25), None]),
        (["2021-04", "2021-05"], [date(2021, 4, 1), date(2021, 5, 1)]),
        (["7:10 a.m.", "7:45 p.m."], [time(7, 10), time(19, 45)]),
        (["18.00.00", "10.11.12"], [time(18), time(10, 11, 12)]),
        (["yes", "Y", "no", "FALSE"], [True, True, False, False]),
        (["Yes", "Yes", "yes", "No"], ["Yes", "Yes", "Yes", "No"]),
        (["tea", "?", " N/A"], ["tea", None, None]),
        (["York", "York", "york ", "Caf\u00e9", "Cafe\u0301"], ["York"] * 3 + ["Café"] * 2),
        ([" Private", " State"], ["Private", "State"]),
        ([f" name {n}" for n in range(100)] + ["?"], [f"name {n}" for n in range(100)] + [None]),
        (["M", "m", "F", "F"], ["M", "M", "F", "F"]),
    ],
)
def test_what_is_near_certain_is_applied(values, wanted):
    assert outcome(values) == (wanted, [])


@pytest.mark.parametrize(
    ("values", "step"),
    [
        (["03/04/2021", "07/11/2021"], "parse_date"),
        (["03/04/2021", "25/04/2021", "04/25/2021"], "parse_date"),
        (["2021-03-04 10:00Z", "2021-03-04 10:00"], "parse_date"),
        (["$10", "€12", "$15", "€9"], "parse_number"),
        (["19M", "201k", "3M", "Varies"], "parse_number"),
        (["3M", "6M", "12M"], "parse_number"),
        (["10", "20", "2B"], "parse_number"),
        (["0.45", "45%"], "parse_number"),
        (["yes", "Y", "no", "maybe"], "parse_boolean"),
        (["NA", "EU"], "mark_missing"),
        (["AA", "Aa", "aa"], "clean_text"),
    ],
)
def test_what_is_doubtful_is_suggested(values, step):
    assert outcome(values) == (values, [step])


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("x", ["00420", "420", "07001"]),
        ("x", ["+441234567890", "+331234567890"]),
        ("x", ["555-123-4567", "555-123-4568"]),
        ("x", ["35233"] * 30 + ["3x233"]),
        ("zip", ["100"] * 30 + ["1x0"]),
        ("x", ["1.2.10", "4.0.3", "2.1.11"]),
        ("version", ["1.1", "1.10"]),
        ("x", ["1,2,3", "4,5,6", "7"]),
        ("x", ["C85", "C123", "C7"]),
        ("x", ["1st", "2nd", "3rd"]),
        ("x", ["1980s", "1990s"]),
        ("x", ["3G", "4G", "5G"]),
        ("x", ["12 Main St", "14 Main St"]),
        ("x", ["18-24", "25-34", "35+"]),
        ("x", ["2006-07", "2007-08"]),
        ("x", ["3:45", "4:10"]),
        ("duration", ["01:30:00", "00:45:00"]),
        ("x", ["may", "jun", "jul"]),
        ("x", ["yes", "no"]),
        ("x", ["F", "N", "T"]),
        ("x", ["Hewlett ", "Smith", "Jones"]),
        ("x", [20060612, 20060613]),
    ],
)
def test_codes_and_clean_labels_get_no_step(name, values):
    assert advised(pl.DataFrame({name: values})).steps == []


def test_whole_numbers_named_like_dates():
    assert outcome([20060612, 20061231], "order_date") == ([date(2006, 6, 12), date(2006, 12, 31)], [])
    assert outcome([44197, 44198], "order_date") == ([44197, 44198], ["parse_date"])
    assert outcome([3, 40], "days_to_date") == ([3, 40], [])


def test_the_target_is_parsed_but_never_changed():
    assert outcome(["$1,200", "$5"], target="x") == ([1200, 5], [])
    for values in (
        ["$1"] * 30 + ["ask"],
        ["yes", "Y", "no"],
        ["York", "york", "Bath"],
        ["a", "b", "?"],
        [*range(30), -999],
    ):
        changed, suggested = outcome(values, target="x")
        assert changed == values
        assert suggested


def test_a_reason_has_counts_and_examples():
    (step,) = advised(pl.DataFrame({"fee": ["$1"] * 39 + ["ask"], "tip": ["5%"] * 40})).steps
    assert step.columns == ["fee", "tip"]
    assert step.reason.startswith(
        '39 of 40 values in "fee" are amounts in $, such as "$1". The step blanks the other 1: "ask".'
    )


def test_a_repair_in_between_counts():
    draft = Draft(as_table(read(pl.DataFrame({"x": ["1%", "2%", "3%", "x%", "NA"]}))), None)
    parses = recognise(draft)
    assert (parses.columns, parses.unparsed, draft.steps) == (["x"], {"x": ["x%"]}, [])
    draft.add(Recode(columns=["x"], mapping={"x%": "4%"}))
    advise_parses(draft, parses)
    assert draft.table.collect()[0]["x"].to_list() == [1, 2, 3, 4, None]


def test_labels_of_later_files_are_matched():
    draft = advised(pl.DataFrame({"plan": ["Basic", "Café"], "gene": ["Aa", "AA"]}))
    advise_later_spellings(draft)
    (fitted,) = draft.fitted
    assert (fitted.columns, fitted.state) == (["plan"], {"plan": ["Basic", "Café"]})
    assert draft.table.collect()[1].all_changes().is_empty()


def test_what_the_sample_misses_is_still_counted():
    values, _ = outcome(["$1"] * 100_000 + ["$2.50", "ask"])
    assert values[-2:] == [2.5, None]


def test_grouping_in_a_file_with_decimal_commas(tmp_path):
    (path := tmp_path / "t.csv").write_text("a;b\n1.234;2,5\n12.500;3,5\n")
    assert advised(path).table.collect()[0]["a"].to_list() == [1234, 12500]
    path.write_text("a;b\n1.234;x\n12.500;y\n")
    (step,) = advised(path).steps
    assert not step.enabled
    assert "--decimal" in step.reason


@pytest.mark.shared
def test_clean_public_tables_are_not_changed(shared_data):
    messy = [
        shared_data / "messy" / f"{name}.csv" for name in ("titanic", "house_prices", "telco_churn", "bank_additional")
    ]
    for path in [*messy, *(shared_data / "weka").glob("*.arff")]:
        steps = advised(path).steps
        assert not [step for step in steps if step.enabled], path
        assert path.suffix == ".csv" or path.stem == "diabetes" or not steps, path


def test_serials_with_a_time_of_day_are_suggested_as_dates_if_the_name_says_so():
    serials = [44_000.25 + 7 * week for week in range(30)]
    draft = advised(pl.DataFrame({"order date": serials, "income": serials, "due date": [n / 8 for n in range(30)]}))
    assert [(step.step, step.columns, step.enabled) for step in draft.steps] == [("parse_date", ["order date"], False)]
