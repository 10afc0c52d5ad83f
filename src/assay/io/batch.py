"""What every format gives: rows of named columns, not yet typed, with an account of all that was left out."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from assay.core.errors import AssayError
from assay.core.names import guarded, unique_name
from assay.core.wording import count, listing
from assay.io.cell_text import as_text
from assay.io.loaded import MALFORMED

NO_MALFORMED = pl.DataFrame(schema=MALFORMED)
MOST_MALFORMED = 0.01
WHOLE = 1 << 40
"""The batch size that tells a reader that all rows are wanted at once."""


@dataclass
class Batch:
    """Consecutive rows of a source. Names are guarded. `layout` and `notes` hold only what is new in this batch."""

    frame: pl.DataFrame
    text: Sequence[str] = ()
    """The columns that came without a type, and are still strings."""
    rows: pl.Series | int = 0
    """The 1-based source row of each row, or, if none was left out, how many source rows came before."""
    lines: pl.Series | int = 0
    """The source line of each row, or the number to add to its source row."""
    malformed: pl.DataFrame = field(default_factory=lambda: NO_MALFORMED)
    skipped: list[tuple[int, str]] = field(default_factory=list)
    empty_rows: int = 0
    layout: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    declared: dict[str, dict[str, Any]] = field(default_factory=dict)
    """What the source itself says of a column, as fields of `Column`."""
    unnamed: Sequence[str] = ()
    """Columns that had no name. The ones that turn out to have no value either are dropped."""
    headless: bool = False
    """Whether the source names no column at all."""
    format: str = ""
    delimiter: str | None = None
    as_text: Callable[[list[int]], pl.DataFrame] | None = None
    """If numbers were parsed early, this gives the columns at some positions as they were written."""

    @property
    def rows_read(self) -> int:
        return self.frame.height + self.malformed.height + self.empty_rows

    @property
    def row_numbers(self) -> pl.Series:
        if isinstance(self.rows, int):
            return pl.int_range(self.rows + 1, self.rows + self.frame.height + 1, eager=True)
        return self.rows

    @property
    def line_numbers(self) -> pl.Series:
        return self.row_numbers + self.lines if isinstance(self.lines, int) else self.lines


def joined(batches: Sequence[Batch]) -> Batch:
    """All batches of a source as one. A column that has different types in different batches becomes text."""
    first = batches[0]
    if len(batches) == 1:
        return first
    filled = [batch for batch in batches if batch.rows_read] or [first]
    batches = _with_decimals(batches)
    frames, mixed = _alike([batch.frame for batch in batches])
    gapless = all(isinstance(b.rows, int) and b.rows_read == b.frame.height for b in filled)
    offset = filled[0].lines
    in_step = all(isinstance(b.lines, int) and isinstance(offset, int) and b.lines == offset for b in filled)
    return Batch(
        pl.concat(frames, how="diagonal_relaxed", rechunk=False),
        text=_distinct([*(batch.text for batch in batches), mixed]),
        rows=filled[0].rows if gapless else pl.concat([batch.row_numbers for batch in batches]),
        lines=offset if in_step else pl.concat([batch.line_numbers for batch in batches]),
        malformed=pl.concat([batch.malformed for batch in batches]),
        skipped=[line for batch in batches for line in batch.skipped],
        empty_rows=sum(batch.empty_rows for batch in batches),
        layout=_distinct(batch.layout for batch in batches),
        notes=_distinct(batch.notes for batch in batches),
        declared=_agreed(batches),
        unnamed=_distinct(batch.unnamed for batch in batches),
        headless=first.headless,
        format=first.format,
        delimiter=first.delimiter,
    )


def _with_decimals(batches: Sequence[Batch]) -> Sequence[Batch]:
    """If one batch's decimals have too many digits for a float, those of the others become decimals again too."""
    exact = {(name, dtype) for batch in batches for name, dtype in batch.frame.schema.items() if dtype == pl.Decimal}

    def restored(batch: Batch) -> Batch:
        types = {name: dtype for name, dtype in exact if batch.declared.get(name) == {"decimal": dtype}}
        frame = batch.frame.with_columns(batch.frame[name].cast(pl.String).cast(dtype) for name, dtype in types.items())
        return replace(batch, frame=frame, declared={n: said for n, said in batch.declared.items() if n not in types})

    return list(map(restored, batches)) if exact else batches


def _distinct(lists: Iterable[Iterable[str]]) -> list[str]:
    return list(dict.fromkeys(item for items in lists for item in items))


def _agreed(batches: Sequence[Batch]) -> dict[str, dict[str, Any]]:
    first = batches[0].declared
    return {name: said for name, said in first.items() if all(b.declared.get(name, said) == said for b in batches)}


def _alike(frames: list[pl.DataFrame]) -> tuple[list[pl.DataFrame], list[str]]:
    if all(frame.schema == frames[0].schema for frame in frames[1:]):
        return frames, []
    types: dict[str, set[pl.DataType]] = {}
    for frame in frames:
        for name, dtype in frame.schema.items():
            types.setdefault(name, set()).update([dtype] if dtype != pl.Null else [])
    mixed = [name for name, found in types.items() if len(found) > 1]
    return [frame.with_columns(as_text(frame[name]) for name in mixed if name in frame) for frame in frames], mixed


def column_names(written: Sequence[str]) -> tuple[list[str], list[str]]:
    """Distinct, guarded names for columns as they were written, and a note if any had to change.

    >>> column_names(["a", "", "a", "a_2"])[0]
    ['a', 'column_2', 'a_3', 'a_2']
    """
    taken, names, repeated = {guarded(name) for name in written}, dict[str, None](), list[str]()
    for position, name in enumerate(written, 1):
        chosen = guarded(name)
        if not name or chosen in names:
            wanted = name or f"column_{position}"
            chosen = unique_name(wanted if len(repeated) < 1000 else f"{wanted}_{position}", taken)
            taken.add(chosen)
            repeated += [chosen] if name else []
        names[chosen] = None
    return list(names), [f"Repeated column names were numbered: {listing(repeated)}."] if repeated else []


def check_malformed(first: tuple[int, str], malformed: int, rows: int) -> None:
    """Refuse a table that has too many malformed rows to be trusted."""
    if malformed > max(1, MOST_MALFORMED * rows):
        raise AssayError(
            f"line {first[0]}: {first[1]}. In all, {malformed:,} of {count(rows, 'row')} are malformed, too many to "
            "set aside. Mend them or, if the layout was misjudged, give --delimiter or --header-row."
        )
