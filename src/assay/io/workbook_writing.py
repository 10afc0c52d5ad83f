"""Writes an xlsx workbook in which text stays text and no value is rounded."""

import zipfile
from collections.abc import Iterable
from datetime import date, datetime
from pathlib import Path
from typing import Any

import polars as pl

from assay.core.errors import AssayError
from assay.core.names import plain
from assay.core.wording import show
from assay.io.cell_text import TYPE_NAMES, as_text, flat, type_name

_MOST_ROWS, _MOST_COLUMNS, _MOST_CHARACTERS = 1_048_575, 16_384, 32_767
_FORMS = {"date": "yyyy-mm-dd", "timestamp": "yyyy-mm-dd hh:mm:ss", "time": "hh:mm:ss"}
_FIRST_DAY, _LAST_DAY = date(1900, 3, 1), date(9999, 12, 31)
_EXACT_WHOLE = 10**15


class _Exact(float):
    """XlsxWriter formats a number with 16 digits, and a float may need 17."""

    def __format__(self, _: str) -> str:
        return repr(float(self))


def write_workbook(parts: Iterable[pl.DataFrame], path: Path) -> None:
    from xlsxwriter.exceptions import FileCreateError

    try:
        _write(parts, path)
    except FileCreateError as error:  # It wraps the system's error, such as a full disk.
        raise error.args[0] from None


def _write(parts: Iterable[pl.DataFrame], path: Path) -> None:
    import xlsxwriter

    types, height = list[str](), 0
    with xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})  # So that the same table gives the same bytes.
        sheet, forms = book.add_worksheet(), {kind: book.add_format({"num_format": f}) for kind, f in _FORMS.items()}
        for part in parts:
            if height + part.height > _MOST_ROWS or part.width > _MOST_COLUMNS:
                raise AssayError(
                    f"a sheet holds at most {_MOST_ROWS:,} rows and {_MOST_COLUMNS:,} columns. Write Parquet or CSV."
                )
            if not types:
                types = [type_name(dtype) for dtype in part.dtypes]
                _start(sheet, part, book.add_format({"bold": True}))
            for piece in part.iter_slices(10_000):
                _rows(sheet, [_cells(values) for values in piece], [forms.get(kind) for kind in types], height + 1)
                height += piece.height
    with zipfile.ZipFile(path, "a") as archive:
        archive.comment = f"assay {height} {''.join(str(TYPE_NAMES.index(kind)) for kind in types)}".encode()


def _start(sheet: Any, part: pl.DataFrame, bold: Any) -> None:
    sheet.freeze_panes(1, 0)
    for index, values in enumerate(part.head(100)):
        longest = max(map(len, [values.name, *as_text(values).drop_nulls()]))
        sheet.set_column(index, index, min(max(longest + 2, 9), 50))
        _string(sheet, 0, index, plain(values.name), bold)


def _cells(values: pl.Series) -> list[Any]:
    """The values as Python objects, and as text where a sheet could not hold them exactly."""
    values = flat(values.fill_nan(None) if values.dtype.is_float() else values)
    dtype, exact = values.dtype, None
    if dtype == pl.String and (values.str.len_chars() > _MOST_CHARACTERS).any():
        raise AssayError(
            f"column {show(values.name)}: a cell of a sheet holds at most {_MOST_CHARACTERS:,} characters."
        )
    if dtype == pl.Decimal or getattr(dtype, "time_zone", None):
        return as_text(values).to_list()
    if dtype.is_numeric():
        exact = values.is_finite() if dtype.is_float() else values.cast(pl.Float64).abs() < _EXACT_WHOLE
    elif dtype.is_temporal():
        exact = values.dt.date().is_between(_FIRST_DAY, _LAST_DAY) if dtype != pl.Time else values.is_not_null()
        exact &= dtype == pl.Date or values.dt.nanosecond() == 0
    if exact is None or exact.all():
        return values.to_list()
    usual = values.set(~exact.fill_null(True), None)
    return [value if fits else text for fits, value, text in zip(exact, usual, as_text(values), strict=True)]


def _rows(sheet: Any, columns: list[list[Any]], forms: list[Any], first: int) -> None:
    for row, values in enumerate(zip(*columns, strict=True), first):
        for index, value in enumerate(values):
            kind = type(value)
            if kind is str:
                _string(sheet, row, index, value, None)
            elif kind is float or kind is int:
                sheet.write_number(row, index, _Exact(value) if kind is float else value)
            elif kind is bool:
                sheet.write_boolean(row, index, value)
            elif value is not None:
                sheet.write_datetime(row, index, value, forms[index])


def _string(sheet: Any, row: int, column: int, text: str, form: Any) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for markup of its own.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, column, text, form)
