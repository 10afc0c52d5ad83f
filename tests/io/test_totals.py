"""Totals and second tables are found far down a file, and wherever its batches and pieces begin."""

import random

import openpyxl
import pytest
from piecewise import check, in_pieces
from untyped import grid, saved

from assay.core.errors import AssayError
from assay.io import read

pytestmark = pytest.mark.usefixtures("folder")
HEAD = ("region", "item", "sales")


@pytest.fixture(autouse=True)
def short_head(monkeypatch):
    """So that small files come in several batches."""
    monkeypatch.setattr("assay.io.delimited._HEAD_BYTES", 600)


def group(region, height):
    draw = random.Random(region)
    return [(region, f"item {draw.randrange(20)}", draw.randint(1, 99)) for _ in range(height)]


def total(label, rows):
    return label, None, sum(row[2] for row in rows)


def text(rows):
    return "".join(",".join("" if cell is None else str(cell) for cell in row) + "\n" for row in [HEAD, *rows])


def read_every_way(rows):
    """The rows that are kept, which are the same for a sheet, a whole text, its batches and its pieces."""
    kept = read(path := saved(text(rows))).frame
    check(path, 1_500)
    assert grid(text(rows), size=700).frame.equals(grid(text(rows)).frame)
    book = openpyxl.Workbook()
    for row in [HEAD, *rows]:
        book.active.append(row)
    book.save("t.xlsx")
    assert read("t.xlsx").frame.equals(kept)
    return kept.rows()


NORTH, SOUTH = group("N", 350), group("S", 60)
REPORT = [*NORTH, total("N Total", NORTH), (), *SOUTH, total("S Total", SOUTH)]
GRAND = total("Grand Total", NORTH + SOUTH)


@pytest.mark.parametrize(
    "rows",
    [REPORT, [*REPORT, GRAND], [GRAND, *REPORT], [GRAND, *NORTH, *SOUTH], [GRAND, (), *NORTH, *SOUTH, ("Source: us",)]],
    ids=["late subtotals", "and a total below", "and a total on top", "a total on top", "and a footnote"],
)
def test_totals_of_long_groups_are_skipped(rows):
    assert read_every_way(rows) == NORTH + SOUTH


def test_a_brand_before_the_first_subtotal_stays():
    north = [("N", "a", 5), ("N", "Colgate Total", 7), *NORTH]
    rows = [*north, (None, "Total", total("", north)[2]), *SOUTH, (None, "Total", total("", SOUTH)[2])]
    assert read_every_way(rows) == north + SOUTH


def test_headings_of_groups_do_not_hide_their_subtotals():
    rows = [("North", None, None), *NORTH, total("Total", NORTH), ("South", None, None), *SOUTH, total("Total", SOUTH)]
    assert [row for row in read_every_way(rows) if row[2]] == NORTH + SOUTH


@pytest.mark.parametrize(("part", "all"), [("Zwischensumme", "Gesamtergebnis"), ("Sous-total", "Total général")])
def test_totals_in_other_languages(part, all):
    assert read(saved(f"k,n\na,1\nb,2\n{part},3\nc,4\nd,5\n{part},9\n{all},12\n")).frame["n"].to_list() == [1, 2, 4, 5]


def test_subtotals_that_leave_no_cell_empty_are_known_by_the_names_of_their_groups():
    report = "region,n\nN,1\nN,2\nN Total,3\nS,4\n{},4\nGrand Total,7\n"
    assert read(saved(report.format("S Total"))).frame.rows() == [("N", 1), ("N", 2), ("S", 4)]
    assert ("Colgate Total", 4) in read(saved(report.format("Colgate Total"))).frame.rows()


def test_subtotals_within_subtotals():
    rows = "N,x,a,1\nN,x,b,2\nN,x Total,,3\nN,y,a,4\nN,y Total,,4\nN Total,,,7\n"
    rows += "S,z,a,5\nS,z Total,,5\nS Total,,,5\nGrand Total,,,12\n"
    assert read(saved("region,town,item,n\n" + rows)).frame["n"].to_list() == [1, 2, 4, 5]


@pytest.mark.parametrize(
    "rows",
    [
        [*NORTH, ("N", "Total", total("", NORTH)[2]), *SOUTH, ("S", "Total", total("", SOUTH)[2]), *group("E", 9)],
        [("N", "Total", total("", NORTH)[2]), *NORTH, ("S", "Total", total("", SOUTH)[2]), *SOUTH],
        [*NORTH, ("Total Wine", None, 70), *SOUTH],
        [("Total", "fuel", 900), *NORTH],
    ],
    ids=["a level last", "a level first", "a shop", "a company"],
)
def test_data_that_is_called_total_stays(rows):
    assert read_every_way(rows) == rows


def test_one_equal_figure_under_a_single_row_proves_no_subtotal():
    assert grid("shop,town,year,n\nA,x,2020,1\nTotal Wine,,2020,7\nC,z,2020,4\n").frame.height == 3


@pytest.mark.parametrize(("first", "skipped"), [(GRAND, True), (("Total", None, 900), False)])
def test_a_total_on_top_of_more_rows_than_are_looked_at(monkeypatch, first, skipped):
    monkeypatch.setattr("assay.io.delimited._TOTALS_BYTES", 2_500)
    assert read_every_way([first, *NORTH, *SOUTH]) == [first] * (not skipped) + NORTH + SOUTH
    assert ("was skipped" if skipped else "was kept") in grid(text([first, *NORTH, *SOUTH])).notes[0]


def spaced(rows, every):
    return [line for place, row in enumerate(rows, 1) for line in ([row] if place % every else [row, ()])]


@pytest.mark.parametrize(("between", "every"), [([()], 1), ([()] * 9, 3), ([(), ("Targets",), ()], 3)])
def test_a_second_table_is_refused_wherever_the_file_is_cut(between, every):
    rows = [*spaced(NORTH[:120], every), *between, ("region", "owner", "target"), (), *SOUTH]
    path, refusal = saved(text(rows)), f"line {len(rows) - len(SOUTH)} starts a second table"
    gap = len(text(spaced(NORTH[:120], every)))
    for size in [1 << 20, *range(gap - 20, gap + 50, 7)]:
        with pytest.raises(AssayError, match=refusal):
            grid(text(rows), size=size)
    for shift in range(0, 40, 5):
        with pytest.raises(AssayError, match=refusal):
            in_pieces(path := saved(text(rows) + "S,a,1\n" * 3 * shift), -(-path.stat().st_size // 4))


@pytest.mark.parametrize(("every", "odd"), [(1, ("W", "name", "soon")), (3, ("N", "cog", "soon")), (3, ("Later",))])
def test_empty_rows_between_data_start_no_table(every, odd):
    rows = spaced([*NORTH[:240], odd, *SOUTH], every)
    assert len(read_every_way(rows)) == 301


def test_a_row_of_units_that_has_only_dashes_is_no_data():
    assert read_every_way([(None, None, "-"), *NORTH]) == NORTH
    assert len(read_every_way([("N", "cog", "-"), *NORTH])) == 351
