"""What the steps that mend values by inference share."""

from collections.abc import Iterable
from typing import Annotated, Any

import polars as pl
from pydantic import BeforeValidator, Field

from assay.core.cells import try_cell
from assay.core.errors import AssayError
from assay.core.names import plain
from assay.core.schema import Schema
from assay.core.step import Step


def as_texts(values: Any) -> Any:
    """Values that YAML may have read as numbers, as a list of text."""
    return [try_cell(value, pl.String()) for value in (values if isinstance(values, list | tuple) else [values])]


Keep = Annotated[
    list[str],
    BeforeValidator(as_texts),
    Field(description="Values that are right as they are. Add one here to veto its repair."),
]


class Inferred(Step):
    """A repair that the data argues for. It neither changes the target nor takes it as evidence."""

    family = "repair"

    def evidence(self) -> Iterable[str]:
        """The columns that the repair goes by."""
        for named in self.named_columns().values():
            yield from [named] if isinstance(named, str) else named

    def select(self, schema: Schema) -> list[str]:
        chosen, evidence = super().select(schema), set(self.evidence())
        if schema.target and schema.target.name in {*chosen, *evidence}:
            raise AssayError(
                f'"{plain(schema.target.name)}" is the target, and no repair changes the target or takes it as '
                "evidence. Leave it out, or change its values with recode or set_cell."
            )
        return [name for name in chosen if name not in evidence]


def quoted(values: pl.Expr) -> pl.Expr:
    """Values as they appear in a reason."""
    return pl.format('"{}"', values.cast(pl.String))


def described(keys: Iterable[tuple[str, str]]) -> pl.Expr:
    """A row's key for a reason, such as `zip "100"`, from each key's name and the column that holds it."""
    return pl.concat_str([pl.lit(f"{plain(name)} ") + quoted(pl.col(held)) for name, held in keys], separator=" and ")


def scattered(values: pl.Series, places: pl.Series, height: int) -> pl.Series:
    """A column with these values at these places, and gaps elsewhere."""
    index = pl.repeat(None, height, dtype=pl.UInt32, eager=True)
    return values.gather(index.scatter(places, pl.int_range(len(places), dtype=pl.UInt32, eager=True)))
