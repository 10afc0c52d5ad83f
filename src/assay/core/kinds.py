"""The first guess at each column's kind. It is cautious: the advisor looks closer, and gives its reasons."""

import re

import polars as pl

from assay.core.schema import Column, Kind, Schema, default_kind

NEARLY_UNIQUE = 0.95
_LOOKED_AT = 2_000
_ID_NAME = re.compile(r"(?i:(.*[\W_])?(id|uuid|guid)|id[\W_].*|index|unnamed: 0|row[\W_]?(no|num|number))|.*[a-z]I[dD]")
_TARGET_NAME = re.compile(r"(?i)class|target|label|outcome|response|y")
_MOST_CLASSES = 10
_ROWS_PER_CLASS = 5


def named_like_id(name: str) -> bool:
    """Whether the name says that the column identifies something.

    >>> [named_like_id(name) for name in ("PassengerId", "customer_id", "ID", "paid", "Acid")]
    [True, True, True, False, False]
    """
    return _ID_NAME.fullmatch(name.strip()) is not None


def infer_schema(frame: pl.DataFrame, source: str = "the table") -> Schema:
    """A schema for a typed frame."""
    kinds = {column.name: infer_kind(column) for column in frame}
    return Schema(
        (Column(n, dtype, kinds[n], "id" if kinds[n] == "id" else "feature") for n, dtype in frame.schema.items()),
        source,
    )


def infer_kind(values: pl.Series) -> Kind:
    """The kind of one typed column."""
    dtype, present = values.dtype, len(values) - values.null_count()
    if not (dtype.is_integer() or dtype == pl.String) or present < 2:
        return default_kind(dtype)
    if named_like_id(values.name) and all(map(_nearly_unique, (values.gather_every(present // 20_000 + 1), values))):
        return "id"
    if dtype.is_integer():
        return "binary" if values[0] in (0, 1, None) and values.min() == 0 and values.max() == 1 else "numeric"
    some = values.gather_every(present // _LOOKED_AT) if present >= 2 * _LOOKED_AT else values
    some = some.drop_nulls() if some.has_nulls() else some
    distinct = some.n_unique()
    if distinct <= 2 and values.n_unique() - values.has_nulls() == 2:
        return "binary"
    wordy = distinct > 30 and distinct > len(some) / 2 and some.str.contains(" ", literal=True).sum() > len(some) / 2
    return "text" if wordy else "nominal"


def _nearly_unique(values: pl.Series) -> bool:
    return values.drop_nulls().n_unique() >= NEARLY_UNIQUE * values.count()


def likely_target(schema: Schema, *, classes: bool = False) -> str | None:
    """The column to predict, if one has to be guessed: one that is named like a target, or else the last that can be.

    >>> schema = infer_schema(pl.DataFrame({"kind": ["a", "b", "c"], "price": [1.5, 2, 4], "id": [1, 2, 3]}))
    >>> likely_target(schema), likely_target(schema, classes=True)
    ('price', 'kind')
    """
    fit = [c for c in schema.features if c.dtype != pl.Null and (c.is_label or c.kind == "numeric")]
    ranked = sorted(fit, key=lambda c: (bool(_TARGET_NAME.fullmatch(c.name)), classes and c.is_label))
    return ranked[-1].name if ranked else None


def as_target(column: Column, distinct: int, present: int, whole: bool) -> Column:
    """The column as a target. Numbers are classes if they take two values, or a few whole values many times each."""
    few = whole and distinct <= _MOST_CLASSES and present >= _ROWS_PER_CLASS * distinct
    if column.kind == "numeric" and distinct == 2 and present > 2:
        return column.but(role="target", kind="binary")
    if (column.kind == "numeric" and few) or column.kind in ("text", "id"):
        return column.but(role="target", kind=default_kind(column.dtype) if column.is_number and not few else "nominal")
    return column.but(role="target")
