"""Typing at read, and matching a fit's types on replay."""

import operator
from dataclasses import replace
from datetime import UTC, date, datetime
from functools import reduce
from random import Random

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from assay.core.errors import AssayError, UsageError
from assay.io import Expected, Reading, ReadOptions
from assay.io.values import convert, decide, gather, type_columns


def read(columns, delimiter=",", fit=None, **options):
    """Lists are text, as a CSV file gives it; a frame is a typed source."""
    typed = isinstance(columns, pl.DataFrame)
    frame = columns if typed else pl.DataFrame(columns, dict.fromkeys(columns, pl.String))
    reading = Reading("t.csv", "csv", ReadOptions(**options), delimiter=None if typed else delimiter)
    return type_columns(frame, reading, fit and Expected(fit.schema, fit.reading), [] if typed else frame.columns)


def column(texts, name="x", **options):
    values = read({name: texts}, **options).frame[name]
    return values.to_list(), values.dtype


@pytest.mark.parametrize("late", [0, 500], ids=["at once", "late"])
@pytest.mark.parametrize(
    "odd",
    ["007", "-01", "00.5", "+441234567890", "12E3", "9" * 20, "1e400", "2B", "1,2,3", "$5", "1,234.5", "0x1F", "1_000"],
)
def test_what_a_number_would_lose_stays_text(odd, late):
    texts = ["12"] * late + [odd, "3"]
    assert column(texts) == (texts, pl.String)


@pytest.mark.parametrize("late", [0, 500], ids=["at once", "late"])
@pytest.mark.parametrize(
    ("texts", "values", "dtype"),
    [
        (["0", "-3", "9007199254740993"], [0, -3, 9007199254740993], pl.Int64),
        (["0.5", ".25", "-0.75", "1e3"], [0.5, 0.25, -0.75, 1000], pl.Float64),
        (["1e-16"], [1e-16], pl.Float64),
        (["2.0"], [2], pl.Float64),
        (["2,5", "-0,25"], [2.5, -0.25], pl.Float64),
        (["+5", "-3"], [5, -3], pl.Int64),
        ([" 5", "6 "], [5, 6], pl.Int64),
        (["inf", "1.5"], [float("inf"), 1.5], pl.Float64),
        (["1", "NA", "None", "-", "Unknown", "?", " ", "#DIV/0!", "NaN", None], [1, *[None] * 9], pl.Int64),
        (["1.5", "nan"], [1.5, None], pl.Float64),
    ],
)
def test_plain_numbers(texts, values, dtype, late):
    assert column(["12"] * late + texts) == ([12] * late + values, dtype)


def test_a_long_id_is_not_rounded_among_fractions():
    assert column(["1.5", "9007199254740993"])[1] == pl.String


def test_versions_keep_their_last_zero():
    assert column(["1.1", "1.10"], "version")[1] == pl.String
    assert column(["1.1", "1.10"], "price")[1] == pl.Float64


def test_markers_among_labels():
    texts = ["NA", "None", "-", "unknown", "Null", "a", "?", " ?", "NULL", "N/A", "#REF!", "   ", "?  "]
    loaded = read({"x": texts})
    assert loaded.frame["x"].to_list() == texts[:6] + [None] * 7
    assert '"?"' in loaded.reading.notes[0]


def test_columns_without_values():
    assert column([None, None]) == column(["?", " "]) == ([None, None], pl.Null)
    assert column(["NA", "NA"]) == (["NA", "NA"], pl.String)
    assert column([None] * 100 + ["NA"] * 100 + ["4"])[1] == pl.Int64


def test_a_typed_source_is_left_alone():
    frame = pl.DataFrame({"x": ["1", "?"]})
    assert_frame_equal(read(frame).frame, frame)


def test_the_decimal_mark_takes_evidence_from_the_whole_file():
    assert column(["1.234", "2.500"], delimiter=";")[1] == pl.String
    assert column(["1.234"] * 100 + ["2.5"], delimiter=";")[1] == pl.Float64
    assert (
        column(["1.234"], delimiter=";", decimal=".")[0] == column(["1,234"], delimiter=";", decimal=",")[0] == [1.234]
    )
    assert read({"a": ["1,234"], "b": ["2,5"]}, ";").frame.row(0) == (1.234, 2.5)
    assert read({"a": ["1.234"], "b": ["2.5"]}, ";").frame.row(0) == (1.234, 2.5)
    assert read({"a": ["1.234"], "b": ["1.200,50 €"]}, "\t").frame.row(0) == ("1.234", "1.200,50 €")
    assert column(["1.5", "2,5"])[1] == column(["2,5"] * 50 + ["1.5"])[1] == pl.String


def test_dates():
    assert column(["2021-03-04", "NA"]) == ([date(2021, 3, 4), None], pl.Date)
    assert column(["March 4, 2021", "2021-03-05"])[0] == [date(2021, 3, 4), date(2021, 3, 5)]
    assert column(["2021-03-04"] * 50 + ["2021-03-04 10:00"])[0][-1] == datetime(2021, 3, 4, 10)
    assert (
        column(["2021-03-04T10:00:00+01:00"])[0]
        == column(["2021-03-04T09:00:00Z"])[0]
        == [datetime(2021, 3, 4, 9, tzinfo=UTC)]
    )
    assert column(["2021-03-04 10:00:00.123456789"])[1] == pl.Datetime("ns")
    for odd in ("2021-02-30", "21-03-04", "2021-03", "44000", "2021-03-04T10:00:00Z"):
        assert column(["2021-03-04"] * 50 + [odd])[1] == pl.String


def test_date_order_takes_evidence_from_the_whole_file():
    assert column(["03/04/2021", "07/11/2021"])[1] == pl.String
    assert column(["03/04/2021"] * 500 + ["04/25/2021"])[0][0] == date(2021, 3, 4)
    assert column(["03/04/2021"], date_order="dmy")[0] == [date(2021, 4, 3)]
    loaded = read({"a": ["03/04/21", "03/04/21"], "b": ["25/04/21", "26/04/21"]})
    assert loaded.frame["a"][0] == date(2021, 4, 3)
    assert loaded.reading.conventions.orders == {"a": "dmy", "b": "dmy"}
    assert [note[:20] for note in loaded.reading.notes] == ["Read dates day first", "Read two-digit years"]


@pytest.mark.parametrize("options", [{"decimal": ";"}, {"date_order": "dym"}])
def test_a_bad_option(options):
    with pytest.raises(UsageError):
        column(["1"], **options)


@pytest.mark.parametrize(
    ("old", "new", "values", "dtype"),
    [
        (["10", "2B"], ["10", "007"], ["10", "007"], pl.String),
        (["10", "2B"], pl.Series([10.0, None]), ["10", None], pl.String),
        (["TRUE", "TRUE"], pl.Series([False, True, None]), ["FALSE", "TRUE", None], pl.String),
        (["a", "?"], pl.Series(["a", "?"]), ["a", None], pl.String),
        (["1", "2"], ["1,200", "$3", "4.0", "NA"], [1200, 3, 4, None], pl.Int64),
        (["1", "2"], ["4.0"], [4], pl.Int64),
        (["1", "2"], ["1", "2.5"], [1, 2.5], pl.Float64),
        (["1", "2"], pl.Series([1.0, None]), [1, None], pl.Int64),
        (["1", "2"], pl.Series([1.5]), [1.5], pl.Float64),
        (["1", "2"], [None], [None], pl.Int64),
        (["1", "2"], ["NA"], [None], pl.Int64),
        (["1.5"], ["2"], [2], pl.Float64),
        (["1.5"], ["1.234,5", "2,5"], [1234.5, 2.5], pl.Float64),
        (["1.5"], pl.Series([None]), [None], pl.Float64),
        (["25/04/2021"], ["04/25/2022", "03/04/2022"], [date(2022, 4, 25), date(2022, 3, 4)], pl.Date),
        (["25/04/2021"], ["03/04/2022"], [date(2022, 4, 3)], pl.Date),
        (["2021-04-25"], ["44197", "1 Jan 2021", "20210101"], [date(2021, 1, 1)] * 3, pl.Date),
        (["2021-04-25"], pl.Series([datetime(2021, 1, 1)]), [date(2021, 1, 1)], pl.Date),
        (["2021-04-25"], ["2021-01-01 10:00"], [datetime(2021, 1, 1, 10)], pl.Datetime("us")),
        (["2021-04-25 10:00"], ["2021-01-01"], [datetime(2021, 1, 1)], pl.Datetime("us")),
        (pl.Series([True]), ["yes", "0"], [True, False], pl.Boolean),
        (pl.Series([True]), pl.Series([1, 0]), [True, False], pl.Boolean),
        (pl.Series([0.5], dtype=pl.Float32), ["0.25"], [0.25], pl.Float32),
        ([None], ["7"], [7], pl.Int64),
    ],
)
def test_replay_gives_the_fitted_type(old, new, values, dtype):
    old, new = (x.to_frame("x") if isinstance(x, pl.Series) else {"x": x} for x in (old, new))
    loaded = read(new, fit=read(old))
    assert (loaded.frame["x"].to_list(), loaded.frame["x"].dtype) == (values, dtype)
    assert not loaded.log.notices


def test_the_stored_mark_settles_only_what_is_open():
    german, whole = read({"x": ["2,5"]}, ";"), read({"x": ["2"]}, ";")
    assert column(["1,234"], delimiter=";", fit=german)[0] == [1.234]
    assert column(["1.234"], delimiter=";", fit=german)[0] == [1234]
    assert column(["1.234", "2.5"], delimiter=";", fit=german)[0] == [1.234, 2.5]
    assert column(["1.234"], delimiter=",", fit=german)[0] == [1.234]
    assert column(["1.234"], delimiter=";", fit=whole)[0] == [1234]


def test_replay_logs_what_it_blanks():
    loaded = read({"x": ["1", "oops", "NA", "2B", "4"]}, fit=read({"x": ["1"]}))
    assert loaded.frame["x"].to_list() == [1, None, None, None, 4]
    assert loaded.log.all_changes().select("row", "old").rows() == [(2, "oops"), (4, "2B")]
    assert [(notice.kind, notice.cells) for notice in loaded.log.notices] == [("blanked", 2)]


def test_replay_does_not_guess_an_order():
    with pytest.raises(AssayError, match=r't.csv: column "x".*--date-order'):
        read({"x": ["03/04/2022"]}, fit=read({"x": ["2021-04-25"]}))


def mixed_table(seed):
    chance = Random(seed)
    pools = [["1", "20", "-3"], ["1.5", "2.25"], ["1,5"], ["1.234"], ["03/04/2021"], ["25/04/2021"], ["2021-03-04"]]
    pools += [["2021-03-04 10:00:00"], ["NA"], ["?"], [None], ["007"], ["tea"], [" 4"], ["1e5"], ["+4"]]

    def texts():
        return [chance.choice(pool) for pool in chance.choices(pools, k=chance.randint(1, 3)) for _ in range(30)]

    return pl.DataFrame(
        {f"c{n}": (texts() + [None] * 90)[:90] for n in range(40)}, {f"c{n}": pl.String for n in range(40)}
    )


@pytest.mark.parametrize("seed", range(4))
def test_batches_and_row_order_do_not_change_the_result(seed):
    frame = mixed_table(seed)
    whole = read(frame.to_dict(as_series=False), ";")
    assert_frame_equal(read(frame.reverse().to_dict(as_series=False), ";").frame.reverse(), whole.frame)
    assert_frame_equal(read(frame.to_dict(as_series=False), ";", fit=whole).frame, whole.frame)

    start = replace(whole.reading.conventions, decimal=None, order=None)
    parts = [gather(batch, frame.columns, {}, start.last_year)[0] for batch in frame.iter_slices(40)]
    evidence = {name: reduce(operator.add, (part[name] for part in parts)) for name in frame.columns}
    plans, _ = decide(evidence, replace(whole.reading, conventions=start), None)
    assert_frame_equal(pl.concat(convert(batch, plans)[0] for batch in frame.iter_slices(40)), whole.frame)
