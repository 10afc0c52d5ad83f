"""Reads a file in pieces as Spark does, but in this process."""

from polars.testing import assert_frame_equal

from assay.io import ReadOptions, batches
from assay.io.batch import joined
from assay.io.pieces import Cutter, mended
from assay.io.reading import counted_on


def in_pieces(path, size):
    cutter = Cutter(ReadOptions(), None, size)
    pieces, before = cutter.pieces(path), None
    assert len(pieces) > 2
    while pieces != before:
        pieces, before = mended(pieces, {piece: cutter.read(piece).ending for piece in pieces}), pieces
    found, line, rows = [], 1, 0
    for piece in pieces:
        (batch,), ending = cutter.read(piece, line)
        found.append(counted_on(batch, rows))
        line, rows = line + (ending.lines if ending else 0), rows + batch.rows_read
    return joined(found)


def check(path, size):
    whole, parts = joined(list(batches(path))), in_pieces(path, size)
    assert_frame_equal(parts.frame, whole.frame)
    assert_frame_equal(parts.malformed, whole.malformed)
    assert parts.row_numbers.to_list() == whole.row_numbers.to_list()
    assert parts.line_numbers.to_list() == whole.line_numbers.to_list()
    assert (parts.skipped, parts.empty_rows, parts.format) == (whole.skipped, whole.empty_rows, whole.format)
    assert (set(parts.layout), set(parts.notes)) == (set(whole.layout), set(whole.notes))
