"""Steps that remove, keep and rename the columns that the user names."""

from collections import Counter
from typing import Any, ClassVar

import polars as pl
from pydantic import Field

from assay.core.effects import Batch, Output, Transform
from assay.core.errors import AssayError
from assay.core.names import HIDDEN, plain
from assay.core.schema import Column, Schema
from assay.core.selectors import Name, Names, Selector
from assay.core.step import Step
from assay.core.table import Table


def meaning(column: Column) -> dict[str, Any]:
    """All that the schema says of a column but its name and type, for the `about` of a copy."""
    return {key: value for key, value in vars(column).items() if key not in ("name", "dtype")}


class Remove(Step):
    """Removes columns. A file that is replayed need not have them."""

    columns: Names | Selector = Field(description="The columns to remove, as names or a selector.")

    family = "select"
    example: ClassVar[dict[str, Any]] = {"columns": ["note", "photo"]}
    takes_empty = columnwise = True

    def apply(self, state: None, batch: Batch) -> Transform:
        return Transform("removed", drop=batch.columns)


class Keep(Step):
    """Keeps these columns and the target, in the table's order. A selector also keeps the ids."""

    columns: Names | Selector = Field(description="The columns to keep, as names or a selector.")

    family = "select"
    example: ClassVar[dict[str, Any]] = {"columns": ["age", "income", "city"]}
    takes_empty = columnwise = True

    def select(self, schema: Schema) -> list[str]:
        """The columns that go."""
        kept = set(super().select(schema))
        roles = ("target", "id", "weight") if isinstance(self.columns, Selector) else ("target",)
        return [column.name for column in schema if column.name not in kept and column.role not in roles]

    def apply(self, state: None, batch: Batch) -> Transform:
        extras = [column.name for column in batch.schema if column.role == "extra"]
        return Transform("not kept", drop=[*batch.columns, *extras])


class Rename(Step):
    """Gives columns new names. They keep their place, kind and role."""

    mapping: dict[Name, Name] = Field(min_length=1, description="From each old name to its new name.")

    family = "select"
    takes_columns = False
    example: ClassVar[dict[str, Any]] = {"mapping": {"zip": "postcode"}}
    takes_empty = True

    def select(self, schema: Schema) -> list[str]:
        old = [schema.find(name) for name in self.mapping]
        if len(set(old)) < len(old):
            raise AssayError("`mapping` names one column twice. Give each column one new name.")
        names = Counter([*(name for name in schema.names if name not in old), *self.mapping.values()])
        for name in self.mapping.values():
            if names[name] > 1 or not name or name.startswith(HIDDEN):
                cause = "is taken" if names[name] > 1 else "is not allowed"
                raise AssayError(f'the name "{plain(name)}" {cause}. Choose another.')
        return old

    def fit(self, table: Table, columns: list[str]) -> dict[str, str]:
        return dict(zip(columns, self.mapping.values(), strict=True))

    def apply(self, state: dict[str, str], batch: Batch) -> Transform:
        # The target comes last, as replay may not have it.
        columns = sorted(batch.columns, key=lambda name: batch.schema[name].role == "target")
        outputs = [Output(state[old], pl.col(old), meaning(batch.schema[old].but(origin=old))) for old in columns]
        return Transform("renamed", add=outputs, drop=batch.columns)
