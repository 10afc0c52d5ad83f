"""What goes into reading a table, and what comes out."""

from dataclasses import dataclass, field
from typing import Any, Literal, TypedDict

import polars as pl

from assay.core.log import Log
from assay.core.names import ROW
from assay.core.notation.conventions import Conventions
from assay.core.remote import Remote
from assay.core.schema import Schema

Data = Any
"""A path, "-" for standard input, a glob, a folder, a database URL, a Polars or pandas frame, or an Arrow stream.

A `Loaded` stands for itself, so that a table is read once for many jobs.
"""
DateOrder = Literal["dmy", "mdy", "ymd"]
PREPARED = "prepared"
"""The format of a table that a recipe has made. Its values are taken as they stand, and not parsed again."""
MALFORMED = pl.Schema({"line": pl.Int64(), "row": pl.Int64(), "reason": pl.String(), "text": pl.String()})


class ReadKeywords(TypedDict, total=False):
    """`ReadOptions` as the keywords of every public function that reads."""

    delimiter: str | None
    encoding: str | None
    header_row: int | None
    no_header: bool
    decimal: str | None
    date_order: DateOrder | None
    sheet: str | int | None
    table: str | None
    query: str | None


@dataclass(frozen=True)
class ReadOptions:
    """The user's overrides of what reading would find."""

    delimiter: str | None = None
    encoding: str | None = None
    header_row: int | None = None
    no_header: bool = False
    decimal: str | None = None
    date_order: DateOrder | None = None
    sheet: str | int | None = None
    table: str | None = None
    query: str | None = None


@dataclass(frozen=True)
class Reading:
    """How a source was read. It is shown to the user and stored with a fitted recipe."""

    source: str
    format: str
    options: ReadOptions = field(default_factory=ReadOptions)
    """What the user gave."""
    rows_read: int = 0
    """Rows kept + rows set aside + empty rows."""
    empty_rows: int = 0
    layout: list[str] = field(default_factory=list)
    """Short phrases on what was found, such as "separated by semicolons"."""
    notes: list[str] = field(default_factory=list)
    """Sentences on each guess, and on what was skipped, renamed or dropped."""
    delimiter: str | None = None
    conventions: Conventions = field(default_factory=Conventions)
    """How the source writes its values."""


@dataclass(frozen=True)
class Expected:
    """The input of a fitted recipe, which a new file is read to match."""

    schema: Schema
    reading: Reading


@dataclass(frozen=True)
class Loaded:
    """A typed table in memory. Names are guarded, NaN is null, and labels are strings, not Enums."""

    frame: pl.DataFrame
    schema: Schema
    reading: Reading
    rows: pl.Series | None = None
    """The 1-based source row of each row, counting empty and malformed ones; None if they are simply 1, 2, 3, ..."""
    lines: pl.Series | int = 0
    """The source line of each row, or the number to add to its source row."""
    malformed: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=MALFORMED))
    skipped: list[tuple[int, str]] = field(default_factory=list)
    """Lines that are not part of the table, such as titles and totals, with their line numbers."""
    log: Log = field(default_factory=Log)
    """Cells that had to be blanked to match `Expected`."""

    @property
    def malformed_count(self) -> int:
        return self.malformed.height

    @property
    def all_malformed(self) -> pl.DataFrame | Remote:
        """On a cluster, `malformed` holds only the first few."""
        return self.malformed

    @property
    def numbered(self) -> pl.DataFrame:
        """The frame with `ROW`."""
        rows = pl.int_range(1, self.frame.height + 1, eager=True) if self.rows is None else self.rows
        return self.frame.with_columns(rows.cast(pl.Int64).alias(ROW))

    def lines_of(self, rows: pl.Series) -> pl.Series:
        """The source lines of some source rows."""
        if isinstance(self.lines, int):
            return rows + self.lines
        return self.lines.gather(self.numbered[ROW].search_sorted(rows)).cast(pl.Int64)
