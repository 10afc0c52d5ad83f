"""The largest inputs that are read. Each limit is far above real use, and is checked before the work it guards."""

from assay.core.errors import AssayError

MOST_COLUMNS = 100_000
MOST_ROW_BYTES = 64 << 20
"""Of one row of a text file, and so of one cell."""
MOST_JSON_DEPTH = 50
MOST_EXPANSION = 1_000
"""How many times larger than itself a compressed file may unpack, once it is past `FREE_UNPACKED_BYTES`."""
FREE_UNPACKED_BYTES = 256 << 20
MOST_WORKBOOK_BYTES = 4 << 30
MOST_CELLS = 500_000_000
"""Of a table that is spread out from a sparse form: a sheet, sparse ARFF rows, JSON records."""


def check_width(columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise AssayError(f"it has {columns:,} columns, and the limit is {MOST_COLUMNS:,}.")


def check_cells(rows: int, columns: int) -> None:
    check_width(columns)
    if rows * columns > MOST_CELLS:
        raise AssayError(f"its {rows:,} rows and {columns:,} columns span more than the limit of {MOST_CELLS:,} cells.")


def check_unpacked(packed: int, unpacked: int) -> None:
    if unpacked > max(FREE_UNPACKED_BYTES, MOST_EXPANSION * packed):
        raise AssayError(
            f"it unpacks to more than {MOST_EXPANSION:,} times its size, which is the limit. "
            "If you trust it, unpack it first."
        )
