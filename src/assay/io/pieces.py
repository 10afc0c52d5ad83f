"""Cuts files into pieces that different machines can read at once, with the result of reading them in one go.

Text is cut at line ends. Whether a cut fell inside a quoted value, and what the file's encoding is, shows only when the
pieces have been read. `mended` then gives better pieces, and those that changed are read again.
"""

from __future__ import annotations

import codecs
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from io import BytesIO
from itertools import groupby, pairwise
from pathlib import Path
from typing import Literal, NamedTuple

import polars as pl

from assay.core.errors import AssayError, located
from assay.io.batch import Batch, joined
from assay.io.decoding import text_blocks
from assay.io.delimited import Opening
from assay.io.footer import MOST_FOOTER_ROWS
from assay.io.limits import MOST_ROW_BYTES
from assay.io.loaded import Expected, ReadOptions
from assay.io.parquet import parquet_batches
from assay.io.reading import file_batches, format_of
from assay.io.records import json_lines
from assay.io.sources import Stream, opened

_BLOCK = 1 << 18
_PARQUET_GROWTH = 5
_BYTEWISE = ("ascii", "utf-8", "cp125", "iso8859", "mac-")
"""Encodings in which a line can be decoded without those before it."""


@dataclass(frozen=True)
class Piece:
    path: Path
    size: int
    """Of the whole file."""
    format: Literal["whole", "csv", "jsonl", "parquet"] = "whole"
    start: int = 0
    end: int = 0
    """Bytes of text, or rows of Parquet."""
    encoding: str | None = None
    """Set if pieces of the file, left to themselves, found different ones."""


@dataclass(frozen=True)
class Ending:
    """What reading a piece of text showed about the next one."""

    end: int
    """Where the last row ends that it could judge without the next piece."""
    lines: int
    rows: int
    encoding: str | None


class Read(NamedTuple):
    batches: Iterator[Batch]
    ending: Ending | None = None


@dataclass(frozen=True)
class Cutter:
    options: ReadOptions
    expected: Expected | None
    size: int
    """Of a piece, in bytes."""
    _openings: dict[tuple[Path, str | None], Opening] = field(default_factory=dict)

    def pieces(self, path: Path) -> list[Piece]:
        """A file that is small, compressed, or of a format that cannot be cut is one piece."""
        whole = Piece(path, path.stat().st_size)
        if whole.size * _PARQUET_GROWTH <= self.size:
            return [whole]
        with located(str(path)), opened(path) as stream:
            format = format_of(stream) if stream.path else "whole"
            if format == "parquet":
                return self._by_rows(whole)
            if whole.size <= self.size or not self._is_in_lines(stream, format):
                return [whole]
            top = self._opening(stream, self.options.encoding).offset + len(codecs.BOM_UTF8) if format == "csv" else 0
        cuts = pairwise(self._cuts(whole, top))
        return [replace(whole, format="csv" if format == "csv" else "jsonl", start=a, end=b) for a, b in cuts]

    def _by_rows(self, whole: Piece) -> list[Piece]:
        try:
            height = pl.scan_parquet(whole.path, glob=False, hive_partitioning=False).select(pl.len()).collect().item()
        except pl.exceptions.PolarsError:
            return [whole]  # Reading it will say what is wrong.
        step = height * self.size // (whole.size * _PARQUET_GROWTH) + 1
        return [replace(whole, format="parquet", start=at, end=at + step) for at in range(0, height, step)] or [whole]

    def _is_in_lines(self, stream: Stream, format: str) -> bool:
        head, first = stream.head, stream.head.partition(b"\n")[0].strip()
        try:
            bytewise = codecs.lookup(self.options.encoding or "ascii").name.startswith(_BYTEWISE)
        except LookupError:
            return False
        records = format == "json" and stream.suffix in (".jsonl", ".ndjson") and first[:1] + first[-1:] == b"{}"
        return (
            (format == "csv" or records)
            and bytewise
            and b"\0" not in head
            and 0 < head.count(b"\n") > head.count(b"\r") / 2
        )

    def _cuts(self, whole: Piece, top: int) -> list[int]:
        count, cuts = -(-whole.size // self.size), {0, whole.size}
        with whole.path.open("rb") as file:
            for number in range(1, count):
                file.seek(max(top, whole.size * number // count))
                if file.readline(MOST_ROW_BYTES).endswith(b"\n"):
                    cuts.add(file.tell())
        return sorted(cuts)

    def _opening(self, stream: Stream, encoding: str | None) -> Opening:
        return Opening.of(text_blocks(stream, encoding, _BLOCK, self.expected), stream, self.options, self.expected)

    def _opening_of(self, piece: Piece) -> Opening:
        if (key := (piece.path, piece.encoding)) not in self._openings:
            with opened(piece.path) as stream:
                self._openings[key] = self._opening(stream, piece.encoding or self.options.encoding)
        return self._openings[key]

    def read(self, piece: Piece, line: int = 1) -> Read:
        """The batches of a piece that starts on this line. Their rows are counted from the top of the piece."""
        if not piece.path.is_file() or piece.path.stat().st_size != piece.size:
            raise AssayError(
                f"a worker does not find {piece.path} as the driver did. The file must stay as it is during the job, "
                "on a disk that all machines mount at that path."
            )
        if piece.format == "whole":
            return Read(file_batches(piece.path, self.options, self.expected, self.size))
        with located(str(piece.path)):
            if piece.format == "parquet":
                scan = pl.scan_parquet(piece.path, glob=False, hive_partitioning=False)
                (batch,) = parquet_batches(map(pl.LazyFrame.collect, [scan[piece.start : piece.end]]))
                return Read(iter([replace(batch, format="parquet", lines=piece.start)]))
            batch, ending = (self._delimited if piece.format == "csv" else self._records)(piece, line)
        batch.format, batch.layout = piece.format, [*filter(None, [ending.encoding]), *batch.layout]
        return Read(iter([batch]), ending)

    def _text(self, piece: Piece) -> tuple[bytes, list[bytes], str | None]:
        """The piece's bytes, its text in blocks, and the encoding that was found."""
        with piece.path.open("rb") as file:
            file.seek(piece.start)
            raw = file.read(piece.end - piece.start)
        stream = Stream(piece.path.name, "", None, raw, [], BytesIO(), None)
        encoding = piece.encoding or self.options.encoding
        blocks = list(text_blocks(stream, encoding, self.size, self.expected, long_lines=piece.format == "jsonl"))
        return raw, blocks, next(iter(stream.layout), piece.encoding)

    def _records(self, piece: Piece, line: int) -> tuple[Batch, Ending]:
        _, blocks, encoding = self._text(piece)
        batch, before = joined(list(json_lines(blocks or [b""], self.expected))), line - 1
        batch.lines, batch.malformed = batch.lines + before, batch.malformed.with_columns(pl.col("line") + before)
        batch.skipped = [(number + before, text) for number, text in batch.skipped]
        return batch, Ending(piece.end, sum(block.count(b"\n") for block in blocks), batch.frame.height, encoding)

    def _delimited(self, piece: Piece, line: int) -> tuple[Batch, Ending]:
        raw, blocks, encoding = self._text(piece)
        body = (opening := self._opening_of(piece)).body()
        text, first, last = b"".join(blocks), line, piece.end == piece.size
        if piece.start:
            body.follow(self._before(piece) if last else (), numbered=line > 1)
        else:
            text, first = text[opening.offset :], opening.line
        rows, rest, following = opening.splitter.split(text, first, last=last)
        if len(rest) > MOST_ROW_BYTES:
            raise AssayError(f"a quote is not closed within the limit of {MOST_ROW_BYTES >> 20} MB.")
        batch, end = body.take(rows, last=True, cut=not last), len(raw)
        batch.delimiter, batch.layout = opening.delimiter, [opening.splitter.dialect.phrase, *batch.layout]
        waiting = 0 if last or body.waits_from is None else following - body.waits_from
        for _ in range(rest.count(b"\n") + waiting):
            end = raw.rfind(b"\n", 0, end - 1) + 1
        return batch, Ending(piece.start + end, following - waiting - line, batch.frame.height, encoding)

    def _before(self, piece: Piece) -> Iterator[pl.DataFrame]:
        """The data from the top of the file down to a piece."""
        top = self._opening_of(piece).offset + len(codecs.BOM_UTF8)
        start = end = 0
        with piece.path.open("rb") as file:
            while end < piece.start:
                file.seek(max(top, end + self.size // 4))
                end = min(piece.start, file.tell() + len(file.readline()))
                batch, ending = self._delimited(replace(piece, start=start, end=end), 1)
                start = ending.end
                yield batch.frame


def mended(pieces: Sequence[Piece], endings: Mapping[Piece, Ending | None]) -> list[Piece]:
    """The same pieces if each starts where the last one's rows end, and they agree; otherwise some better ones."""
    return [new for _, own in groupby(pieces, lambda piece: piece.path) for new in _mended(list(own), endings)]


def _mended(pieces: list[Piece], endings: Mapping[Piece, Ending | None]) -> list[Piece]:
    found = [ending for piece in pieces if (ending := endings[piece])]
    if len(found) < 2:
        return pieces
    encodings = list(dict.fromkeys(ending.encoding for ending in found if ending.encoding))
    encoding = encodings[0] if len(encodings) > 1 else pieces[0].encoding
    starts = [0, *(ending.end for ending in found)]
    better = [replace(piece, start=start, encoding=encoding) for piece, start in zip(pieces, starts, strict=False)]
    if better != pieces or pieces[0].format != "csv":
        return better
    # Totals and notes below a table are looked for in the last piece, so that must hold the last rows.
    rows = 0
    while len(better) > 1 and (rows := rows + found[len(better) - 1].rows) <= MOST_FOOTER_ROWS:
        better[-2:] = [replace(better[-2], end=better[-1].end)]
    return better
