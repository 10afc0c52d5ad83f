"""Which rows and columns rules are learned from, and what each row counts for."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TypeVar

import numpy as np
import polars as pl

from assay.algorithms.ripper import THREADED_ROWS
from assay.algorithms.rule_kernels import Array
from assay.algorithms.threads import in_parallel
from assay.core.errors import AssayError
from assay.core.names import plain
from assay.core.schema import Column, Schema
from assay.core.wording import count
from assay.mining.rules.coding import WHY_UNUSED, Coded, Feature, features_of, ranked
from assay.mining.rules.options import classes_target

Item = TypeVar("Item")
Answer = TypeVar("Answer")
_ID_ROWS, _ID_SHARE = 30, 0.9
_CELLS_A_ROW = 10


class Training:
    """The rows that have a class and a weight above 0, as arrays."""

    def __init__(self, frame: pl.DataFrame, schema: Schema, known: Mapping[str, Feature] | None = None) -> None:
        self.target = classes_target(schema)
        if frame[self.target.name].has_nulls():
            frame = frame.drop_nulls(self.target.name)
        weight = next((column for column in schema if column.role == "weight"), None)
        weights = np.ones(frame.height) if weight is None else _weights(frame[weight.name])
        if not weights.all():
            frame, weights = frame.filter(weights > 0), weights[weights > 0]
        if frame.is_empty():
            needs = f'a value in "{plain(self.target.name)}"' + " and a weight above 0" * (weight is not None)
            raise AssayError(f"no row of {schema.source} has {needs}, so there is nothing to learn from.")
        self.height, self.weights = frame.height, weights
        self.classes, self.labels = ranked(frame[self.target.name])
        """The sorted classes, and each row's place among them."""
        self.unused: dict[str, str] = {}
        self.coded = Coded(list(self._features(frame, schema, known)), frame.height)
        self.unused = {name: self.unused[name] for name in schema.names if name in self.unused}
        self.counts = weights if weight is not None and self._is_frequency_table() else np.ones(frame.height)
        """How many observations each row stands for."""

    def each(self, function: Callable[[Item], Answer], items: Iterable[Item]) -> Iterator[Answer]:
        """`map`, on all cores if the table is large enough to gain by it."""
        return in_parallel(function, items) if self.height >= THREADED_ROWS else map(function, items)

    def _features(self, frame: pl.DataFrame, schema: Schema, known: Mapping[str, Feature] | None) -> Iterator[Feature]:
        columns, height = list[Column](), frame.height
        gaps = {cells.name: cells.null_count() for cells in frame}
        for column in schema:
            if column.role == "id" or (column.role == "feature" and column.kind in WHY_UNUSED):
                self.unused[column.name] = WHY_UNUSED.get(column.kind, "an id")
            elif column.role == "feature" and gaps[column.name] == height:
                self.unused[column.name] = "empty"
            elif column.role == "feature":
                columns.append(column)
        for feature in [known[c.name] for c in columns] if known else features_of(frame, columns, self.each):
            present = height - gaps[feature.name]
            if not feature.ordered and present >= _ID_ROWS and len(feature.values) > _ID_SHARE * present:
                self.unused[feature.name] = "different in nearly every row"
            else:
                yield feature

    def _is_frequency_table(self) -> bool:
        """Whether whole weights go with rows that all differ and that fill much of the grid of possible ones."""
        cells = math.prod(len(feature.values) for feature in self.coded.features)
        measured = any(feature.ordered and len(feature.values) > self.height / 2 for feature in self.coded.features)
        if measured or cells > _CELLS_A_ROW * self.height or (self.weights % 1).any():
            return False
        return not pl.DataFrame([self.labels, *self.coded.ranks], orient="col").is_duplicated().any()


def _weights(cells: pl.Series) -> Array:
    about = f'the weight column "{plain(cells.name)}"'
    if not cells.dtype.is_numeric():
        raise AssayError(f"{about} does not hold numbers. Name another column, or parse it in a recipe.")
    weights = cells.cast(pl.Float64).to_numpy(writable=True)
    if bad := int((~np.isfinite(weights) | (weights < 0)).sum()):
        raise AssayError(f"{about} is missing, negative or infinite in {count(bad, 'row')}. Give each a weight from 0.")
    return weights
