"""Refuses a second table below the first, whose rows would be taken for more of the first one's."""

from collections.abc import Callable, Collection
from functools import cached_property
from itertools import pairwise
from statistics import median_low

import polars as pl

from assay.core.errors import AssayError
from assay.core.wording import listing
from assay.io.headers import starts_another
from assay.io.shapes import FIGURE, Record, Sample, shape_of

_MOST_TITLES = 3
"""Between the gap and the header."""
_REACH = 50
"""How many rows above a header its gap is looked for."""
_SPACED_ROWS = 30
"""So many rows have to show that empty rows between them are spacing, and do not part tables."""

RecordAt = Callable[[int], Record]


class SecondTable:
    """Judges by the table's first rows and the few around a gap, so it does not matter where blocks begin."""

    def __init__(self, sample: Sample, names: list[str]) -> None:
        self._sample, self._names, self._width = sample, names, len(names)

    @cached_property
    def _figures(self) -> list[int]:
        columns = self._sample.columns.items() if self._width > 1 else ()
        return [index for index, cells in columns if index < self._width and "figure" in map(shape_of, cells)]

    @cached_property
    def _spacing(self) -> int:
        gaps = [b.line - a.line - 1 - a.text.count("\n") for a, b in pairwise(self._sample.records)]
        return max(0, median_low(gaps)) if len(gaps) >= _SPACED_ROWS else 0

    def undecided(self, empty: pl.Series, record: RecordAt) -> int:
        """The position from which the last rows may be a gap and a header, so that they wait for the next."""
        start = end = len(empty)
        if empty.tail(_REACH).any() and self._figures:
            for place in reversed(range(max(0, end - _REACH), end)):
                if empty[place]:
                    start = place
                elif len(cells := record(place).filled.values()) > 1 and "figure" in map(shape_of, cells):
                    break
        return start

    def check(
        self, frame: pl.DataFrame, empty: pl.Series, record: RecordAt, skipped: Collection[int], broken: Collection[int]
    ) -> None:
        """`skipped` and `broken` are the lines that are no data anyway."""
        if not (empty.any() and self._figures):
            return
        filled = (~empty).arg_true()
        for place in self._wordy(frame, empty):
            row, after = record(place), filled.search_sorted(place, "right")
            if row.line in skipped or after == len(filled) or not self._follows_gap(place, empty, record):
                continue
            following = record(filled[after])
            if following.line in skipped or following.line in broken:
                continue
            above = self._above(row.line)
            if len(above.records) > 1 and starts_another(row, above, following, self._names):
                raise AssayError(
                    f"line {row.line} starts a second table ({listing(row.filled.values())}). Save each table "
                    f"in a file or sheet of its own, or read this one with --header-row {row.line}."
                )

    def _above(self, line: int) -> Sample:
        records = self._sample.records
        return self._sample if records[-1].line < line else Sample([row for row in records if row.line < line])

    def _wordy(self, frame: pl.DataFrame, empty: pl.Series) -> pl.Series:
        """The positions of the rows soon after a gap that have words, and no figure, where figures belong."""
        near = empty.cast(pl.UInt8).rolling_max(_MOST_TITLES + 2, min_samples=1) > 0
        places = (near & ~empty).arg_true()
        for index in self._figures:
            if not len(places):
                return places
            cells = frame.to_series(index).gather(places)
            is_text = cells.dtype == pl.String
            figure = cells.str.contains(rf"^\s*(?:{FIGURE.pattern})\s*$") if is_text else cells.is_not_null()
            places = places.filter(~figure.fill_null(False))
        return places.filter(frame[places, self._figures].select(pl.any_horizontal(pl.all().is_not_null())).to_series())

    def _follows_gap(self, place: int, empty: pl.Series, record: RecordAt) -> bool:
        """Whether more empty rows than usual stand above a row, with at most titles in between."""
        gap = 0
        for above in reversed(range(max(0, place - _REACH), place)):
            if empty[above]:
                gap += 1
            elif len(record(above).filled) > 1:
                break
        return gap > self._spacing
