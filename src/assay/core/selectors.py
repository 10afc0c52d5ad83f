"""Which columns a step takes."""

from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Annotated, Any

import polars as pl
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer, WithJsonSchema

from assay.core.errors import AssayError
from assay.core.names import guarded, plain
from assay.core.schema import Column, Kind, Schema


def _as_name(value: Any) -> Any:
    # YAML reads the column name 2010 as a number.
    return guarded(str(value)) if isinstance(value, str | int | float) and not isinstance(value, bool) else value


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float) else value


Name = Annotated[
    str, BeforeValidator(_as_name), PlainSerializer(plain), WithJsonSchema({"type": "string", "format": "column"})
]
"""A parameter that names an existing column. The runner finds it in the table before `fit`, or says that it is not."""
Names = Annotated[list[Name], BeforeValidator(_as_list)]
"""A parameter that names existing columns; a single name stands for a list of one."""


class Selector(BaseModel):
    """Features picked by kind and by name. It never picks the target or an id."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    kind: Annotated[list[Kind], BeforeValidator(_as_list)] | None = Field(None, description="Only these kinds.")
    match: str | None = Field(None, description="Only names that fit this pattern, where * is any text.")
    exclude: Names = Field([], description="Not these columns.")

    def picks(self, column: Column) -> bool:
        return (
            (self.kind is None or column.kind in self.kind)
            and (self.match is None or fnmatchcase(plain(column.name), self.match))
            and column.name not in self.exclude
        )


@dataclass(frozen=True)
class Accepts:
    """The columns that a step can work on (`able`), and those of them that it takes unasked (`default`)."""

    what: str
    able: Callable[[Column], bool]
    default: Callable[[Column], bool] = lambda _: True
    hint: str = ""


_TO_NUMBERS = " Put parse_number or an encode step before it."
MEASURES = Accepts("numbers", lambda c: c.is_number, lambda c: c.kind == "numeric", _TO_NUMBERS)
"""Quantities. Indicators and numbers that stand for labels are taken only when named."""
NUMBERS = Accepts("numbers", lambda c: c.is_number or c.dtype == pl.Boolean, lambda c: c.is_number, _TO_NUMBERS)
"""Everything stored as a number, indicators included; Booleans when named."""
LABELS = Accepts("labels", lambda c: c.kind != "other", lambda c: c.is_label)
STRINGS = Accepts("text", lambda c: c.dtype == pl.String)
DATES = Accepts("dates", lambda c: c.kind == "date" and c.dtype.is_temporal(), hint=" Put parse_date before it.")
NUMBERS_AND_LABELS = Accepts(
    "numbers or labels", lambda c: c.is_number or c.is_label or c.dtype == pl.String, lambda c: c.kind != "text"
)
SCALARS = Accepts("single values", lambda c: c.kind != "other")
ANYTHING = Accepts("columns", lambda _: True)


def resolve(wanted: list[str] | Selector | None, accepts: Accepts, schema: Schema) -> list[str]:
    """The names that a step's `columns` stands for in this schema. A named column of no type is always accepted."""
    if isinstance(wanted, list):
        columns = [schema[name] for name in dict.fromkeys(map(schema.find, wanted))]
        for column in columns:
            if column.dtype != pl.Null and not accepts.able(column):
                stored = "text" if column.dtype == pl.String else str(column.dtype.base_type()).lower()
                raise AssayError(
                    f'column "{plain(column.name)}" is {column.kind} (stored as {stored}), '
                    f"and this step takes {accepts.what}.{accepts.hint}"
                )
        return [column.name for column in columns]
    selector = wanted or Selector.model_construct()
    selector = selector.model_copy(update={"exclude": [schema.find(name) for name in selector.exclude]})
    by_kind = selector.kind is not None
    return [
        c.name for c in schema.features if accepts.able(c) and (by_kind or accepts.default(c)) and selector.picks(c)
    ]
