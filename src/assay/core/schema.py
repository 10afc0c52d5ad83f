"""What each column means, beyond how it is stored."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

import polars as pl

from assay.core.errors import AssayError, did_you_mean
from assay.core.names import guarded, loose, plain
from assay.core.stored import DType, Value

Kind = Literal["numeric", "binary", "nominal", "ordinal", "date", "text", "id", "other"]
"""`date` covers times of day too. `other` is for lists, records, bytes and durations, which only pass through."""
Role = Literal["feature", "target", "id", "weight", "extra"]
"""`extra` marks a column of a replayed file that the training file did not have."""

LABEL_KINDS = ("binary", "nominal", "ordinal")


@dataclass(frozen=True)
class Column:
    """One column. Its `dtype` is `pl.Null` if it had no value to be typed from."""

    name: str
    dtype: DType
    kind: Kind
    role: Role = "feature"
    levels: tuple[Value, ...] | None = None
    """Declared levels, in order. A later repair may add values that are not among them."""
    unit: str | None = None
    scale: Literal["interval", "ratio"] | None = None
    precision: Literal["year", "month"] | None = None
    """Of dates that were written without a day."""
    origin: str | None = None
    """The column that this one was made from."""
    decimal: DType | None = None
    """The decimal type that it had in its source. It is held in a type that steps expect, with the same digits."""

    @property
    def is_number(self) -> bool:
        """Whether it is stored as a number, whatever it means."""
        return self.dtype.is_numeric()

    @property
    def is_label(self) -> bool:
        """Whether its values are classes."""
        return self.kind in LABEL_KINDS

    def but(self, **changes: Any) -> Column:
        """A copy with some fields changed."""
        return replace(self, **changes)


def default_kind(dtype: pl.DataType) -> Kind:
    """The kind that a type suggests when no value is looked at."""
    if dtype == pl.Boolean:
        return "binary"
    if dtype.is_numeric():
        return "numeric"
    if dtype in (pl.Date, pl.Datetime, pl.Time):
        return "date"
    return "nominal" if dtype in (pl.String, pl.Null) else "other"


class Schema:
    """The columns of a table, in order. Iterating gives columns; indexing takes a name."""

    def __init__(self, columns: Iterable[Column], source: str = "the table") -> None:
        self._columns = {column.name: column for column in columns}
        self.source = source
        """What messages call the table."""

    def __iter__(self) -> Iterator[Column]:
        return iter(self._columns.values())

    def __len__(self) -> int:
        return len(self._columns)

    def __contains__(self, name: object) -> bool:
        return name in self._columns

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Schema) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"Schema({', '.join(f'{plain(c.name)}: {c.kind}' for c in self)})"

    def __getitem__(self, name: str) -> Column:
        if name not in self._columns:
            hint = did_you_mean(plain(name), map(plain, self._columns))
            if "," in name and all(part.strip() in self._columns for part in name.split(",")):
                hint = f" Name each by itself: repeat the option, or in a recipe write [{plain(name)}]."
            raise AssayError(f'column "{plain(name)}" is not in {self.source}.{hint}')
        return self._columns[name]

    def find(self, typed: str) -> str:
        """The name of the column that a user means: the exact one, or the only one that differs in case or spacing."""
        name = guarded(typed)
        if name not in self._columns:
            alike = [other for other in self._columns if loose(other) == loose(name)]
            name = alike[0] if len(alike) == 1 else name
        return self[name].name

    @property
    def names(self) -> list[str]:
        return list(self._columns)

    @property
    def features(self) -> list[Column]:
        return [column for column in self if column.role == "feature"]

    @property
    def target(self) -> Column | None:
        """The target, if there is one. Its `is_label` tells classification from regression."""
        return next((column for column in self if column.role == "target"), None)

    def required_target(self, *, classes: bool = False) -> Column:
        """The target, for work that cannot do without one."""
        target = self.target
        if target is None:
            raise AssayError("this needs a target. Name one with --target, or with `target:` in the recipe.")
        if classes and not target.is_label:
            raise AssayError(
                f'the target "{plain(target.name)}" is {target.kind}, and this needs classes. '
                "Discretize it first, or declare it nominal with set_kind."
            )
        return target

    def updated(self, columns: Iterable[Column]) -> Schema:
        """A copy with these columns replacing their namesakes, or added at the end."""
        return Schema([*self, *columns], self.source)

    def only(self, names: Iterable[str]) -> Schema:
        """A copy with just these columns, in this order."""
        return Schema([self[name] for name in names], self.source)
