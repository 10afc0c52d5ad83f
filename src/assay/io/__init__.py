"""Reading and writing tables, one format a module."""

from assay.io.loaded import Data, Expected, Loaded, Reading, ReadKeywords, ReadOptions
from assay.io.reading import batches, read
from assay.io.writing import check_writable, write, write_batches

__all__ = [
    "Data",
    "Expected",
    "Loaded",
    "ReadKeywords",
    "ReadOptions",
    "Reading",
    "batches",
    "check_writable",
    "read",
    "write",
    "write_batches",
]
