"""Writes a table in the format that its file name asks for."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO

import polars as pl

from assay.core.errors import AssayError
from assay.core.names import HIDDEN, guard, unguard
from assay.core.remote import Remote
from assay.core.schema import Schema
from assay.io.cell_text import as_text, flat
from assay.io.sources import COMPRESSIONS, codec, suffix_of

_DELIMITERS = {".csv": ",", ".tsv": "\t", ".tab": "\t", ".txt": "\t", ".psv": "|"}
_TEXT = {*_DELIMITERS, ".jsonl", ".ndjson", ".json", ".arff"}
_BINARY = {".parquet", ".pq", ".xlsx"}
_ROWS_AT_ONCE = 100_000
_NUMBER = "\0assay-number:"


def check_writable(path: Path) -> None:
    """Refuse a file name that asks for no format that can be written."""
    suffix, packed = suffix_of(path), path.suffix.lower() in COMPRESSIONS
    if suffix in _BINARY and packed:
        raise AssayError(f"{path.name}: a {suffix} file is compressed already. Leave out {path.suffix}.")
    if suffix not in _TEXT | _BINARY:
        cause = f"cannot write {suffix} files" if suffix else "the name needs an extension, which gives the format"
        raise AssayError(f"{path.name}: {cause}. Use .csv, .tsv, .parquet, .jsonl, .json, .arff or .xlsx.")


def write(frame: pl.DataFrame, path: Path, schema: Schema | None = None) -> None:
    """Write to a path that `assay.io.atomic` gave, which ends as the real name does."""
    write_batches([frame], path, schema)


def write_batches(frames: Iterable[pl.DataFrame], path: Path, schema: Schema | None = None) -> None:
    """`write` for a table in parts that have the same columns and types. Only one part is held at a time."""
    check_writable(path)
    if isinstance(frames, Remote):
        frames.write(path, partial(write_batches, schema=schema))
        return
    suffix, parts = suffix_of(path), map(_shown, frames)
    first = next(parts, None)
    if first is None:
        first = pl.DataFrame(schema={column.name: column.dtype for column in schema or ()})
    if suffix in (".parquet", ".pq"):
        _parquet(unguard(first), map(unguard, parts), path)
    elif suffix == ".xlsx":
        from assay.io.workbook_writing import write_workbook

        write_workbook(chain([first], parts), path)
    else:
        with _packing(path) as file:
            _text(chain([first], parts), file, path, schema)


def _shown(frame: pl.DataFrame) -> pl.DataFrame:
    """Without hidden columns. The names are guarded until the moment that they are written."""
    return guard(frame.drop(name for name in frame.columns if name.startswith(HIDDEN)))


@contextmanager
def _packing(path: Path) -> Iterator[IO[bytes]]:
    with path.open("wb") as file:
        if (compression := COMPRESSIONS.get(path.suffix.lower())) is None:
            yield file
            return
        module = codec(gzipped := compression == "gzip")
        # Without a time, the same table always gives the same bytes.
        with module.GzipFile("", "wb", 4, file, mtime=0) if gzipped else module.open(file, "wb") as packed:
            yield packed


def _text(parts: Iterator[pl.DataFrame], file: IO[bytes], path: Path, schema: Schema | None) -> None:
    suffix = suffix_of(path)
    if suffix == ".arff":
        from assay.io.arff_writing import write_arff

        write_arff(parts, file, path, schema)
    elif suffix in _DELIMITERS:
        for index, part in enumerate(parts):
            _delimited(part, file, _DELIMITERS[suffix], header=index == 0, direct=path.suffix.lower() == suffix)
    else:
        pieces = (_json_lines(piece) for part in parts for piece in part.iter_slices(_ROWS_AT_ONCE) if piece.height)
        file.writelines(_as_array(pieces) if suffix == ".json" else pieces)


def _parquet(first: pl.DataFrame, rest: Iterator[pl.DataFrame], path: Path) -> None:
    if (second := next(rest, None)) is None:
        with path.open("wb") as file:
            first.write_parquet(file, compression="snappy")
        return
    import pyarrow.parquet as pq

    layout = first.to_arrow().schema
    # Trying a dictionary on floats, which seldom repeat, takes longer than all the rest.
    repeating = [name for name, dtype in first.schema.items() if not dtype.is_float()]
    with pq.ParquetWriter(path, layout, use_dictionary=repeating) as writer:
        for part in chain([first, second], rest):
            writer.write_table(part.to_arrow().cast(layout))


def _delimited(frame: pl.DataFrame, file: IO[bytes], delimiter: str, *, header: bool, direct: bool) -> None:
    frame = frame.with_columns(as_text(c) if c.dtype in (pl.Datetime, pl.Time) else flat(c) for c in frame)
    # In a single column, a missing value would be an empty line, which is no row; and any mark could be a delimiter.
    lone = frame.width == 1
    marked = lone and any(
        re.search("[;\t| ]", c.name) or (c.dtype == pl.String and c.str.contains("[;\t| ]").any()) for c in frame
    )
    for index, piece in enumerate([frame] if direct or frame.is_empty() else frame.iter_slices(_ROWS_AT_ONCE)):
        text = unguard(piece).write_csv(
            file if direct else None,
            include_header=header and index == 0,
            separator=delimiter,
            null_value='""' if lone and not marked else "",
            quote_style="always" if marked else "necessary",
        )
        if text is not None:
            file.write(text.encode())


def _json_lines(frame: pl.DataFrame) -> bytes:
    endless = [values for values in frame if values.dtype.is_float() and values.is_infinite().any()]
    # JSON has no infinity, but a number too large to hold is read as one.
    numbers = [_NUMBER + values.fill_nan(None).cast(pl.String).str.replace("inf", "1e999") for values in endless]
    texts = [as_text(values) for values in frame if values.dtype in (pl.Datetime, pl.Time, pl.Duration, pl.Binary)]
    named = [number.alias(values.name) for number, values in zip(numbers, endless, strict=True)]
    lines = unguard(frame.with_columns(*named, *texts)).write_ndjson().encode()
    return re.sub(rb'"\\u0000assay-number:([-+.e\d]+)"', rb"\1", lines) if endless else lines


def _as_array(pieces: Iterable[bytes]) -> Iterator[bytes]:
    yield b"["
    for index, piece in enumerate(pieces):
        yield (b",\n" if index else b"\n") + piece[:-1].replace(b"\n", b",\n")
    yield b"\n]\n"
