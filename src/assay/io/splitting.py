"""Splits blocks of delimited text into rows.

Polars pads short rows silently and loses its place at a stray quote, so it is given only text that is shown to be
regular: a whole block if possible, else the block's regular lines. The other lines go through `Dialect.record`.
"""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import polars as pl

from assay.io.body import Rows
from assay.io.dialect import WHOLE_LINES, Dialect
from assay.io.shapes import Record

_STAND_IN = "\x1f"
"""Takes the place of a delimiter that Polars cannot split at."""
_MOST_COUNTED = 100
"""A pattern that counts more fields than this outgrows the regex engine's fast path."""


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

    @cached_property
    def _is_simple(self) -> bool:
        delimiter = self.dialect.delimiter
        return len(delimiter.encode()) == 1 and delimiter != WHOLE_LINES and not self.dialect.is_spaced

    @cached_property
    def _mark(self) -> str:
        return self.dialect.delimiter if self._is_simple else _STAND_IN

    def _patterns(self, never_quoted: str = "") -> tuple[str, str]:
        """Patterns for a field whose quotes follow RFC 4180, and for the mark between two."""
        quote, mark = self.dialect.quote, f"\\x{ord(self._mark):02x}"
        return rf"(?:(?:{quote}[^{quote}{never_quoted}]*{quote})+|[^{quote}{mark}\r\n]*)", mark

    def _regular(self, *, lines: bool) -> str:
        """A pattern for text whose quotes all follow RFC 4180: many lines, or else one."""
        field, mark = self._patterns()
        return rf"\A(?:{field}(?:{mark}|\r?\n))*\z" if lines else rf"\A{field}(?:{mark}{field})*\z"

    def split(self, block: bytes, line: int, *, last: bool) -> tuple[Rows, bytes, int]:
        """The rows of a block that starts at `line`, what is left of a row that may go on, and the next line."""
        return self.finished(block, self.whole(block), line, last=last)

    def finished(self, block: bytes, whole: Whole | None, line: int, *, last: bool) -> tuple[Rows, bytes, int]:
        """`split`, given what `whole` made of the block."""
        if whole is None:
            return self._by_line(block, line, last)
        return Rows(whole.frame, whole.offsets + line), b"", line + whole.lines

    def _read(self, text: bytes) -> pl.DataFrame:
        schema = dict.fromkeys(map(str, range(self.fields)), pl.String)
        return pl.read_csv(text, has_header=False, schema=schema, separator=self._mark, quote_char=self.dialect.quote)

    def _named(self, frame: pl.DataFrame, *, quoted: bool) -> pl.DataFrame:
        if self.fields > len(self.names):
            frame = frame[:, : len(self.names)]
        if self.dialect.padded:
            frame = frame.select(pl.all().str.strip_chars(" "))
        if self.dialect.padded or quoted:
            blank = pl.col([found.name for found in frame.select((pl.all() == "").any()) if found.item()])
            frame = frame.with_columns(pl.when(blank != "").then(blank))
        frame.columns = self.names
        return frame

    def whole(self, block: bytes) -> Whole | None:
        """The rows of a block that starts with a row, if all are regular. Blocks may take this step in any order."""
        if not (self._is_simple and len(self.names) > 1 and block):
            return None
        quoted = self.dialect.quote.encode() in block
        if (quoting := self._quoting(block) if quoted else None) == "irregular":
            return None
        try:
            frame = self._read(block)
        except (pl.exceptions.PolarsError, OSError):  # OSError: it took the first bytes for a compressed file's.
            return None
        columns, height = frame.get_columns(), frame.height
        if any(column.null_count() < height for column in columns[len(self.names) :]):
            return None
        if quoting != "full rows" and columns[-1].null_count() and not self._all_accounted_for(block, frame, quoted):
            return None
        lines = pl.int_range(height, eager=True)
        total = block.count(b"\n") if quoting == "regular" else height
        if total != height:
            breaks = frame.select(pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))).to_series()
            lines += (breaks.cum_sum() - breaks).cast(pl.Int64)
        return Whole(self._named(frame, quoted=quoted), lines, total)

    def _quoting(self, block: bytes) -> Literal["full rows", "regular", "irregular"]:
        """Whether all quotes follow RFC 4180 and, better still, each line is one row with all its fields."""
        text = pl.Series([block]).cast(pl.String)
        field, mark = self._patterns(never_quoted=r"\n")
        full_rows = rf"\A(?:(?:{field}{mark}){{{self.fields - 1}}}{field}\r?\n)*\z"
        if self.fields <= _MOST_COUNTED and text.str.contains(full_rows).item():
            return "full rows"
        return "regular" if text.str.contains(self._regular(lines=True)).item() else "irregular"

    def _all_accounted_for(self, block: bytes, frame: pl.DataFrame, quoted: bool) -> bool:
        """Whether cells, delimiters, quotes and line ends add up to the block's length, which no short row would."""
        quote, line_end = self.dialect.quote, 1 + (b"\r" in block)
        length = sum(frame.select(pl.all().str.len_bytes().sum()).row(0)) + frame.height * (self.fields - 1 + line_end)
        if quoted:
            length += block.count(quote.encode())
        if quoted and (quote * 2).encode() in block:  # A quote inside a value has been counted twice.
            length -= sum(frame.select(pl.all().str.count_matches(quote, literal=True).sum()).row(0))
        return bool(length == len(block))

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
            fine &= line.str.contains(self._regular(lines=False))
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
        frame = self._named(self._read(("-" + text).encode()).slice(1), quoted=self.dialect.quote in text)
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
