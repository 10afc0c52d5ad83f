"""Runs an ordered stage on a table in parts, for any engine that has parts.

Rows are first sorted into buckets. Each is then run between the few earlier and later rows that it may depend on.
"""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from assay.core.log import Log
from assay.core.names import HIDDEN, RANK, ROW
from assay.core.table import Stage

Run = Callable[[pl.DataFrame], tuple[pl.DataFrame, Log]]
_EDGE = f"{HIDDEN}edge"


@dataclass(frozen=True)
class Order:
    """A sample sort: evenly spaced rows of a sample divide all rows into buckets, which are sorted one by one."""

    keys: list[pl.Expr]

    @classmethod
    def of(cls, stage: Stage) -> "Order | None":
        """None if the stage works in the table's own order."""
        keys = [*map(pl.col, stage.grouped_by), *stage.ordered_by]
        return cls([key.alias(str(place)) for place, key in enumerate([*keys, pl.col(ROW)])]) if keys else None

    @property
    def columns(self) -> list[str]:
        return [name for key in self.keys for name in key.meta.root_names()]

    def sample(self, part: pl.DataFrame) -> pl.DataFrame:
        return part.gather_every(part.height // 100 + 1).select(self.keys)

    def edges(self, samples: pl.DataFrame, buckets: int) -> pl.DataFrame:
        ordered = samples.sort(samples.columns, nulls_last=True)
        return ordered.gather_every(samples.height // buckets + 1).with_columns(pl.lit(1).alias(_EDGE))

    def buckets(self, part: pl.DataFrame, edges: pl.DataFrame) -> pl.Series:
        both = pl.concat([part.select(self.keys).with_columns(pl.lit(0).alias(_EDGE)), edges])
        order = both.select(pl.arg_sort_by(both.columns, nulls_last=True)).to_series()
        return both[_EDGE].gather(order).cum_sum().gather(order.arg_sort()).head(part.height)

    def sorted(self, bucket: pl.DataFrame) -> pl.DataFrame:
        return bucket.sort(self.keys, nulls_last=True, maintain_order=True)


def placed(part: pl.DataFrame, start: int) -> pl.DataFrame:
    """A part with each row's place among all rows, as `RANK`."""
    return part.with_columns((pl.int_range(pl.len(), dtype=pl.Int64) + start).alias(RANK))


def carried(stage: Stage, earlier: pl.DataFrame, part: pl.DataFrame) -> pl.DataFrame:
    """Of a part and the rows that were carried into it, those to carry on. It works in reverse as well."""
    same_group = pl.all_horizontal(True, *(pl.col(key).eq_missing(pl.col(key).last()) for key in stage.grouped_by))
    return pl.concat([earlier, part]).filter(same_group).filter(stage.context)  # type: ignore[arg-type]


def run_between(run: Run, before: pl.DataFrame, part: pl.DataFrame, after: pl.DataFrame) -> tuple[pl.DataFrame, Log]:
    """The result for a part, and its log, with the carried rows cut out again."""
    result, log = run(pl.concat([before, part, after]))
    own = pl.col("row").is_in(part[ROW].implode())
    log.changes = [changes.filter(own) for changes in log.change_frames()]
    return result.slice(before.height, part.height), log
