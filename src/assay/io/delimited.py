"""Reads delimited text: finds its layout from the first lines, then splits it block by block."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import NamedTuple

import polars as pl

from assay.algorithms.threads import running_ahead
from assay.core.errors import AssayError
from assay.core.progress import task
from assay.io.batch import WHOLE, Batch, column_names
from assay.io.body import Body
from assay.io.decoding import text_blocks
from assay.io.dialect import WHOLE_LINES, Dialect
from assay.io.early_numbers import EarlyNumbers
from assay.io.layout import HEAD_ROWS, Layout, find_layout
from assay.io.limits import MOST_ROW_BYTES, check_width
from assay.io.loaded import Expected, ReadOptions
from assay.io.shapes import Record
from assay.io.sniffing import find_dialect, given_delimiter
from assay.io.sources import Stream
from assay.io.splitting import Splitter, Whole
from assay.io.subtotals import may_hold_totals
from assay.io.totals import starts_like_total, with_totals

_BLOCK_BYTES = 16 << 20
_HEAD_BYTES = 1 << 17
_TOTALS_BYTES = 4 << 20
"""So much of the data is searched for subtotals, and added up to check a total on top of it."""
_FEW_LINES = 12
"""The head has at least so many lines, however long they are."""
_SEP_LINE = re.compile(r'(?i)"?sep=(.)"?[,;\t]*\r?\n')


class Opening(NamedTuple):
    """What the first lines of a file say about the rest."""

    splitter: Splitter
    layout: Layout
    offset: int
    line: int
    """The data starts at this byte of the text, on this line."""
    text: bytes
    ahead: list[bytes]
    """The blocks after `text` that have been looked at."""

    @classmethod
    def of(cls, blocks: Iterator[bytes], stream: Stream, options: ReadOptions, expected: Expected | None) -> "Opening":
        first = _first_block(blocks, stream, options)
        dialect, layout, fields, offset, line = _top(_head(first, options), stream.suffix, options, expected)
        stream.layout.append(dialect.phrase)
        splitter = Splitter(dialect, column_names(layout.names)[0], fields)
        ahead, complete = _ahead(blocks, stream, offset + _TOTALS_BYTES - len(first), starts_like_total(layout))
        text = b"".join([first, *ahead])
        text = text[offset : text.rfind(b"\n", 0, offset + _TOTALS_BYTES) + 1]
        if len(layout.names) > 1 and may_hold_totals(pl.Series([text]).cast(pl.String)):
            layout = with_totals(layout, splitter.split(text, line, last=complete)[0], complete=complete)
        return cls(splitter, layout, offset, line, first, ahead)

    def body(self) -> Body:
        return Body(self.layout, self.delimiter or ",")

    @property
    def delimiter(self) -> str | None:
        return None if self.splitter.dialect.delimiter == WHOLE_LINES else self.splitter.dialect.delimiter


@dataclass
class _Reader:
    """Takes the blocks of a file in order."""

    opening: Opening
    body: Body
    line: int
    rest: bytes = b""
    """The start of a row that goes on in the next block."""

    def take(self, block: bytes, whole: Whole | None, *, last: bool = False) -> Batch:
        """`whole` is what some splitter made of the block by itself."""
        splitter, line = self.opening.splitter, self.line
        if len(self.rest) > MOST_ROW_BYTES:
            raise AssayError(f"line {line}: a quote is not closed within the limit of {MOST_ROW_BYTES >> 20} MB.")
        early = whole is not None and any(dtype != pl.String for dtype in whole.frame.dtypes)
        split = None if self.rest else splitter.finished(block, whole, line, last=last)
        if split is None or (early and not self.body.is_all_data(split[0])):
            split, early = splitter.split(self.rest + block, line, last=last), False
        rows, self.rest, self.line = split
        batch = self.body.take(rows, last=last)
        batch.delimiter, batch.as_text = self.opening.delimiter, partial(splitter.columns, block) if early else None
        return batch


def read_delimited(stream: Stream, options: ReadOptions, expected: Expected | None, size: int) -> Iterator[Batch]:
    blocks = text_blocks(stream, options.encoding, min(size, _BLOCK_BYTES), expected)
    splitter, layout, offset, line, first, ahead = opening = Opening.of(blocks, stream, options, expected)
    reader, blocks = _Reader(opening, opening.body(), line), chain(ahead, blocks)
    with task(f"Reading {stream.name}", stream.path.stat().st_size if stream.path else None) as advance:
        # Where all rows of a long text are wanted, the next blocks are split while this one is checked.
        if size >= WHOLE and len(first) > _BLOCK_BYTES * 0.9:
            cut = first.find(b"\n", offset + _BLOCK_BYTES // 16) + 1 or len(first)
            yield (top := reader.take(first[offset:cut], splitter.whole(first[offset:cut])))
            early = EarlyNumbers.after(top.frame, splitter, layout.headers, expected)
            tried = running_ahead(lambda b: (b, early.whole(b) or splitter.whole(b)), chain([first[cut:]], blocks))
        else:
            tried = ((block, splitter.whole(block)) for block in chain([first[offset:]], blocks))
        for block, whole in tried:
            yield reader.take(block, whole)
            advance(len(block))
        yield reader.take(b"", None, last=True)


def _first_block(blocks: Iterator[bytes], stream: Stream, options: ReadOptions) -> bytes:
    """Enough text to find the layout in. A slow pipe is not kept waiting for more than a few lines."""
    parts, lines, length, before = [], 0, 0, options.header_row or 0
    for block in blocks:
        parts.append(block)
        lines, length = lines + block.count(b"\n", 0, MOST_ROW_BYTES if length else _HEAD_BYTES), length + len(block)
        if lines > before + _FEW_LINES and (length >= _HEAD_BYTES or stream.is_waiting()):
            break
    return b"".join(parts)


def _ahead(blocks: Iterator[bytes], stream: Stream, length: int, wait: bool) -> tuple[list[bytes], bool]:
    """Blocks of more than this length, and whether the text ended first. Only with `wait` is a slow pipe waited for."""
    found = list[bytes]()
    while length >= 0 and (wait or not stream.is_waiting()):
        if (block := next(blocks, None)) is None:
            return found, True
        found.append(block)
        length -= len(block)
    return found, False


def _head(block: bytes, options: ReadOptions) -> str:
    end = 0
    for _ in range(_FEW_LINES + (options.header_row or 0)):
        if not (end := block.find(b"\n", end) + 1):
            return block.decode()
    return block[: block.find(b"\n", max(end - 1, _HEAD_BYTES)) + 1 or len(block)].decode()


def _top(
    text: str, suffix: str, options: ReadOptions, expected: Expected | None
) -> tuple[Dialect, Layout, int, int, int]:
    """The dialect, the layout, the usual number of fields, and the byte and line at which the data starts."""
    told = _SEP_LINE.match(text)
    table = "\n" + text[told.end() :] if told else text
    delimiter = given_delimiter(options) or (told[1] if told and told[1] not in '"\r' else None)
    opening = table[: table.find("\n") + 1]
    check_width(max(opening.count(mark) for mark in ",;\t|") + 1 if '"' not in opening else 1)
    dialect = find_dialect(table, delimiter, suffix, options, expected)
    records, starts, filled = list[Record](), [], 0
    for record, start in dialect.records(table):
        starts.append(start)
        if (filled := filled + bool(record.filled and record.line > (options.header_row or 0))) > HEAD_ROWS:
            break
        records.append(record)
    layout = find_layout(records, options, expected)
    if told:
        layout.skipped.insert(0, Record(1, [], told[0].rstrip("\r\n")))
    first = sum(record.line <= layout.last_line for record in records)
    before = text[: len(text) - len(table) + [*starts, len(table)][first]]
    usual = Counter(len(row.cells) for row in records[first:] if row.extent <= len(layout.names)).most_common(1)
    fields = max(len(layout.names), usual[0][0] if usual else 0)
    return dialect, layout, fields, len(before.encode()), before.count("\n") + 1
