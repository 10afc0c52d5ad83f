"""The engine for tables that fit in memory."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import polars as pl

from assay.core.chance import uniform
from assay.core.compact import aligned
from assay.core.kinds import infer_schema
from assay.core.log import Log
from assay.core.names import HIDDEN, RANK, ROW
from assay.core.notation.conventions import Conventions
from assay.core.schema import Column, Schema, default_kind
from assay.core.table import ROWS, Aggregate, Covariance, Moments, Stage, Table, has_spread

if TYPE_CHECKING:
    from assay.core.stored import Array

_IN_CACHE = 20_000
"""A matrix of so many rows stays in the processor's cache through several passes."""
_REMEMBERED = 10_000
_LARGE = 100_000
"""From this many rows, Polars' streaming engine repays the cost of starting it."""


@dataclass(eq=False)
class LocalTable(Table):
    """A Polars frame with `ROW`. A stage runs as soon as it is added."""

    frame: pl.DataFrame
    schema: Schema
    seed: int = 0
    audit: bool = True
    """Without it, changed cells and notices are not logged, which saves time where nobody will read them."""
    conventions: Conventions = field(default_factory=Conventions)
    batch_rows: int | None = None
    """Row-scope stages see at most this many rows at once."""
    log: Log = field(default_factory=Log)
    notes: list[str] = field(default_factory=list)
    _tallies: dict[str, pl.DataFrame] = field(default_factory=dict, init=False, repr=False)
    """The counts of columns with few values, which each part of the advisor asks for again."""
    _moments: dict[str, Moments] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        self.frame = aligned(self.frame)

    @classmethod
    def of(cls, frame: pl.DataFrame, schema: Schema | None = None, seed: int = 0, audit: bool = True) -> LocalTable:
        """A table of a typed frame, whose rows are numbered from 1 unless it has `ROW`."""
        if ROW not in frame.columns:
            frame = frame.with_columns(pl.int_range(1, frame.height + 1, dtype=pl.Int64, eager=True).alias(ROW))
        return cls(frame, infer_schema(frame.drop(ROW)) if schema is None else schema, seed, audit)

    @property
    def height(self) -> int:
        return self.frame.height

    def missing(self, columns: Sequence[str]) -> dict[str, int]:
        return {name: self.frame[name].null_count() for name in columns}

    def distinct(self, columns: Sequence[str]) -> dict[str, int]:
        gaps = self.missing(columns)
        typed = [name for name in columns if gaps[name] < self.height]
        found = self.frame[typed].select(pl.all().n_unique()).row(0, named=True) if typed else {}
        return {name: found[name] - (gaps[name] > 0) if name in found else 0 for name in columns}

    def matching(self, conditions: Mapping[str, pl.Expr]) -> dict[str, int]:
        sums = [condition.sum().alias(str(place)) for place, condition in enumerate(conditions.values())]
        return dict(zip(conditions, self.frame.select(sums).row(0), strict=True)) if sums else {}

    def moments(self, columns: Sequence[str]) -> dict[str, Moments]:
        self._moments |= {name: _moments(self._numbers(name)) for name in columns if name not in self._moments}
        return {name: self._moments[name] for name in columns}

    def quantiles(self, columns: Sequence[str], shares: Sequence[float]) -> dict[str, list[float]]:
        if not columns or not shares:
            return {name: [] for name in columns}
        values = pl.DataFrame([self._numbers(name) for name in columns])
        found = values.select(pl.all().quantile(list(shares), "linear")).row(0, named=True)
        return {name: [value for value in found[name] or [] if value is not None] for name in columns}

    def counts(self, columns: Sequence[str], most: int | None = None) -> dict[str, pl.DataFrame]:
        uncounted = [name for name in columns if name not in self._tallies]
        present = [self.frame[name].rename("value") for name in uncounted]
        if self.height < _LARGE:
            tallies = [values.drop_nulls().value_counts() for values in present]
        else:
            queries = [values.to_frame().lazy().group_by("value").len("count").drop_nulls() for values in present]
            tallies = pl.collect_all(queries, engine="streaming")
        found = dict(zip(uncounted, tallies, strict=True))
        self._tallies |= {name: top_counts(tally, None) for name, tally in found.items() if tally.height <= _REMEMBERED}
        return {n: self._tallies[n][:most] if n in self._tallies else top_counts(found[n], most) for n in columns}

    def groups(self, by: Sequence[str], measures: Mapping[str, tuple[Aggregate, str]] | None = None) -> pl.DataFrame:
        found = self.unsorted_groups(by, measures or {})
        return found.sort(by, nulls_last=True) if by else found

    def unsorted_groups(self, by: Sequence[str], measures: Mapping[str, tuple[Aggregate, str]]) -> pl.DataFrame:
        wanted = [pl.len().cast(pl.Int64).alias(ROWS)]
        wanted += [aggregated(function, column).alias(name) for name, (function, column) in measures.items()]
        if not by:
            return self.frame.select(wanted)
        # Polars' in-memory engine adds each group's values in row order, so sums are the same on every run.
        return self.frame.lazy().group_by(by).agg(wanted).collect(engine="in-memory")

    def covariance(self, columns: Sequence[str]) -> Covariance:
        import numpy as np

        values = self._matrix(columns)
        if (gaps := np.isnan(values)).any():
            values = values[~gaps.any(axis=1)]
        means = values.mean(axis=0) if len(values) else np.zeros(len(columns))
        values -= means
        return Covariance(len(values), means, values.T @ values / max(len(values) - 1, 1))

    def correlation_sums(self, moments: Mapping[str, Moments]) -> Array:
        import numpy as np

        if self.height > _IN_CACHE:
            parts = self.frame[list(moments)].iter_slices(_IN_CACHE)
            return np.asarray(sum(LocalTable(part, self.schema).correlation_sums(moments) for part in parts))
        values = self._matrix(list(moments))
        values -= [m.mean for m in moments.values()]
        values /= [m.std or math.inf for m in moments.values()]
        if all(m.count == len(values) for m in moments.values()):
            products = values.T @ values
            return np.stack(
                np.broadcast_arrays(len(values), values.sum(axis=0)[:, None], np.diag(products)[:, None], products)
            )
        known = ~np.isnan(values)
        values[~known] = 0
        # Columns with no gaps all count every row, so one of them stands for the rest.
        gapped = np.flatnonzero(~known.all(axis=0))
        weights = np.ones((len(values), len(gapped) + 1))
        weights[:, 1:] = known[:, gapped]
        places = np.zeros(len(moments), int)
        places[gapped] = range(1, len(gapped) + 1)
        sums = [(weights.T @ weights)[places], values.T @ weights, (values * values).T @ weights]
        return np.stack([*(each[:, places] for each in sums), values.T @ values])

    def sample(self, most: int, columns: Sequence[str] | None = None) -> pl.DataFrame:
        frame = self.frame if columns is None else self.frame[list(dict.fromkeys([*columns, ROW]))]
        if frame.height <= most:
            return frame
        chosen = frame.select(in_sample(most, frame.height, self.seed)).to_series().arg_true().head(most)
        self.note(sample_note(len(chosen), frame.height))
        return frame[chosen]

    def derive(self, values: Mapping[str, pl.Expr]) -> LocalTable:
        frame = self.frame.with_columns(value.alias(name) for name, value in values.items())
        dtypes = frame.schema
        new = [Column(n, dtypes[n], default_kind(dtypes[n])) for n in values if not n.startswith(HIDDEN)]
        return replace(self, frame=frame, schema=self.schema.updated(new))

    def where(self, condition: pl.Expr) -> LocalTable:
        chosen = self.frame.with_columns(condition.alias(HIDDEN))[HIDDEN]
        few = chosen.sum() < self.height / 50  # Picking a few rows beats filtering every chunk of every column.
        return replace(self, frame=self.frame[chosen.arg_true()] if few else self.frame.filter(chosen))

    def ranked(self, by: Sequence[str]) -> LocalTable:
        place = pl.int_range(pl.len(), dtype=pl.Int64)
        return replace(self, frame=self.frame.with_columns((place.over(by) if by else place).alias(RANK)))

    def described(self, schema: Schema) -> LocalTable:
        if len(schema) == len(self.schema):
            return replace(self, schema=schema)
        hidden = [name for name in self.frame.columns if name.startswith(HIDDEN)]
        return replace(self, frame=self.frame[[*schema.names, *hidden]], schema=schema)

    def then(self, stage: Stage) -> LocalTable:
        whole = self.batch_rows is None or stage.scope != "row" or self.height == 0
        batches = [self.frame] if whole else self.frame.iter_slices(self.batch_rows or 1)
        frames, logs = zip(*(stage(batch, self.audit) for batch in batches), strict=True)
        return replace(self, frame=pl.concat(frames), schema=stage.schema, log=Log.total([self.log, *logs]))

    def batches(self) -> Iterator[pl.DataFrame]:
        wanted = [*self.schema.names, ROW]
        yield self.frame if self.frame.columns == wanted else self.frame[wanted]

    def finite(self, name: str) -> pl.Series:
        """A column as floats, with infinities as gaps."""
        values = self.frame[name]
        if values.dtype.is_float() and not math.isfinite(values.sum()):
            values = values.set(~values.is_finite().fill_null(True), None)
        return values.cast(pl.Float64)

    def _numbers(self, name: str) -> pl.Series:
        """`finite`, without a copy of whole numbers."""
        return values if (values := self.frame[name]).dtype == pl.Int64 else self.finite(name)

    def _matrix(self, columns: Sequence[str]) -> Array:
        return pl.DataFrame([self.finite(name) for name in columns]).to_numpy(writable=True)


def aggregated(function: Aggregate, column: str) -> pl.Expr:
    """One measure of `Table.groups`."""
    values = pl.col(column)
    match function:
        case "count":
            return values.count().cast(pl.Int64)
        case "distinct":
            return values.drop_nulls().n_unique().cast(pl.Int64)
        case "min" | "max":
            return values.min() if function == "min" else values.max()
    measure: pl.Expr = getattr(values.cast(pl.Float64), function)()
    return measure


def top_counts(tally: pl.DataFrame, most: int | None) -> pl.DataFrame:
    """A frame of `value` and `count`, in the order and length of `Table.counts`."""
    if most is not None and tally.height > most:
        tally = tally.top_k(most, by=["count", "value"], reverse=[False, True])
    return (tally.sort("count", "value", descending=[True, False]) if tally.height else tally).cast({"count": pl.Int64})


def sample_note(rows: int, height: int) -> str:
    return f"Learned from a sample of {rows:,} of {height:,} rows."


def in_sample(most: int, height: int, seed: int) -> pl.Expr:
    """Whether a row belongs to `Table.sample`. The share is set a little low, so that the cap hardly ever cuts."""
    return uniform(pl.col(ROW), seed) < max(most - 3 * math.sqrt(most), most / 2) / height


def _moments(values: pl.Series) -> Moments:
    count = len(values) - values.null_count()
    if count == 0:
        return Moments(0, 0.0, 0.0, 0.0, 0.0)
    low, high = float(values.min()), float(values.max())  # type: ignore[arg-type]
    if not has_spread(low, high):
        return Moments(count, low, 0.0, low, high)
    # Squares of very large or small values leave the range of a float; scaling by a power of two is exact.
    exponent = math.frexp(max(abs(low), abs(high)))[1]
    unit = 2.0 ** max(min(exponent, 1000), -1000) if abs(exponent) > 300 else 1.0
    scaled = values if unit == 1 else values / unit
    return Moments(count, float(scaled.mean()) * unit, float(scaled.std()) * unit, low, high)  # type: ignore[arg-type]
