import gzip
import json
from datetime import UTC, date, datetime, time
from pathlib import Path

import openpyxl
import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from assay.core.errors import AssayError
from assay.core.names import guarded
from assay.io import check_writable, read, write, write_batches

pytestmark = pytest.mark.usefixtures("folder")
EXACT = ["t.parquet", "t.json", "t.jsonl", "t.arff", "t.xlsx"]
TRICKY = [
    "=1+1",
    "?",
    "NULL",
    "007",
    "12",
    " a ",
    "a\nb",
    "a\r\nb",
    "it's",
    '"',
    "%",
    "{0 1}",
    "\\n",
    "<r>x</r>",
    "_x0041_",
    "Total",
    "\x01",
    "\u2028",
    "é😀",
]
VALUES = {
    pl.String(): st.sampled_from(TRICKY)
    | st.text(st.characters(codec="utf-8", exclude_characters="\u2063"), min_size=1, max_size=4),
    pl.Int64(): st.integers(-(2**63), 2**63 - 1),
    pl.Float64(): st.floats(allow_nan=False),
    pl.Boolean(): st.booleans(),
    pl.Date(): st.dates(),
    pl.Time(): st.times() | st.just(time(0)) | st.just(time(9, 30)),
    pl.Datetime(): st.datetimes() | st.sampled_from([datetime(2024, 1, 31), datetime(2024, 1, 31, 9, 30, 59)]),
    pl.Datetime("us", "UTC"): st.datetimes(datetime(1900, 1, 1), timezones=st.just(UTC)),
}


@st.composite
def tables(draw):
    names = draw(st.lists(st.sampled_from([*TRICKY, "*", "^a$", "a.b", "2020"]), min_size=1, max_size=4, unique=True))
    height, types = draw(st.integers(1, 5)), [draw(st.sampled_from(list(VALUES))) for _ in names]
    cells = [draw(st.lists(st.none() | VALUES[dtype], min_size=height, max_size=height)) for dtype in types]
    return pl.DataFrame([pl.Series(*column) for column in zip(map(guarded, names), cells, types, strict=True)])


@pytest.mark.parametrize("name", EXACT)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(frame=tables(), described=st.booleans())
def test_writing_then_reading_gives_the_same_values(name, frame, described):
    write(frame, Path(name), read(frame).schema if described else None)
    back = read(name).frame
    assert (back.columns, back.rows()) == (frame.columns, frame.rows())


FRAME = pl.DataFrame(
    {
        "n": [1, None, 3],
        "x": [0.1 + 0.2, 1e-12, None],
        "s": ['=a,"b"', "c\nd", "é; f"],
        "d": [date(2024, 1, 31), None, date(1999, 2, 1)],
        "t": [datetime(2024, 1, 31, 9, 30), None, datetime(2024, 1, 31, 9, 30, 0, 5)],
    }
)


@pytest.mark.parametrize("name", [*EXACT, "t.csv", "t.TSV", "t.csv.gz", "t.jsonl.zst", "t.arff.gz"])
def test_batches_give_what_the_whole_gives(name):
    write_batches([FRAME[:1], FRAME[:0], FRAME[1:]], Path(name), read(FRAME).schema)
    assert read(name).frame.rows() == FRAME.rows()


@pytest.mark.parametrize("name", ["t.parquet", "t.arff", "t.xlsx", "t.csv", "t.csv.gz"])
def test_a_table_without_rows_keeps_its_names(name):
    write_batches([], Path(name), read(FRAME).schema)
    assert (read(name).frame.columns, read(name).frame.height) == (FRAME.columns, 0)


@pytest.mark.parametrize("values", [[1, None, 3], ["a;b", None, "c;d"], ["a", None, "b"]])
def test_a_single_column_keeps_its_gaps_in_csv(values):
    write(pl.DataFrame({"x;y" if "a;b" in values else "x": values}), Path("t.csv"))
    assert read("t.csv").frame.to_series().to_list() == values


def test_text_formats_as_others_read_them():
    frame = FRAME[:1].with_columns(items=pl.Series([["tea", "jam"]]))
    write(frame, Path("t.jsonl"))
    write(frame, Path("t.csv.gz"))
    record = {"n": 1, "x": 0.1 + 0.2, "s": '=a,"b"', "d": "2024-01-31", "t": "2024-01-31T09:30:00"}
    assert json.loads(Path("t.jsonl").read_text()) == record | {"items": ["tea", "jam"]}
    row = '1,0.30000000000000004,"=a,""b""",2024-01-31,2024-01-31T09:30:00,"tea, jam"'
    assert gzip.decompress(Path("t.csv.gz").read_bytes()).decode() == f"n,x,s,d,t,items\n{row}\n"


def test_a_workbook_holds_text_as_text_and_may_be_edited():
    write(pl.DataFrame({"=s": ["=1+1", "http://a.example"], "d": [date(2024, 1, 31)] * 2}), Path("t.xlsx"))
    book = openpyxl.load_workbook("t.xlsx")
    assert [(cell.data_type, cell.hyperlink) for cell in book.active["A"]] == [("s", None)] * 3
    assert book.active["B2"].value == datetime(2024, 1, 31)
    book.active.delete_cols(1)
    book.active["A4"] = "later"
    book.save("t.xlsx")
    assert read("t.xlsx").frame["d"].to_list() == ["2024-01-31", "2024-01-31", "later"]


def test_a_workbook_refuses_what_it_cannot_hold():
    with pytest.raises(AssayError, match="32,767 characters"):
        write(pl.DataFrame({"s": ["x" * 40_000]}), Path("t.xlsx"))
    with pytest.raises(AssayError, match="1,048,575 rows"):
        write(pl.DataFrame({"n": pl.int_range(1_048_576, eager=True)}), Path("t.xlsx"))


def test_arff_keeps_levels_and_weights():
    text = "@relation t\n\n@attribute c {z,'a b',unused}\n@attribute x numeric\n\n@data\nz,1,{2}\n'a b',?,{1}\n"
    Path("in.arff").write_text(text)
    loaded = read("in.arff")
    write(loaded.frame, Path("t.arff"), loaded.schema)
    assert Path("t.arff").read_text() == text


@pytest.mark.parametrize("name", ["t.xls", "t", "t.docx", "t.parquet.gz", "t.gz"])
def test_a_name_that_gives_no_format_is_refused(name):
    with pytest.raises(AssayError, match=name):
        check_writable(Path(name))
