"""Frames kept on disk. The files have no name, so the system removes them even if the process is killed."""

from __future__ import annotations

import tempfile
import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from io import BytesIO
from itertools import count
from pathlib import Path
from typing import Any

import polars as pl

from assay.core.errors import AssayError
from assay.core.log import Log
from assay.core.names import ROW

_MOST_CHUNKS = 48
_FEW_ROWS = 20_000
"""Parquet is smaller, but takes ten times as long to open, and a shuffle makes very many small frames."""
_serials = count()


class Scratch:
    """One file of frames. Its space is given back when nothing refers to it any more."""

    def __init__(self, folder: Path | None) -> None:
        self._folder, self._lock = folder, threading.Lock()
        try:
            self._file = tempfile.TemporaryFile(dir=folder, buffering=0)  # noqa: SIM115
        except OSError as error:
            raise self._failure(error) from None

    def __del__(self) -> None:
        if file := getattr(self, "_file", None):
            file.close()

    def put(self, frame: pl.DataFrame) -> Chunk:
        if frame.height < _FEW_ROWS:
            frame.write_ipc_stream(content := BytesIO(), compression="lz4")
        else:
            frame.write_parquet(content := BytesIO(), compression="lz4", statistics=False)
        start = self.append(content.getbuffer())
        return Chunk(self, start, content.tell(), frame.height, {c.name: c.null_count() for c in frame}, frame.schema)

    def append(self, content: bytes | memoryview) -> int:
        """Keep some bytes, and give where they start."""
        left = memoryview(content)
        with self._lock:
            start = self._file.seek(0, 2)
            try:
                while left:
                    left = left[self._file.write(left) :]
            except OSError as error:
                raise self._failure(error) from None
        return start

    def _failure(self, error: OSError) -> AssayError:
        place = self._folder or tempfile.gettempdir()
        advice = "Choose a place for the output that you may write to" if isinstance(error, PermissionError) else ""
        return AssayError(f"cannot write scratch data in {place}: {error.strerror}. {advice or 'Free some space'}.")

    def read(self, start: int, size: int) -> bytes:
        with self._lock:
            self._file.seek(start)
            return self._file.read(size)

    def get(self, start: int, size: int) -> pl.DataFrame:
        content = self.read(start, size)
        return pl.read_parquet(content) if content.startswith(b"PAR1") else pl.read_ipc_stream(content)

    def log(self, log: Log) -> Log:
        """The same log, with its frames on disk."""
        changes, rejects = log.all_changes(), log.all_rejects()
        return Log(
            [self.put(changes)] if changes.height else [], [self.put(rejects)] if rejects.height else [], log.notices
        )

    def part(self, frame: pl.DataFrame) -> Part:
        """Keep a frame so that its columns can be read, and replaced, a few at a time."""
        together, names = frame.width // _MOST_CHUNKS + 1, frame.columns
        groups = [names[start : start + together] for start in range(0, len(names), together)]
        return Part(frame.height, {n: chunk for group in groups for chunk in [self.put(frame[group])] for n in group})


@dataclass(frozen=True, eq=False)
class Chunk:
    scratch: Scratch
    start: int
    size: int
    height: int
    gaps: dict[str, int]
    types: pl.Schema
    serial: int = field(default_factory=_serials.__next__)
    known: dict[Any, Any] = field(default_factory=dict)
    """Summaries of the columns that begin with this chunk, which are forgotten with it."""

    def load(self) -> pl.DataFrame:
        return self.scratch.get(self.start, self.size)


@dataclass(frozen=True)
class Part:
    """Consecutive rows of a table: for each column, the chunk that holds it."""

    height: int
    chunks: dict[str, Chunk]

    def load(self, columns: Iterable[str]) -> pl.DataFrame:
        names = list(dict.fromkeys(columns)) or [ROW]
        frames = {chunk: chunk.load() for chunk in {self.chunks[name] for name in names}}
        return pl.DataFrame([frames[self.chunks[name]][name] for name in names])


def shuffled(frames: Iterable[tuple[pl.DataFrame, pl.Series]], folder: Path | None) -> Iterator[pl.DataFrame]:
    """Regroup rows on disk: each frame comes with its rows' bucket numbers, and each bucket comes back in turn.

    Rows of a bucket stay in the order in which they came.
    """
    scratch, buckets = Scratch(folder), dict[int, list[Chunk]]()
    for frame, numbers in frames:
        order = pl.DataFrame({"bucket": numbers}).with_row_index().group_by("bucket").agg("index")
        for number, places in zip(order["bucket"], order["index"], strict=True):
            buckets.setdefault(number, []).append(scratch.put(frame[places]))
    for number in sorted(buckets):
        yield pl.concat([chunk.load() for chunk in buckets[number]], rechunk=True)


def by_key(
    frames: Iterable[pl.DataFrame], keys: Sequence[str], buckets: int, folder: Path | None
) -> Iterator[pl.DataFrame]:
    """The same rows, with all rows of a key in one frame."""
    return shuffled(((frame, frame[list(keys)].hash_rows() % buckets) for frame in frames), folder)
