"""Sorts the rows under a header into data, empty rows, malformed rows, and lines that are not part of the table."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial

import polars as pl

from assay.core.wording import count, listing, show
from assay.io.batch import NO_MALFORMED, Batch, column_names
from assay.io.cell_text import text_of
from assay.io.footer import MOST_FOOTER_ROWS, Above, doubt, footer_start, may_be_footer
from assay.io.layout import Layout
from assay.io.loaded import MALFORMED
from assay.io.second_table import SecondTable
from assay.io.shapes import Record

_KEPT_CELLS = 2_000_000
"""So much of the data is remembered, to check a total against."""


@dataclass
class Rows:
    """Consecutive rows, cut or padded to the table's width, with null for an empty cell."""

    frame: pl.DataFrame
    lines: pl.Series
    ragged: dict[int, Record] = field(default_factory=dict)
    """By line, the rows that did not simply have the right number of cells."""

    def part(self, start: int, end: int) -> "Rows":
        lines = self.lines[start:end]
        ragged = {line: row for line, row in self.ragged.items() if len(lines) and lines[0] <= line <= lines[-1]}
        return Rows(self.frame[start:end], lines, ragged)


def _stacked(frames: list[pl.DataFrame]) -> pl.DataFrame:
    """Numbers that were parsed early become text again, with the same values."""
    return pl.concat(frames, how="vertical_relaxed")


class Body:
    """Takes the rows block by block. Rows that may be a footer wait until it is known that nothing follows."""

    def __init__(self, layout: Layout, delimiter: str = ",") -> None:
        self._layout, self._delimiter = layout, delimiter
        self.names, self._notes = column_names(layout.names)
        self._total, self._second = layout.total, SecondTable(layout.sample, layout.names)
        self._waiting: Rows | None = None
        self._kept: list[pl.DataFrame] = []
        self._complete, self._first, self._numbered, self._count = True, True, True, 0

    def follow(self, earlier: Iterable[pl.DataFrame], *, numbered: bool) -> None:
        """Start in the middle of a file. Of the `earlier` data, only what a total is checked against is asked for.

        Until the rows are `numbered` with their lines in the file, they may start inside a quote: nothing is refused.
        """
        self._first, self._total, self._numbered = False, None, numbered
        for frame in earlier:
            self._remember(frame)
            if not self._complete:
                break

    @property
    def waits_from(self) -> int | None:
        """The line of the first row that was given, but not yet taken."""
        return self._waiting.lines[0] if self._waiting is not None and len(self._waiting.lines) else None

    def is_all_data(self, rows: Rows) -> bool:
        """Whether these rows can be taken next with no look at how they were written."""
        if self._layout.subtotals or self.waits_from is not None:
            return False
        empty = self._empty(rows)
        return not (empty.any() or self._tail(rows, empty) or self._repeated_headers(rows))

    def take(self, rows: Rows, *, last: bool, cut: bool = False) -> Batch:
        """If `cut`, these are the last rows to be taken here, but the file goes on, and some may be left waiting."""
        if self._waiting is not None and self._waiting.frame.height:
            frame, lines = pl.concat([self._waiting.frame, rows.frame]), pl.concat([self._waiting.lines, rows.lines])
            rows = Rows(frame, lines, self._waiting.ragged | rows.ragged)
        empty = self._empty(rows)
        tail = {} if cut else self._tail(rows, empty)
        if cut or not last:
            end = min(tail, default=len(empty))
            end -= bool(end and empty[end - 1] and not cut)
            end = self._second.undecided(empty[:end], partial(self._record, rows))
            self._waiting, rows, empty = rows.part(end, len(empty)), rows.part(0, end), empty[:end]
        skipped, malformed = self._repeated_headers(rows), dict[int, tuple[Record, str]]()
        notes = [f"Skipped the repeated header on line {listing(skipped)}."] if skipped else []
        if self._total is not None and (rows.lines == self._total.line).any():
            skipped[self._total.line], self._total = self._total.text, None
        forms = self._layout.subtotals
        if places := [place for form in forms for place in form.among(rows.frame).arg_true()]:
            skipped |= {rows.lines[place]: self._record(rows, place).text for place in places}
            notes.append("Skipped the subtotals inside the table.")
        tail = {position: row for position, row in tail.items() if row.line not in skipped}
        if last and tail:
            footer = self._footer(rows, empty, tail, skipped)
            notes += [f"Skipped {count(len(footer), 'line')} of totals or notes below the table."] if footer else []
            notes += [
                note for row in tail.values() if row.line not in footer for note in doubt(row, self._layout.sample)
            ]
            skipped |= footer
        for line, record in rows.ragged.items():
            if line not in skipped and record.filled:
                if self._is_remark(record):
                    skipped[line] = record.text
                elif reason := self._fault(record):
                    malformed[line] = record, reason
        if self._numbered:
            self._second.check(rows.frame, empty, partial(self._record, rows), skipped, malformed)
        batch = self._batch(rows, empty, skipped, malformed)
        batch.notes += notes
        if any(
            r.filled and line not in skipped and line not in malformed
            for line, r in rows.ragged.items()
            if len(r.cells) < len(self.names)
        ):
            batch.notes.append("Short rows whose values fit their columns were padded with missing values.")
        return batch

    def _empty(self, rows: Rows) -> pl.Series:
        frame = rows.frame
        fullest = min(frame.get_columns(), key=lambda values: (values.null_count(), values.dtype == pl.String))
        # Only text that sorts before "!" can be all spaces, and that is far cheaper to ask than stripping it.
        empty = (fullest < "!").fill_null(True) if fullest.dtype == pl.String else fullest.is_null()
        if empty.any():
            blank = [
                c.is_null() | (c.str.strip_chars() == "") if c.dtype == pl.String else c.is_null()
                for c in frame.filter(empty)
            ]
            empty.scatter(empty.arg_true(), pl.DataFrame(blank).select(pl.all_horizontal(pl.all())).to_series())
        written = [line for line, row in rows.ragged.items() if row.filled or (frame.width == 1 and row.text == '""')]
        return empty & ~rows.lines.is_in(written) if written else empty

    def _record(self, rows: Rows, position: int) -> Record:
        line = rows.lines[position]
        if line in rows.ragged:
            return rows.ragged[line]
        cells = [text_of(value) or "" for value in rows.frame.row(position)]
        quoted = ['"' + c.replace('"', '""') + '"' if self._delimiter in c or '"' in c else c for c in cells]
        return Record(line, cells, self._delimiter.join(quoted))

    def _tail(self, rows: Rows, empty: pl.Series) -> dict[int, Record]:
        """By position, the last rows that may be a footer."""
        tail: dict[int, Record] = {}
        for position in reversed((~empty).arg_true().tail(MOST_FOOTER_ROWS).to_list()):
            record = self._record(rows, position)
            broken = record.line in rows.ragged and self._fault(record)
            if not record.filled or not (broken or may_be_footer(record, self._layout.sample)):
                break
            tail[position] = record
        return dict(reversed(tail.items()))

    def _footer(self, rows: Rows, empty: pl.Series, tail: dict[int, Record], skipped: dict[int, str]) -> dict[int, str]:
        data = rows.frame.filter(~empty & ~rows.lines.is_in(list(skipped)))
        above = Above(_stacked([*self._kept, data] if self._complete else self._kept), self._complete)
        records, gaps = list(tail.values()), [position > 0 and empty[position - 1] for position in tail]
        return {row.line: row.text for row in records[footer_start(records, gaps, self._layout.sample, above) :]}

    def _repeated_headers(self, rows: Rows) -> dict[int, str]:
        found, types = dict[int, str](), rows.frame.dtypes
        for header in self._layout.headers:
            texts = [i for i in header.filled if i < len(types) and types[i] == pl.String]
            if len(header.filled) < 2 or not texts:
                continue
            last = texts.pop()  # Not the first, which has a byte-order mark where files were joined.
            alike = rows.frame.to_series(last) == header.cells[last]
            for index in texts[1:] if alike.any() else []:
                alike &= rows.frame.to_series(index).str.strip_chars() == header.filled[index]
            for position in alike.arg_true():
                record = self._record(rows, position)
                if [cell.lstrip("\ufeff") for cell in record.filled.values()] == list(header.filled.values()):
                    found[record.line] = record.text
        return found

    def _is_remark(self, record: Record) -> bool:
        first = self._layout.sample.columns.get(0, [""])
        return record.is_rule or (record.is_comment and not any(cell[:1] == record.first[0] for cell in first))

    def _fault(self, record: Record) -> str:
        """Why a ragged row cannot be kept."""
        width, cells = len(self.names), len(record.cells)
        found = f"{count(cells, 'field')} where the table has {width}"
        if record.fault or record.extent > width:
            return record.fault or found
        misfit = self._layout.sample.misfit(record) if cells < width else None
        return (
            ""
            if misfit is None
            else f"{found}, and {show(record.filled[misfit])} does not fit {show(self.names[misfit])}"
        )

    def _batch(
        self, rows: Rows, empty: pl.Series, skipped: dict[int, str], malformed: dict[int, tuple[Record, str]]
    ) -> Batch:
        frame, lines, before = rows.frame, rows.lines, self._count
        batch = Batch(frame, rows=before, lines=lines, skipped=sorted(skipped.items()), empty_rows=int(empty.sum()))
        if skipped or malformed or batch.empty_rows:
            counted, broken = ~lines.is_in(list(skipped)), lines.is_in(list(malformed))
            numbers, kept = counted.cum_sum().cast(pl.Int64) + before, counted & ~broken & ~empty
            reasons = [
                (line, row, malformed[line][1], malformed[line][0].text)
                for line, row in zip(lines.filter(broken), numbers.filter(broken), strict=True)
            ]
            batch.frame, batch.rows, batch.lines = frame.filter(kept), numbers.filter(kept), lines.filter(kept)
            batch.malformed = pl.DataFrame(reasons, MALFORMED, orient="row") if reasons else NO_MALFORMED
        elif len(lines) and lines[-1] - lines[0] == len(lines) - 1:
            batch.lines = lines[0] - before - 1
        self._count += batch.rows_read
        self._remember(batch.frame)
        return self._described(batch)

    def _remember(self, frame: pl.DataFrame) -> None:
        room = max(1000, _KEPT_CELLS // frame.width) - sum(map(len, self._kept))
        if room and frame.height:
            self._kept.append(frame.head(room))
        if len(self._kept) > 100:
            self._kept = [_stacked(self._kept).rechunk()]
        self._complete &= frame.height <= room

    def _described(self, batch: Batch) -> Batch:
        layout = self._layout
        batch.text = [name for name, dtype in batch.frame.schema.items() if dtype == pl.String]
        batch.unnamed = [name for name, written in zip(self.names, layout.names, strict=True) if not written]
        batch.headless = not layout.headers
        batch.declared = {self.names[i]: {"unit": unit} for i, unit in layout.units.items() if i < len(self.names)}
        if self._first:
            self._first = False
            batch.layout, batch.notes = [layout.phrase], [*layout.notes, *self._notes]
            batch.skipped = [*((record.line, record.text) for record in layout.skipped), *batch.skipped]
        return batch
