"""Parses the plain numbers of a large file while it is split, which saves the time and memory of their text.

The first rows show which columns to try. A block is taken in this way only if that is shown to lose nothing, and a
column gets its text back if any other block holds more than numbers. So the table is the same as if all had been text.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from assay.core.notation.names import named_like_code
from assay.core.notation.texts import EXACT
from assay.io.batch import Batch
from assay.io.block_bytes import code_like_starts
from assay.io.loaded import Expected
from assay.io.shapes import Record
from assay.io.splitting import Splitter, Whole
from assay.io.values.casts import Cast
from assay.io.values.conversion import wanted_types
from assay.io.values.evidence import first_values, quick_casts

_MOST_COLUMNS = 1_000
"""In a wider table, a block has too few rows to repay the work on each of its columns."""
_MOST_BYTES_A_NUMBER = 25
"""Among more text than this, casting the few numbers is quicker than checking all the bytes."""


@dataclass
class EarlyNumbers:
    splitter: Splitter
    """One that parses the numbers."""
    codes: list[str]
    """The other columns, as far as some of their first values start like codes."""
    headers: list[bytes]
    """The header lines that would pass for rows, as `land,2019,2020` does. Only text shows that one is repeated."""
    credit: int = 2
    """Blocks that were parsed less those that could not be. Without credit, no more are tried."""

    @classmethod
    def after(
        cls, first: pl.DataFrame, splitter: Splitter, headers: Sequence[Record], expected: Expected | None
    ) -> "EarlyNumbers":
        if first.width > _MOST_COLUMNS:
            return cls(splitter, [], [], 0)
        casts = _number_casts(first, first.columns, expected)
        # Polars takes one missing marker for a column.
        numbers = {
            name: (cast.form.dtype, min(cast.markers, default=None))
            for name, cast in casts.items()
            if len(cast.markers) < 2
        }
        if first.estimated_size() >= _MOST_BYTES_A_NUMBER * len(numbers) * first.height:
            return cls(splitter, [], [], 0)
        codes = [found.name for found in first.drop(numbers).select(_code_like(pl.all())) if found.item()]
        splitter, lines = replace(splitter, numbers=numbers), [header.text.encode() for header in headers]
        return cls(splitter, codes, [line for line in lines if splitter.whole(line + b"\n")])

    def whole(self, block: bytes) -> Whole | None:
        """Like `Splitter.whole`, if all the numbers are plain."""
        if self.credit <= 0:
            return None
        whole = self.splitter.whole(block)
        plain = whole is not None and self._lost_nothing(block, whole.frame)
        self.credit += 1 if plain else -1
        return whole if plain else None

    def _lost_nothing(self, block: bytes, frame: pl.DataFrame) -> bool:
        exact = frame.select((pl.col(pl.Float64).abs() < EXACT).all())  # NaN is not below it either.
        if not all(found.item() for found in exact) or any(line in block for line in self.headers):
            return False
        starts = code_like_starts(block, self.splitter.dialect.delimiter)
        return not starts or starts == sum(found.item() for found in frame.select(_code_like(pl.col(self.codes))))


def _code_like(text: pl.Expr) -> pl.Expr:
    """How many values start with a plus sign, or with a zero and a digit."""
    return (text.is_between(pl.lit("00"), pl.lit("0:"), "left") | text.str.starts_with("+")).sum()


def _number_casts(text: pl.DataFrame, names: Sequence[str], expected: Expected | None) -> dict[str, Cast]:
    """The casts of the columns that become numbers, whatever the options say and the other columns hold."""
    first = {name: first_values(text[name]) for name in names if text[name].dtype == pl.String}
    return {
        name: cast
        for name, cast in quick_casts(text, first, wanted_types(expected)).items()
        if cast.form.dtype == pl.Int64
        or (cast.form.dtype.is_float() and cast.form.mark == "." and cast.form.proven and not named_like_code(name))
    }


def settled(batches: list[Batch], expected: Expected | None) -> tuple[list[Batch], dict[str, Cast]]:
    """The batches with each column as numbers in all of them or as text in all, and the casts that gave the numbers."""
    early = [batch.frame.schema for batch in batches if batch.as_text]
    if not early:
        return batches, {}
    texts = [batch.frame for batch in batches if not batch.as_text]
    types = {name: dtype for name, dtype in early[0].items() if dtype != pl.String}
    written = set.intersection(*(set(text.select(pl.col(pl.String)).columns) for text in texts))
    names = [name for name in types if name in written and all(schema.get(name) == types[name] for schema in early)]
    casts = _number_casts(pl.concat([text.select(names) for text in texts]), names, expected)
    casts = {name: cast for name, cast in casts.items() if cast.form.dtype == types[name]}
    done, start = [], 0
    for batch in batches:
        if batch.as_text:
            back = [name for name, dtype in batch.frame.schema.items() if dtype != pl.String and name not in casts]
            again = batch.as_text(list(map(batch.frame.get_column_index, back))) if back else ()
            changed = [values.alias(name) for name, values in zip(back, again, strict=True)]
        else:
            changed = [cast.values.slice(start, batch.frame.height) for cast in casts.values()]
            start += batch.frame.height
        done.append(replace(batch, frame=batch.frame.with_columns(changed), as_text=None))
    wholes = pl.concat([batch.frame.select(list(casts)) for batch in done], rechunk=False)
    return done, {name: replace(cast, values=wholes[name]) for name, cast in casts.items()}
