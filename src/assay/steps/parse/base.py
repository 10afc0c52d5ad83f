"""What the parse steps share."""

from collections.abc import Iterable

import polars as pl

from assay.core.errors import AssayError
from assay.core.names import plain
from assay.core.notation.missing import without_markers
from assay.core.notation.texts import as_text
from assay.core.schema import Column
from assay.core.step import Step
from assay.core.table import Table
from assay.core.wording import listing

NEARLY_ALL = 0.95


class ParseStep(Step):
    """Reads each of its columns on its own."""

    family = "parse"
    columnwise = True

    def takes(self, name: str, parsed: int, values: int, table: Table) -> bool:
        """Whether to parse a column: if it was named, or if nearly all of its values parse."""
        if not isinstance(self.columns, list):
            return parsed >= NEARLY_ALL * values > 0
        if values and not parsed:
            first = table.counts([name], 3)[name]["value"]
            raise AssayError(
                f'no value of column "{plain(name)}" can be read by this step; it holds {listing(first)}. '
                "Check the column's name and the step's parameters."
            )
        return True


def texts_of(table: Table, columns: Iterable[str]) -> dict[str, pl.DataFrame]:
    """The tally of each column as text, without missing markers."""
    tallies = table.counts(list(columns))
    return {name: without_markers(t.with_columns(as_text(t["value"])))[0] for name, t in tallies.items()}


def stored_as_text(table: Table, columns: Iterable[str]) -> list[str]:
    return [name for name in columns if table.schema[name].dtype == pl.String]


def is_text(column: Column) -> bool:
    return column.dtype == pl.String
