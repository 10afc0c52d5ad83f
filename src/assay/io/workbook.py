"""Reads one sheet of a workbook. Its layout is found as a text file's is, and cells keep their own types."""

import re
import zipfile
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from io import BytesIO
from itertools import islice
from typing import Any

import polars as pl

from assay.core.errors import AssayError, did_you_mean, warn
from assay.core.wording import count, listing, show
from assay.io.batch import Batch, column_names
from assay.io.body import Body, Rows
from assay.io.cell_text import TYPE_NAMES, as_text, from_text, text_of, with_sure_points
from assay.io.layout import HEAD_ROWS, find_layout, known_header
from assay.io.limits import check_cells
from assay.io.loaded import Expected, ReadOptions
from assay.io.shapes import Record
from assay.io.sources import Stream
from assay.io.subtotals import may_hold_totals
from assay.io.totals import with_totals
from assay.io.workbook_archive import checked_comment, uncalculated, zero_padded

Cells = list[list[Any]]
_ABOUT = re.compile(r"(?i)notes?|read ?me|about|cover|info(?:rmation)?|contents|instructions|meta ?data|legend")
_OURS = re.compile(rb"assay (\d+) ([0-6]*)")
"""The zip comment of a workbook that assay wrote: its rows, and each column's type. Saving it again removes this."""


def read_workbook(stream: Stream, options: ReadOptions, expected: Expected | None, size: int) -> Iterator[Batch]:
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError

    content = stream.whole()
    try:
        ours = _OURS.fullmatch(checked_comment(content)) if content.startswith(b"PK") else None
        book = CalamineWorkbook.from_filelike(BytesIO(content))
        sheet, others = _chosen(book, options, expected)
        cells = sheet.to_python(skip_empty_area=False)
        foreign = content.startswith(b"PK") and not ours
        unknown = uncalculated(content, sheet.name) if foreign else []
        padded = zero_padded(content, sheet.name) if foreign else []
    except PasswordError:
        raise AssayError("this workbook is locked with a password. Save a copy without one.") from None
    except BaseException as error:  # A panic in the parser is no Exception.
        damage = isinstance(
            error, CalamineError | zipfile.BadZipFile | NotImplementedError | RuntimeError | UnicodeError
        )
        if not damage and type(error).__name__ != "PanicException":
            raise
        raise AssayError(f"this is not a workbook, or it is damaged ({error}). Save it again as xlsx.") from None
    for row, column in unknown:
        if row <= len(cells) and column <= len(cells[0]):
            cells[row - 1][column - 1] = ""
    _pad(cells, padded)
    if unknown:
        warn(
            f"{stream.name}: {count(len(unknown), 'formula')} had no saved result, and read as missing (the first in "
            f"row {unknown[0][0]}, column {unknown[0][1]}). Open the file in a spreadsheet program and save it."
        )
    if ours and options.header_row in (None, 1) and not options.no_header:
        batch = _as_written(cells, int(ours[1]), [TYPE_NAMES[int(digit)] for digit in ours[2].decode()])
    else:
        batch = from_cells(cells, options, expected, sheet.merged_cell_ranges or [])
    batch.layout.insert(0, f"sheet {show(sheet.name)}")
    batch.notes += [f"Not read: the sheet{'s' * (len(others) > 1)} {listing(others)}. Choose with --sheet."] * bool(
        others
    )
    yield batch


def _pad(cells: Cells, padded: list[tuple[int, int, int]]) -> None:
    """A code that is stored as a number, and shown with zeros in front, becomes the text that is shown."""
    for row, column, digits in padded:
        cell = cells[row - 1][column - 1] if row <= len(cells) and column <= len(cells[0]) else ""
        if isinstance(cell, float) and 0 <= cell < 10 ** (digits - 1) and cell == int(cell):
            cells[row - 1][column - 1] = f"{int(cell):0{digits}}"


def _chosen(book: Any, options: ReadOptions, expected: Expected | None) -> tuple[Any, list[str]]:
    """The sheet to read, and the other sheets that hold something if the user named none."""
    names = book.sheet_names
    if options.sheet is not None:
        if (name := _named(options.sheet, names)) is None:
            hint = did_you_mean(str(options.sheet), names)
            raise AssayError(f"it has no sheet {show(options.sheet)}, only {listing(names, 10)}.{hint}")
        return _sheet(book, name), []
    stored = expected.reading.options.sheet if expected else None
    if stored is not None and (name := _named(stored, names)):
        return _sheet(book, name), []
    tables = [sheet for sheet in book.sheets_metadata if str(sheet.typ).endswith("WorkSheet")]
    shown = [sheet for sheet in tables if str(sheet.visible).endswith(".Visible")] or tables
    sheets = [sheet for sheet in (_sheet(book, sheet.name) for sheet in shown) if sheet.height]
    if not sheets:
        raise AssayError("this workbook is empty: no sheet holds a value.")
    likely = [sheet for sheet in sheets if not _ABOUT.fullmatch(sheet.name.strip())] or sheets
    if expected and len(sheets) > 1:
        likely = [sheet for sheet in sheets if _has_names(sheet, expected)] or likely
    likely = [sheet for sheet in likely if sheet.width > 1 and sheet.height > 1] or likely
    largest = max(sheet.height * sheet.width for sheet in likely)
    chosen = next(sheet for sheet in likely if sheet.height > 10 or 3 * sheet.height * sheet.width >= largest)
    return chosen, [sheet.name for sheet in sheets if sheet is not chosen]


def _sheet(book: Any, name: str) -> Any:
    from python_calamine import MergedCellsNotSupported

    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _named(wanted: str | int, names: list[str]) -> str | None:
    """The sheet with this name, in any case, or else with this number, from 1."""
    if isinstance(wanted, str):
        alike = [name for name in names if name.strip().casefold() == wanted.strip().casefold()]
        if alike or not wanted.isdecimal():
            return alike[0] if alike else None
    return names[int(wanted) - 1] if 1 <= int(wanted) <= len(names) else None


def _has_names(sheet: Any, expected: Expected) -> bool:
    return known_header(list(_records(sheet.to_python(nrows=50))), expected) is not None


def _records(cells: Cells) -> Iterator[Record]:
    for line, row in enumerate(cells, 1):
        texts = [_text(cell) or "" for cell in row]
        yield Record(line, texts, ",".join(texts).rstrip(","))


def _text(cell: Any) -> str | None:
    if type(cell) is float and cell.is_integer() and abs(cell) < 1e21:
        return str(int(cell))
    if type(cell) is timedelta:
        minutes, milliseconds = divmod(round(1000 * abs(cell.total_seconds())), 60_000)
        seconds = f"{milliseconds / 1000:06.3f}".removesuffix(".000")
        return f"{'-' * (cell < timedelta(0))}{minutes // 60}:{minutes % 60:02}:{seconds}"
    return text_of(cell) or None


def from_cells(cells: Cells, options: ReadOptions, expected: Expected | None, merged: list[Any]) -> Batch:
    """The table in a rectangle of Python values, where "" is an empty cell."""
    start = options.header_row or 0
    head = list(islice((r for r in _records(cells) if r.filled), start + HEAD_ROWS))
    layout = find_layout(head, options, expected)
    first = layout.last_line
    if spread := _spread_merged(cells, merged, first):
        layout.notes.append(f"Repeated the value of each merged cell in all its rows ({spread:,} merged).")
    width, names = len(layout.names), column_names(layout.names)[0]
    columns = list(zip(*cells[first:], strict=True)) or [()] * width
    frame = pl.DataFrame([_column(name, values) for name, values in zip(names, columns, strict=True)])
    rows = Rows(frame, pl.int_range(first + 1, len(cells) + 1, eager=True))
    if any(map(may_hold_totals, frame)):
        layout = with_totals(layout, rows, complete=True)
    batch = Body(layout).take(rows, last=True)
    if batch.frame.height < frame.height:  # A column may have mixed types only because of a row that is now gone.
        kept = (batch.line_numbers - first - 1).to_list()
        mixed = [index for index, name in enumerate(names) if name in batch.text]
        again = (_column(names[index], [columns[index][row] for row in kept]) for index in mixed)
        batch.frame = batch.frame.with_columns(again)
        batch.text = [name for name in batch.text if batch.frame[name].dtype == pl.String]
    return batch


def _spread_merged(cells: Cells, merged: list[Any], first: int) -> int:
    tall = [(top, left, bottom) for (top, left), (bottom, _) in merged if first <= top < min(bottom, len(cells))]
    tall = [(top, left, bottom) for top, left, bottom in tall if left < len(cells[top]) and cells[top][left] != ""]
    for top, left, bottom in tall:
        for row in cells[top + 1 : bottom + 1]:
            if any(cell != "" for cell in row):
                row[left] = cells[top][left]
    return len(tall)


def _column(name: str, cells: Any) -> pl.Series:
    """A typed column if its cells are of one type, and text if not."""
    values = [None if cell == "" else cell for cell in cells]
    types = set(map(type, values)) - {type(None)}
    if types and types <= {int, float}:
        numbers = pl.Series(name, values, pl.Float64)
        return numbers.cast(pl.Int64) if ((numbers == numbers.floor()) & (numbers.abs() < 2**53)).all() else numbers
    if types == {date, datetime}:
        return pl.Series(name, list(map(_at_midnight, values)))
    if len(types) == 1 and types != {timedelta}:
        return pl.Series(name, values)
    return with_sure_points(pl.Series(name, list(map(_text, values)), pl.String), values)


def _at_midnight(cell: Any) -> Any:
    return datetime.combine(cell, time()) if type(cell) is date else cell


def _as_written(cells: Cells, height: int, types: list[str]) -> Batch:
    """A workbook as assay wrote it, in which nothing has to be guessed."""
    cells = [[*row, *[""] * (len(types) - len(row))][: len(types)] for row in cells]
    check_cells(height, len(types))
    cells += [[""] * len(types)] * (height + 1 - len(cells))
    names, columns = column_names([_text(cell) or "" for cell in cells[0]])[0], []
    for name, kind, values in zip(names, types, zip(*cells, strict=True), strict=True):
        given = [_at_midnight(value) for value in values[1:]] if kind == "timestamp" else values[1:]
        columns.append(from_text(as_text(_column(name, given)), kind))
    return Batch(pl.DataFrame(columns), lines=1, layout=["header on line 1"])
