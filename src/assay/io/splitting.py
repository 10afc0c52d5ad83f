"""Splits blocks of delimited text into rows.

Polars pads short rows silently and loses its place at a stray quote, so it is given only text that is shown to be
regular: a whole block if possible, else the block's regular lines. The other lines go through `Dialect.record`.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import polars as pl

from assay.io.block_bytes import around_quotes, occurrences
from assay.io.body import Rows
from assay.io.dialect import WHOLE_LINES, Dialect
from assay.io.shapes import Record

_STAND_IN = "\x1f"
"""Takes the place of a delimiter that Polars cannot split at."""
_TEXT = pl.col(pl.String)


class Whole(NamedTuple):
    frame: pl.DataFrame
    offsets: pl.Series
    """The line of each row within its block, from 0."""
    lines: int


@dataclass(frozen=True)
class Splitter:
    dialect: Dialect
    names: list[str]
    fields: int
    """How many fields a regular line has: more than there are names if lines end in a delimiter."""
    numbers: Mapping[str, tuple[pl.DataType, str | None]] = field(default_factory=dict)
    """The columns that are parsed as they are split, each with its type and its missing marker."""

    @cached_property
    def _is_simple(self) -> bool:
        delimiter = self.dialect.delimiter
        return len(delimiter.encode()) == 1 and delimiter != WHOLE_LINES and not self.dialect.is_spaced

    @cached_property
    def _mark(self) -> str:
        return self.dialect.delimiter if self._is_simple else _STAND_IN

    @cached_property
    def _regular(self) -> str:
        """A pattern for a line whose quotes all follow RFC 4180."""
        quote, mark = self.dialect.quote, f"\\x{ord(self._mark):02x}"
        cell = rf"(?:(?:{quote}[^{quote}]*{quote})+|[^{quote}{mark}\r\n]*)"
        return rf"\A{cell}(?:{mark}{cell})*\z"

    def split(self, block: bytes, line: int, *, last: bool) -> tuple[Rows, bytes, int]:
        """The rows of a block that starts at `line`, what is left of a row that may go on, and the next line."""
        return self.finished(block, self.whole(block), line, last=last)

    def finished(self, block: bytes, whole: Whole | None, line: int, *, last: bool) -> tuple[Rows, bytes, int]:
        """`split`, given what `whole` made of the block."""
        if whole is None:
            return self._by_line(block, line, last)
        return Rows(whole.frame, whole.offsets + line), b"", line + whole.lines

    def _scan(self, text: bytes) -> pl.LazyFrame:
        numbers = {str(place): self.numbers[name] for place, name in enumerate(self.names) if name in self.numbers}
        return pl.scan_csv(
            text,
            has_header=False,
            schema=dict.fromkeys(map(str, range(self.fields)), pl.String()) | {n: t for n, (t, _) in numbers.items()},
            separator=self._mark,
            quote_char=self.dialect.quote,
            null_values={name: marker for name, (_, marker) in numbers.items() if marker} or None,
        )

    def _tidied(self, frame: pl.DataFrame, *, quoted: bool) -> pl.DataFrame:
        if self.dialect.padded:
            frame = frame.with_columns(_TEXT.str.strip_chars(" "))
        if self.dialect.padded or quoted:
            blank = pl.col([found.name for found in frame.select((_TEXT == "").any()) if found.item()])
            frame = frame.with_columns(pl.when(blank != "").then(blank))
        return frame

    def _named(self, frame: pl.DataFrame, *, quoted: bool) -> pl.DataFrame:
        frame = self._tidied(frame[:, : len(self.names)] if self.fields > len(self.names) else frame, quoted=quoted)
        frame.columns = self.names
        return frame

    def columns(self, block: bytes, places: list[int]) -> pl.DataFrame:
        """Some columns of a block that `whole` could split."""
        return self._tidied(self._scan(block).select(pl.nth(places)).collect(), quoted=self._is_quoted(block))

    def _is_quoted(self, block: bytes) -> bool:
        return self.dialect.quote.encode() in block

    def whole(self, block: bytes) -> Whole | None:
        """The rows of a block that starts with a row, if all are regular. Blocks may take this step in any order."""
        if not (self._is_simple and len(self.names) > 1 and block):
            return None
        quoted = self._is_quoted(block)
        counted = around_quotes(block, self._mark, self.dialect.quote) if quoted else None
        if quoted and counted is None:
            return None
        try:
            frame = self._scan(block).collect()
        except (pl.exceptions.PolarsError, OSError):  # OSError: it took the first bytes for a compressed file's.
            return None
        columns, height = frame.get_columns(), frame.height
        if any(column.null_count() < height for column in columns[len(self.names) :]):
            return None
        if columns[-1].null_count():  # Polars refuses long rows, so none is short if the delimiters add up.
            delimiters = counted.delimiters if counted else occurrences(block, self._mark)
            if delimiters != height * (self.fields - 1):
                return None
        lines, total = pl.int_range(height, eager=True), counted.lines if counted else height
        if total != height:
            breaks = frame.select(pl.sum_horizontal(_TEXT.str.count_matches("\n", literal=True))).to_series()
            lines += (breaks.cum_sum() - breaks).cast(pl.Int64)
        return Whole(self._named(frame, quoted=quoted), lines, total)

    def _by_line(self, block: bytes, first: int, last: bool) -> tuple[Rows, bytes, int]:
        text = block.decode()
        written = pl.Series([text]).str.split("\n").explode().head(-1)
        lines, regular = self._regular_lines(written.str.strip_suffix("\r"))
        odd = (~regular).arg_true()
        sizes = written.str.len_chars().cast(pl.Int64) + 1
        starts = (sizes.cum_sum() - sizes).gather(odd)
        records, inside, following, height, rest = [], list[int](), 0, len(lines), ""
        for index, start in zip(odd.to_list(), starts.to_list(), strict=True):
            if index < following:
                continue
            record, end = self.dialect.record(text, start, first + index, len(self.names))
            if not last and self._may_go_on(record, text, start, end):
                height, rest = index, text[start:]
                break
            following = index + text.count("\n", start, end)
            inside += range(index + 1, following)
            records.append(record)
        regular = (regular.scatter(inside, False) if inside else regular).head(height)
        return self._merged(lines.head(height), regular, first, records), rest.encode(), first + height

    def _regular_lines(self, lines: pl.Series) -> tuple[pl.Series, pl.Series]:
        """The lines as Polars can split them, and which of them are whole rows that it will split rightly."""
        dialect, quote, line = self.dialect, self.dialect.quote, pl.col("line")
        frame, fine = lines.to_frame("line"), (line != "") & (line != quote * 2)
        if self._is_simple:
            fine &= line.str.contains(self._regular)
            bare = line.str.replace_all(f"{quote}[^{quote}]*{quote}", "") if lines.str.contains(quote).any() else line
        else:
            fine &= ~line.str.contains(f"[{quote}{_STAND_IN}\r]")
            line = (line.str.strip_chars(" \t") if dialect.is_spaced else line).str.replace_all(
                dialect.separator, _STAND_IN
            )
            bare = line
        fine &= bare.str.count_matches(self._mark, literal=True) == self.fields - 1
        fine &= line.str.ends_with(self._mark * (self.fields - len(self.names)))
        found = frame.select(line, fine=fine)
        return found["line"], found["fine"]

    def _may_go_on(self, record: Record, text: str, start: int, end: int) -> bool:
        """Whether the row opens a quote that the next block may close."""
        quote = self.dialect.quote
        if quote not in record.text:
            return False
        opening = re.compile(rf"(?:^|(?<=\n)|{self.dialect.separator}) *{quote}")
        unclosed = re.compile(rf"(?:[^{quote}]++|{quote}{quote})*+\Z")
        return any(unclosed.match(text, match.end()) for match in opening.finditer(text, start, end))

    def _merged(self, lines: pl.Series, regular: pl.Series, first: int, records: list[Record]) -> Rows:
        width, kept = len(self.names), lines.filter(regular)
        # The added first line keeps Polars from taking the text for a compressed file.
        text = self._mark * (self.fields - 1) + "\n" + (kept.str.join("\n").item() + "\n" if len(kept) else "")
        frame = self._named(self._scan(("-" + text).encode()).collect().slice(1), quoted=self.dialect.quote in text)
        numbers = regular.arg_true().cast(pl.Int64) + first
        if not records:
            return Rows(frame, numbers)
        cells = [[*(cell or None for cell in row.cells[:width]), *[None] * (width - len(row.cells))] for row in records]
        frame = pl.concat([frame, pl.DataFrame(cells, frame.schema, orient="row")])
        numbers = pl.concat([numbers, pl.Series([record.line for record in records])])
        order = numbers.arg_sort()
        ragged = {row.line: self._checked(row) for row in records if len(row.cells) != width or row.fault or width == 1}
        return Rows(frame[order], numbers.gather(order), ragged)

    def _checked(self, record: Record) -> Record:
        if self.dialect.is_spaced and not record.fault and len(record.cells) < len(self.names):
            return replace(record, fault="fields are missing, and spaces do not show which")
        return record
