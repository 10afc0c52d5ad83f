"""A file that is cut into pieces reads as it does whole."""

from decimal import Decimal
from pathlib import Path

import polars as pl
import pytest
from piecewise import check
from polars.testing import assert_frame_equal

import assay
from assay.io import ReadOptions
from assay.io.pieces import Cutter

ROWS = [f"{n},name {n},{n % 7}" for n in range(1, 401)]
HEAD = "id,name,amount"


def with_rows(replaced):
    return [HEAD, *(replaced.get(n, row) for n, row in enumerate(ROWS))]


FILES = {
    "plain": with_rows({}),
    "a title, empty rows and a total": ["Export", "", *with_rows({150: "", 151: ",,"}), "", "Total,,1198"],
    "a total above many empty rows": [*with_rows({}), "Total,,1198", *[",,"] * 900],
    "line breaks in every value": [HEAD, *(f'{n},"a\n{n},b,c\n""d""\ne",1' for n in range(300))],
    "one value longer than a piece": with_rows({100: '101,"' + "1,a,2\n" * 500 + '",3'}),
    "a quote that is never closed": with_rows({200: '201,"open,3'}),
    "malformed rows and a second header": with_rows({99: "1,2,3,4,5", 250: HEAD, 300: "301,short", 350: "9,8,7,6"}),
    "a late accent": with_rows({390: "391,Müller à Genève,1"}),
    "accents": with_rows({n: f"{n},Müller à Genève,1" for n in range(0, 400, 40)}),
}


@pytest.mark.parametrize(("encoding", "line_end", "size"), [("utf-8-sig", "\n", 1_100), ("cp1252", "\r\n", 1_700)])
@pytest.mark.parametrize("name", FILES)
def test_delimited_text(folder, name, encoding, line_end, size):
    (path := Path("a.csv")).write_bytes(line_end.join(FILES[name]).encode(encoding))
    check(path, size)


def test_json_lines_and_parquet(folder):
    frame = pl.DataFrame({"n": range(400), "name": [f"name {n}" for n in range(400)]})
    lines = frame.write_ndjson().splitlines()
    lines[200:200] = ["", "{broken", "// a remark", '{"n": 1, "late": true}']
    Path("a.jsonl").write_text("\n".join(lines))
    frame.write_parquet("a.parquet", row_group_size=150)
    check(Path("a.jsonl"), 2_000)
    check(Path("a.parquet"), 2_000)


@pytest.mark.parametrize(("encoding", "line_end"), [("utf-16", "\n"), ("utf-8", "\r")])
def test_text_that_cannot_be_cut_is_one_piece(folder, encoding, line_end):
    (path := Path("a.csv")).write_bytes(line_end.join(FILES["plain"]).encode(encoding))
    assert [piece.format for piece in Cutter(ReadOptions(), None, 500).pieces(path)] == ["whole"]


def test_decimals_that_only_some_parts_could_hold_as_floats_stay_exact(folder):
    values = [*(Decimal(n) / 10**7 for n in range(30_000)), Decimal("0.333333333333333333")]
    table = pl.DataFrame({"x": pl.Series(values, dtype=pl.Decimal(38, 18))})
    table.write_parquet("a.parquet")
    assay.convert("a.parquet", "b.parquet", memory_limit="200kB")
    assert_frame_equal(pl.read_parquet("b.parquet"), table)
