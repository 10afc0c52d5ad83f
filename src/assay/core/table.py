"""A table wherever it lives. Steps learn only from its summaries, so one step runs on every engine."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Literal, Protocol

import polars as pl

from assay.core.kinds import NEARLY_UNIQUE, as_target, infer_schema
from assay.core.log import Log
from assay.core.names import ROW
from assay.core.notation.conventions import Conventions
from assay.core.schema import Column, Schema, default_kind

if TYPE_CHECKING:
    from assay.core.stored import Array

Scope = Literal["row", "ordered", "table"]
"""What a step must see to get a row right: the row alone, its neighbours in order, or every row."""
Aggregate = Literal["count", "sum", "mean", "median", "min", "max", "std", "distinct"]
"""All of them skip missing values."""
ROWS = "__assay_rows"
"""The size of each group, in the result of `Table.groups`."""


@dataclass(frozen=True)
class Moments:
    """Of the finite values of a column. With none, all are 0. `std` divides by n - 1 and is 0 if there is no spread."""

    count: int
    mean: float
    std: float
    min: float
    max: float


@dataclass(frozen=True)
class Covariance:
    """Of the rows in which every column has a finite value; it divides by n - 1."""

    count: int
    means: Array
    matrix: Array


def has_spread(low: float, high: float) -> bool:
    """Whether two values differ by more than rounding error, relative to their size."""
    return high - low > 1e-15 * max(abs(low), abs(high))


class Stage(Protocol):
    """A fitted step, ready to run on batches."""

    @property
    def name(self) -> str: ...

    @property
    def scope(self) -> Scope: ...

    @property
    def schema(self) -> Schema:
        """The schema of its output."""

    @property
    def grouped_by(self) -> list[str]: ...

    @property
    def ordered_by(self) -> list[pl.Expr]: ...

    @property
    def grouped_measures(self) -> dict[str, str]: ...

    @property
    def context(self) -> pl.Expr | None:
        """This and the three before it are the answers of the `Step` methods of the same names."""

    def reads(self) -> list[str] | None:
        """Columns that are enough to call it with, the others staying as they are; None if it needs them all."""

    def __call__(self, frame: pl.DataFrame, audit: bool) -> tuple[pl.DataFrame, Log]: ...


class Table(ABC):
    """Rows with a schema. A table never changes: `derive`, `where` and `then` give a new one."""

    schema: Schema
    seed: int
    conventions: Conventions
    """What the user or the file as a whole says about decimal marks and date order."""
    log: Log
    notes: list[str]
    """What the user should know about the fit in hand. Tables made from this one share the list."""
    on_spark: ClassVar[bool] = False

    def note(self, text: str) -> None:
        """Record something about the step being fitted, such as a column that it leaves alone."""
        if text not in self.notes:
            self.notes.append(text)

    @property
    @abstractmethod
    def height(self) -> int: ...

    @abstractmethod
    def missing(self, columns: Sequence[str]) -> dict[str, int]:
        """The number of gaps in each column."""

    @abstractmethod
    def distinct(self, columns: Sequence[str]) -> dict[str, int]:
        """The number of different values in each column, not counting gaps."""

    @abstractmethod
    def matching(self, conditions: Mapping[str, pl.Expr]) -> dict[str, int]:
        """The number of rows that meet each condition on their own values."""

    @abstractmethod
    def moments(self, columns: Sequence[str]) -> dict[str, Moments]: ...

    @abstractmethod
    def quantiles(self, columns: Sequence[str], shares: Sequence[float]) -> dict[str, list[float]]:
        """Linearly interpolated quantiles of the finite values; an empty list for a column with none."""

    @abstractmethod
    def counts(self, columns: Sequence[str], most: int | None = None) -> dict[str, pl.DataFrame]:
        """For each column, `value` and `count` without gaps: most frequent first, ties smallest first."""

    @abstractmethod
    def groups(self, by: Sequence[str], measures: Mapping[str, tuple[Aggregate, str]] | None = None) -> pl.DataFrame:
        """One row a group, sorted by key, a gap being a key too: the `by` columns, `ROWS`, and each named measure."""

    @abstractmethod
    def covariance(self, columns: Sequence[str]) -> Covariance: ...

    @abstractmethod
    def correlation_sums(self, moments: Mapping[str, Moments]) -> Array:
        """For each pair of standardised columns x and y, over the rows that have both: the sums of 1, x, x² and xy."""

    def correlation(self, columns: Sequence[str]) -> Array:
        """Pearson's r of each pair, over the rows that have both; NaN where one has no spread."""
        import numpy as np

        pairs, sums, squares, products = self.correlation_sums(self.moments(columns))
        with np.errstate(all="ignore"):
            spread = squares - sums**2 / pairs
            spread[spread < 1e-12 * pairs] = np.nan
            return np.asarray(np.clip((products - sums * sums.T / pairs) / np.sqrt(spread * spread.T), -1, 1))

    @abstractmethod
    def sample(self, most: int, columns: Sequence[str] | None = None) -> pl.DataFrame:
        """All rows with `ROW`, in order; or, with a note, a seeded sample of nearly `most` if there are more."""

    @abstractmethod
    def derive(self, values: Mapping[str, pl.Expr]) -> Table:
        """With more columns, or other values, each computed from its own row."""

    @abstractmethod
    def where(self, condition: pl.Expr) -> Table:
        """Only the rows that meet a condition on their own values."""

    @abstractmethod
    def ranked(self, by: Sequence[str]) -> Table:
        """With the hidden column `RANK`: each row's place, from 0, among the rows of its group in row order."""

    @abstractmethod
    def described(self, schema: Schema) -> Table:
        """The same rows under another description."""

    @abstractmethod
    def then(self, stage: Stage) -> Table:
        """After a fitted step. An engine that cannot run the stage's scope refuses it by name."""

    @abstractmethod
    def batches(self) -> Iterator[pl.DataFrame]:
        """The schema's columns and `ROW`, in row order, in at least one frame."""

    def collect(self) -> tuple[pl.DataFrame, Log]:
        """All rows with `ROW`, in memory, and what every stage so far did."""
        return pl.concat(self.batches()), self.log

    def targeting(self, name: str) -> Table:
        """With this column as the target, and its kind settled as classes or numbers."""
        column = self.schema[self.schema.find(name)]
        distinct, whole = 0, False
        if column.is_number:
            top = self.counts([column.name], 100)[column.name]["value"].cast(pl.Float64)
            distinct, whole = len(top), bool((top == top.round()).all())
        target = as_target(column, distinct, self.height - self.missing([column.name])[column.name], whole)
        return self.described(self.schema.updated([target]))

    def with_kinds(self, columns: Sequence[str]) -> Table:
        """With these columns' kinds guessed as `infer_schema` does: on a sample, then checked against all rows."""
        sample = self.sample(20_000, columns)
        guessed, gaps = infer_schema(sample.drop(ROW)), self.missing(columns)
        spans = self.moments([column.name for column in guessed if column.dtype.is_integer()])
        few = [c.name for c in guessed if c.dtype == pl.String and sample[c.name].drop_nulls().n_unique() <= 2]
        distinct = self.distinct([*few, *(column.name for column in guessed if column.kind == "id")])

        def checked(column: Column) -> Column:
            name = column.name
            if column.kind == "id" and distinct[name] >= NEARLY_UNIQUE * (self.height - gaps[name]):
                return column
            two = (spans[name].min, spans[name].max) == (0, 1) if name in spans else distinct.get(name) == 2
            doubted = column.kind in ("id", "binary")
            return column.but(
                kind="binary" if two else default_kind(column.dtype) if doubted else column.kind, role="feature"
            )

        return self.described(self.schema.updated(map(checked, guessed)))
