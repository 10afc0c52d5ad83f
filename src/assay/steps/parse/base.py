"""What the parse steps share."""

from collections.abc import Collection, Iterable

import polars as pl

from assay.core.errors import AssayError
from assay.core.names import HIDDEN, plain
from assay.core.notation.missing import without_markers
from assay.core.notation.texts import as_text
from assay.core.schema import Column
from assay.core.step import Step
from assay.core.table import ROWS, Table
from assay.core.wording import listing

NEARLY_ALL = 0.95
MOST_TALLIED = 200_000
_FORM = f"{HIDDEN}form"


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


def texts_of(table: Table, columns: Iterable[str], dates: bool = False) -> dict[str, pl.DataFrame]:
    """The tally of each column as text, without missing markers."""
    names = list(columns)
    return {name: without_markers(t)[0] for name, t in text_tallies(table, names, names if dates else ()).items()}


def text_tallies(table: Table, columns: list[str], dates: Collection[str]) -> dict[str, pl.DataFrame]:
    """The tally of each column as text. Among very many values, the greatest of each form stands for all of that form.

    So every row is counted, and memory does not grow with the rows.
    """

    def by_form(name: str) -> pl.DataFrame:
        if table.schema[name].dtype != pl.String:
            return table.counts([name])[name]
        form = (_date_form if name in dates else _number_form)(pl.col(name))
        groups = table.derive({_FORM: form}).groups([_FORM], {"value": ("max", name)})
        return groups.select("value", count=ROWS).drop_nulls().sort("count", "value", descending=[True, False])

    found = {
        n: t if t.height <= MOST_TALLIED else by_form(n) for n, t in table.counts(columns, MOST_TALLIED + 1).items()
    }
    return {name: tally.with_columns(as_text(tally["value"])) for name, tally in found.items()}


def _date_form(text: pl.Expr) -> pl.Expr:
    """All but the minutes and seconds, though with their number of digits."""
    return text.str.replace(r"(?::[0-5][0-9])+(?:\.[0-9]+)?", ":") + text.str.len_bytes().cast(pl.String)


def _number_form(text: pl.Expr) -> pl.Expr:
    """Its marks, unit and lengths, its leading zeros, and whether it ends in zeros. Any other text is its own form."""
    ending = text.str.contains(r"[.,]0+[^0-9]*$").cast(pl.String)
    form = text.str.replace_all(r"\B[0-9]|[1-9]", "1") + ending
    return pl.when(text.str.contains(r"^[^0-9]*[0-9][0-9.,'’\s]*[^0-9]*$")).then(form).otherwise(text)


def stored_as_text(table: Table, columns: Iterable[str]) -> list[str]:
    return [name for name in columns if table.schema[name].dtype == pl.String]


def is_text(column: Column) -> bool:
    return column.dtype == pl.String
