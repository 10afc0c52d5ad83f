"""Tells the totals inside and on top of a report from its data. They must prove themselves by adding up."""

import re
from dataclasses import dataclass

import polars as pl

from assay.io.cell_text import text_of
from assay.io.footer import SUM, Above, adds_up, exceeds
from assay.io.shapes import Record, shape_of

_LABEL = rf"(?i)^\s*(?:(?:{SUM})(?:[\s:(].*)?|.*\s(?:{SUM}|ergebnis):?)\s*$"
_ONLY_SUBTOTAL = r"(?i)^\s*(?:.*\s)?(?:sub-?\s?totaa?l[se]?|sous-total|zwischensumme)\b"
_OF_GROUP = rf"(?i)^\s*(.*\S)\s+(?:{SUM}|ergebnis)\s*$"
_PLAIN_LABEL = re.compile(rf"(?i)(?:{SUM}):?")
_USUAL_ROWS = 200
"""So many rows of data show which columns are always filled."""
_MANY = 100
"""No row of data is as large as so many others and all the rest of a long table's top together."""


@dataclass(frozen=True)
class Subtotals:
    """What such a row looks like, so that each row can be judged by itself."""

    position: int
    """Of its label."""
    label: str
    """A pattern."""
    blank: tuple[int, ...] = ()
    """Columns that it leaves empty, and no row of data does."""

    def among(self, frame: pl.DataFrame) -> pl.Series:
        found = frame.to_series(self.position).cast(pl.String).str.contains(self.label)
        for index in self.blank:
            found &= _blank(frame.to_series(index))
        return found.fill_null(False)


def _blank(values: pl.Series) -> pl.Series:
    return values.fill_null("").str.strip_chars() == "" if values.dtype == pl.String else values.is_null()


def may_hold_totals(text: pl.Series) -> bool:
    """A quick look for the words, in cells or in text that is not yet split."""
    return text.dtype == pl.String and bool(text.str.contains(rf"(?i)(?:{SUM}|ergebnis)(?:[^a-z]|$)").any())


def find_subtotals(data: pl.DataFrame) -> tuple[Subtotals, ...]:
    """The forms of the subtotals in a table's first rows, from the innermost groups outwards."""
    labels = {i: values.fill_null("").str.contains(_LABEL) for i, values in enumerate(data) if may_hold_totals(values)}
    for position, labelled in labels.items():
        outer = pl.DataFrame(list(labels.values())).select(pl.any_horizontal(pl.all())).to_series()
        usual = data.filter(~labelled & ~(outer & _blank(data.to_series(position)))).head(_USUAL_ROWS)
        usual = usual.filter(pl.sum_horizontal(pl.all().is_not_null()) > 1)  # Not the headings of groups.
        if usual.height and (form := _proven(data, position, labelled, usual) or _named_after_groups(data, position)):
            return form, *find_subtotals(data.filter(~form.among(data)))
    return ()


def _proven(data: pl.DataFrame, position: int, labelled: pl.Series, usual: pl.DataFrame) -> Subtotals | None:
    """The form of the first labelled row that is unlike `usual` data, if it sums the rows above and data follows."""
    rows = data.filter(labelled)
    blanks = {index: _blank(rows.to_series(index)) for index, values in enumerate(usual) if not _blank(values).any()}
    odd = rows.to_series(position).str.contains(_ONLY_SUBTOTAL)
    for blank in blanks.values():
        odd |= blank
    for first in (odd & (labelled.arg_true() > 0)).arg_true().head(1):
        place = labelled.arg_true()[first]
        if not labelled[place:].all() and _is_sum(data.row(place), data.head(place)):
            empty = tuple(index for index, blank in blanks.items() if blank[first])
            # With no cell left empty, "Total" may be a level beside "Male" and "Female", or a brand.
            return Subtotals(position, _LABEL if empty else _ONLY_SUBTOTAL, empty)
    return None


def _named_after_groups(data: pl.DataFrame, position: int) -> Subtotals | None:
    """The form of rows like "North Total" under rows of "North", if all are so and the first adds up."""
    labels = data.to_series(position).str.strip_chars()
    places = labels.str.contains(_OF_GROUP).arg_true()
    if len(places) < 2 or places[0] < 2:
        return None
    groups = labels.gather(places).str.extract(_OF_GROUP)
    named = groups.eq_missing(labels.gather(places - 1)) | (groups.str.to_lowercase() == "grand")
    proven = named.all() and groups[0].lower() != "grand" and _is_sum(data.row(places[0]), data.head(places[0]))
    return Subtotals(position, _OF_GROUP) if proven else None


def _is_sum(row: tuple[object, ...], parts: pl.DataFrame) -> bool:
    """Whether a figure of the row is the sum of its column. One part proves little, so then all must be."""
    figures = _figures(Record(0, [text_of(value) or "" for value in row], ""), parts.width)
    sums = (adds_up(cell, Above(parts, True), index, min(2, parts.height)) for index, cell in figures.items())
    return any(sums) if parts.height > 1 else bool(figures) and all(sums)


def _figures(row: Record, width: int) -> dict[int, str]:
    return {index: cell for index, cell in row.filled.items() if shape_of(cell) == "figure" and index < width}


def label_in(row: Record) -> int | None:
    """The position of the first cell that calls the row a total."""
    return next((index for index, cell in row.filled.items() if len(cell) < 100 and re.match(_LABEL, cell)), None)


def stands_alone(row: Record, rest: pl.DataFrame) -> bool:
    """Whether a row's label is no level of its column: nothing below is called the same, or just "Total"."""
    if (position := label_in(row)) is None or position >= rest.width:
        return False
    labels = rest.to_series(position).cast(pl.String).str.strip_chars()
    return not ((labels == row.filled[position]) | labels.str.contains(rf"(?i)^(?:{SUM}):?$")).any()


def is_plain_total(row: Record) -> bool:
    return _PLAIN_LABEL.fullmatch(row.first) is not None


def sums_the_rest(row: Record, rest: Above) -> bool:
    """Whether a first row is the sum of the rows below it or, if these are only the first, at least as large."""
    figures = _figures(row, rest.frame.width).items()
    if rest.complete:
        return any(adds_up(cell, rest, index, least=2) for index, cell in figures)
    return is_plain_total(row) and any(exceeds(cell, rest, index, least=_MANY) for index, cell in figures)
