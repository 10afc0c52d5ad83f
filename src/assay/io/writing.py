"""Writes a table in the format that its file name asks for."""

from pathlib import Path

import polars as pl

from assay.core.errors import AssayError
from assay.core.names import unguard
from assay.core.schema import Schema


def write(frame: pl.DataFrame, path: Path, schema: Schema | None = None) -> None:
    """Write to a path that `assay.io.atomic` gave, which ends as the real name does."""
    frame = unguard(frame)
    writers = {".parquet": frame.write_parquet, ".csv": frame.write_csv, ".jsonl": frame.write_ndjson}
    if path.suffix not in writers:
        raise AssayError(f"cannot write {path.suffix} files. Use one of {', '.join(writers)}.")
    writers[path.suffix](path)  # type: ignore[operator]
