"""The parse steps, as hand-written recipes use them."""

from datetime import date, datetime, time

import polars as pl
import pytest

import assay
from assay import steps
from assay.io import ReadOptions, read
from assay.recipe.fitted import fit
from assay.recipe.sources import in_memory


@pytest.fixture
def source(tmp_path):
    def make(values):
        """A list is a column of a CSV file; a Series is typed."""
        if isinstance(values, pl.Series):
            return values.to_frame("x")
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.csv"
        pl.DataFrame({"k": ["row"] * len(values), "x": values}).write_csv(path)
        return path

    return make


@pytest.fixture
def run(source):
    def fitted(kind, values, read_options=None, /, **parameters):
        loaded = read(source(values), ReadOptions(**read_options or {}))
        return fit(assay.Recipe([kind(columns=["x"], **parameters)]), in_memory(loaded))

    return fitted


@pytest.mark.parametrize(
    ("kind", "parameters", "values", "wanted"),
    [
        (steps.ParseNumber, {}, ["Birr 200", "Br. 200", "200 Birr"], [200] * 3),
        (steps.ParseNumber, {}, ["Nakfa 200", "300 Nakfa"], [200, 300]),
        (steps.ParseNumber, {}, ["1", "2"], [1, 2]),
        (steps.ParseNumber, {}, ["007", "1.5"], [7, 1.5]),
        (steps.ParseNumber, {}, ["5", "6", "7x"], [5, 6, None]),
        (steps.ParseNumber, {"unit": "EUR"}, ["$10", "€12"], [None, 12]),
        (steps.ParseNumber, {"decimal": ","}, ["1.234 €", "1,234 €"], [1234, 1.234]),
        (
            steps.ParseUnit,
            {"to": "kg"},
            ["70 kg", "154 lb", "500g", "11 st 4 lb", "3 m", "80"],
            [70, 69.85322498, 0.5, 71.66759446, None, None],
        ),
        (
            steps.ParseUnit,
            {"to": "m"},
            ["1.8 m", "70 in", "5'7\"", "5 ft 7 in", "5'7", "6'"],
            [1.8, 1.778, 1.7018, 1.7018, 1.7018, 1.8288],
        ),
        (steps.ParseUnit, {"to": "min"}, ["1h 30m", "2 hours", "30 s"], [90, 120, 0.5]),
        (steps.ParseUnit, {"to": "°C"}, ["32 °F", "212°F", "-5 °C"], [0, 100, -5]),
        (steps.ParseUnit, {"to": "g"}, ["1,5 kg", "2"], [1500, 2000]),
        (steps.ParseUnit, {"to": "g", "assume": "kg"}, ["1", "2"], [1000, 2000]),
        (steps.ParseUnit, {}, ["1 km", "2 km", "500 m"], [1, 2, 0.5]),
        (
            steps.ParseBoolean,
            {},
            ["yes", "Y", "TRUE", "1", "no", "N", "false", "0", "maybe"],
            [True] * 4 + [False] * 4 + [None],
        ),
        (steps.ParseBoolean, {}, ["1", "0"], [True, False]),
        (
            steps.ParseDate,
            {"order": "dmy"},
            ["2022-03-04", "15/03/21", "20060612"],
            [date(2022, 3, 4), date(2021, 3, 15), date(2006, 6, 12)],
        ),
        (steps.ParseDate, {"order": "dmy"}, ["03/04/2021", "12/25/2021"], [date(2021, 4, 3), None]),
        (steps.ParseDate, {"order": "ymd"}, ["21/03/04", "22/03/04"], [date(2021, 3, 4), date(2022, 3, 4)]),
        (steps.ParseDate, {"last_year": 2000}, ["25/03/30"], [date(1930, 3, 25)]),
        (steps.ParseDate, {}, ["20060612", "99999999"], [date(2006, 6, 12), None]),
        (steps.ParseDate, {}, ["44197", "44197.5"], [datetime(2021, 1, 1), datetime(2021, 1, 1, 12)]),
        (steps.ParseDate, {}, ["2021-01-01", "9999-12-31"], [date(2021, 1, 1), None]),
        (steps.ParseDate, {}, ["7:10 a.m.", "18.00.00"], [time(7, 10), time(18)]),
        (steps.ParseDate, {"format": "%d%m%y"}, ["010250", "290204", "x"], [date(1950, 2, 1), date(2004, 2, 29), None]),
        (steps.ParseDate, {"format": "%m/%d/%Y"}, ["03/04/2021", "03/04/21"], [date(2021, 3, 4), None]),
        (steps.ParseDate, {"format": "%s"}, ["86400"], [datetime(1970, 1, 2)]),
        (steps.MarkMissing, {"values": [-1, "x", 2.5]}, ["-1", "2"], [None, 2]),
        (steps.MarkMissing, {"values": [-200]}, ["-200.0", "2.5"], [None, 2.5]),
        (steps.MarkMissing, {"values": [-200, "x"]}, ["-200,0", " x", "y"], [None, None, "y"]),
        (steps.MarkMissing, {"values": "1900-01-01"}, ["1900-01-01", "2021-01-01"], [None, date(2021, 1, 1)]),
        (steps.MarkMissing, {}, pl.Series(["?", " ", "NA"]), [None, None, "NA"]),
        (steps.CleanText, {}, ["New York", "New York", " new  york", "NEW\u00a0YORK"], ["New York"] * 4),
        (steps.CleanText, {}, ["PARIS", "paris", "Paris"], ["Paris"] * 3),
        (
            steps.CleanText,
            {"case": "keep"},
            ["Cafe\u0301\u200b", "a &amp; b", "R&D &notes;", "m²"],
            ["Café", "a & b", "R&D &notes;", "m²"],
        ),
        (steps.CleanText, {"case": "lower", "spaces": False}, ["A  b"], ["a  b"]),
        (steps.SetKind, {"kind": "numeric"}, ["007", "$5"], [7, 5]),
        (steps.SetKind, {"kind": "date"}, ["20060612"], [date(2006, 6, 12)]),
        (steps.SetKind, {"kind": "text"}, ["1", "2"], ["1", "2"]),
    ],
)
def test_result_and_its_replay(run, source, kind, parameters, values, wanted):
    fitted, applied = run(kind, values, **parameters)
    assert applied.frame["x"].to_list() == wanted
    assert fitted.apply(source(values)).frame["x"].to_list() == wanted


@pytest.mark.parametrize(
    ("kind", "parameters", "values", "message"),
    [
        (steps.ParseNumber, {}, ["$10", "€12"], "not one kind of number"),
        (steps.ParseNumber, {}, ["1 kg", "2 lb"], "parse_unit"),
        (steps.ParseNumber, {}, ["tea", "jam"], "no value"),
        (steps.ParseNumber, {}, ["1.234 €", "1.5 €", "1,5 €"], "--decimal"),
        (steps.ParseNumber, {"decimal": ","}, ["1.234"], "already read"),
        (steps.ParseUnit, {"to": "blorp"}, ["1 kg"], "not a unit"),
        (steps.ParseUnit, {"to": "9**9**9"}, ["1 kg"], "not a unit"),
        (steps.ParseUnit, {"to": "m"}, ["1 kg"], "no value"),
        (steps.ParseDate, {}, ["03/04/2021"], "Set `order`"),
        (steps.ParseDate, {"format": "dd/mm/yyyy"}, ["03/04/2021"], "strftime"),
        (steps.ParseDate, {"format": "%Y%Q"}, ["x"], "parse_date"),
        (steps.SetKind, {"kind": "ordinal"}, ["a", "b"], "`levels`"),
        (steps.SetKind, {"kind": "binary"}, ["a", "b", "c"], "more than two"),
        (steps.SetKind, {"kind": "nominal", "levels": ["a"]}, ["1", "2"], "not a value"),
    ],
)
def test_refusals(run, kind, parameters, values, message):
    with pytest.raises(assay.AssayError, match=message):
        run(kind, values, **parameters)


@pytest.mark.parametrize(
    ("kind", "parameters", "old", "new", "wanted"),
    [
        (steps.ParseNumber, {}, ["$1,200"], ["1200", "2.5"], [1200, 2.5]),
        (steps.ParseNumber, {}, ["$1,200"], ["1.200,50 $", "€5"], [1200.5, None]),
        (steps.ParseNumber, {}, ["1.200,5 €"], ["1.234 €"], [1234]),
        (steps.ParseNumber, {}, pl.Series(["1.200,5 €"]), pl.Series([1.234]), [1.234]),
        (steps.ParseNumber, {"decimal": ","}, ["1.200 €"], ["1,200.50 €"], [1200.5]),
        (steps.ParseUnit, {"to": "kg"}, ["1 kg", "2 lb"], ["500 g"], [0.5]),
        (steps.ParseUnit, {"to": "kg"}, ["1 kg", "2 lb"], ["70"], [70]),
        (steps.ParseUnit, {"to": "kg"}, ["500 g"], ["700"], [0.7]),
        (steps.ParseDate, {"order": "dmy"}, ["03/04/2021"], ["03/04/2022"], [date(2022, 4, 3)]),
        (
            steps.ParseDate,
            {"order": "dmy"},
            ["03/04/2021"],
            ["03/04/2022", "04/25/2022"],
            [date(2022, 3, 4), date(2022, 4, 25)],
        ),
        (
            steps.ParseDate,
            {"format": "%Y-%d-%m"},
            pl.Series(["2021-25-04"]),
            pl.Series([date(2022, 3, 4)]),
            [date(2022, 3, 4)],
        ),
        (steps.ParseDate, {"format": "%d%m%y"}, ["010250"], ["2022-03-04"], [date(2022, 3, 4)]),
        (steps.ParseBoolean, {}, pl.Series(["Y", "no"]), pl.Series([True]), [True]),
        (steps.CleanText, {}, ["Paris", "Rome"], ["ROME ", "Oslo"], ["Rome", "Oslo"]),
    ],
)
def test_a_new_file_in_another_notation(run, source, kind, parameters, old, new, wanted):
    assert run(kind, old, **parameters)[0].apply(source(new)).frame["x"].to_list() == wanted


def test_the_options_reach_the_steps(run, source):
    fitted, applied = run(steps.ParseDate, pl.Series(["03/04/2021"]), {"date_order": "mdy"})
    assert applied.frame["x"][0] == date(2021, 3, 4)
    assert fitted.apply(source(pl.Series(["03/04/2021"])), date_order="dmy").frame["x"][0] == date(2021, 4, 3)
    assert run(steps.ParseNumber, ["1.234 €"], {"decimal": ","})[1].frame["x"][0] == 1234


def test_the_window_of_two_digit_years_is_stored(run):
    (step,) = run(steps.ParseDate, pl.Series(["25/03/30"]))[0].steps
    assert step.state["x"].plan.last_year == date.today().year + 10
    assert str(date.today().year + 10) in step.notes[0]


def test_blanked_cells_are_logged(run):
    applied = run(steps.ParseNumber, ["$1", "ask", "$3"])[1]
    assert applied.changes.select("row", "old", "new").rows() == [(2, "ask", None)]


def test_the_schema_keeps_units_precision_and_levels(run):
    assert run(steps.ParseNumber, ["45%"])[1].schema["x"].unit == "%"
    assert run(steps.ParseNumber, ["1 patient", "2 patients", "3 patients"])[1].schema["x"].unit == "patients"
    assert run(steps.ParseDate, ["200603", "200604"])[1].schema["x"].precision == "month"
    assert run(steps.ParseDate, ["2006", "200604"])[1].schema["x"].precision == "year"
    ordinal = run(steps.SetKind, ["3", "1", "2"], kind="ordinal")[1].schema["x"]
    assert (ordinal.kind, ordinal.levels) == ("ordinal", (1, 2, 3))
    assert run(steps.SetKind, ["3", "1"], kind="id")[1].schema["x"].role == "id"
    assert run(steps.SetKind, ["3", "1"], kind="numeric", scale="ratio")[1].schema["x"].scale == "ratio"


def test_without_columns_only_those_that_parse_are_taken():
    frame = pl.DataFrame(
        {"a": ["$1", "$2"], "b": ["tea", "3"], "c": ["007", "008"], "d": ["1 Jan 2021"] * 2, "e": ["y", "no"]}
    )
    recipe = assay.Recipe([steps.ParseUnit(to="kg"), steps.ParseNumber(), steps.ParseDate(), steps.ParseBoolean()])
    assert fit(recipe, in_memory(read(frame)))[1].frame.row(0) == (1, "tea", "007", date(2021, 1, 1), True)
