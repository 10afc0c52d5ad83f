"""Reads text as its cells, before any typing, so that layout is tested by itself."""

from pathlib import Path

from assay.io import ReadOptions, batches
from assay.io.batch import joined


def saved(content, name="t.csv"):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def grid(content, name="t.csv", size=1 << 20, expected=None, **options):
    return joined(list(batches(saved(content, name), ReadOptions(**options), expected, size)))


def cells(content, name="t.csv", **options):
    """The names, then the rows, each joined by "/"."""
    batch = grid(content, name, **options)
    frame = batch.frame.drop(name for name in batch.unnamed if batch.frame[name].is_null().all())
    return ["/".join(cell or "" for cell in row) for row in (frame.columns, *frame.rows())]
