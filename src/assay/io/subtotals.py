"""Tells the subtotals inside a report from its data. The first rows must prove their form by adding up."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from assay.io.footer import SUM, Above, adds_up
from assay.io.shapes import Record, Sample, shape_of

_LABEL = rf"(?i)^\s*(?:(?:{SUM})(?:[\s:(].*)?|.*\s(?:{SUM}|ergebnis):?)\s*$"
_ONLY_SUBTOTAL = r"(?i)^\s*(?:.*\s)?sub-?\s?totals?\b"
_HINT = re.compile(rf"(?i){SUM}|ergebnis")


@dataclass(frozen=True)
class Subtotals:
    """What such a row looks like, so that each row can be judged by itself."""

    position: int
    """Of its label."""
    blank: tuple[int, ...]
    """Columns that it leaves empty, and no row of data does."""

    def among(self, frame: pl.DataFrame) -> pl.Series:
        # With no cell left empty, "Total" may be a level beside "Male" and "Female", or a brand.
        found = frame.to_series(self.position).cast(pl.String).str.contains(_LABEL if self.blank else _ONLY_SUBTOTAL)
        for index in self.blank:
            found &= frame.to_series(index).cast(pl.String).fill_null("").str.strip_chars() == ""
        return found.fill_null(False)


def find_subtotals(sample: Sample, width: int) -> Subtotals | None:
    """The form of the first labelled row that is the sum of the rows above it, if more data follows."""
    rows = sample.records
    for place, row in enumerate(rows[:-1]):
        if place and _HINT.search(row.text) and (position := _label_in(row)) is not None:
            data = [other for other in rows if _label_in(other, position) is None]
            if not data or data[-1].line < row.line:
                return None
            if _is_sum(row, rows[:place], width, least=min(2, place)):
                always = (index for index in range(width) if all(index in other.filled for other in data))
                return Subtotals(position, tuple(index for index in always if index not in row.filled))
            return None
    return None


def is_leading_total(row: Record, rest: Sequence[Record]) -> bool:
    """Whether a first row is labelled as a total, and is the sum of all the rows below it."""
    if (position := _label_in(row)) is None or any(_label_in(other, position) is not None for other in rest):
        return False
    return _is_sum(row, rest, row.extent, least=2)


def _is_sum(row: Record, parts: Sequence[Record], width: int, least: int) -> bool:
    """Whether some figure of a row is the sum of its column in these other rows."""
    cells = [[part.filled.get(index) for index in range(width)] for part in parts]
    table = Above(pl.DataFrame(cells, {str(i): pl.String for i in range(width)}, orient="row"), True)
    figures = {i: cell for i, cell in row.filled.items() if shape_of(cell) == "figure" and i < width}
    return any(adds_up(cell, table, index, least) for index, cell in figures.items())


def _label_in(row: Record, position: int | None = None) -> int | None:
    cells = row.filled.items() if position is None else [(position, row.filled.get(position, ""))]
    return next((index for index, cell in cells if len(cell) < 100 and re.match(_LABEL, cell)), None)
