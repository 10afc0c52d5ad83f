"""Filling gaps by chance."""

import zlib
from dataclasses import dataclass
from typing import Any, ClassVar

import polars as pl

from assay.core.chance import uniform
from assay.core.effects import Batch, Repair
from assay.core.names import ROW, plain
from assay.core.schema import Schema
from assay.core.selectors import SCALARS
from assay.core.step import Step
from assay.core.stored import Frame
from assay.core.table import Table
from assay.core.wording import listing
from assay.steps.levels import comparable

SAMPLE = 20_000


@dataclass(frozen=True)
class Urns:
    """Each column's values with their running counts, and the columns whose contents settle a row's draw."""

    urns: dict[str, Frame]
    contents: list[str]
    repeated: bool
    """Whether training rows with gaps repeat, so that they draw by row number instead."""


class ImputeSample(Step):
    """Fills each gap with a value drawn from the column's training values, which keeps its distribution.

    The draw follows from the seed and the rest of the row, so a row gets the same value in any file. Only where
    training rows are alike do they draw by row number, to get different values.
    """

    family = "impute"
    accepts = SCALARS
    example: ClassVar[dict[str, Any]] = {"columns": ["age", "city"]}

    def differs_in_training(self, schema: Schema) -> bool:
        return True

    def fit(self, table: Table, columns: list[str]) -> Urns:
        contents = [c.name for c in table.schema if c.role != "target" and c.kind != "other" and c.dtype != pl.Null]
        sample, gaps, urns = table.sample(SAMPLE), table.missing(columns), {}
        for name in (name for name in columns if gaps[name] < table.height):
            sparse = table.height > max(SAMPLE, 10 * (table.height - gaps[name]))
            rows = table.where(pl.col(name).is_not_null()).sample(SAMPLE, [name]) if sparse else sample
            counts = rows[name].drop_nulls().rename("value").value_counts().sort("value")
            urns[name] = counts.select("value", upto=pl.col("count").cast(pl.Int64).cum_sum())
        if empty := [name for name in columns if name not in urns]:
            table.note(f"Left alone, having no values: {listing(empty)}.")
        gappy = sample.filter(_any_gap(list(urns)))
        return Urns(urns, contents, gappy.height > 1 and _fingerprints(gappy, contents).n_unique() < gappy.height)

    def apply(self, state: Urns, batch: Batch) -> Repair:
        names = [name for name in batch.columns if name in state.urns]
        rows = batch.frame.filter(_any_gap(names))
        by_number = batch.training and state.repeated
        keys = rows[ROW] if by_number else _fingerprints(rows, [n for n in state.contents if n in batch.schema])
        places = {name: place for place, name in enumerate(state.urns)}
        values = {}
        for name in names:
            urn, own = state.urns[name], keys.filter(rows[name].is_null()).to_frame()
            share = own.select(uniform(pl.first(), batch.seed * len(places) + places[name])).to_series()
            drawn = urn["value"].gather(urn["upto"].search_sorted((share * urn["upto"][-1]).cast(pl.Int64), "right"))
            old = batch.frame[name].cast(dtype := comparable(batch.schema[name].dtype, drawn.dtype))
            values[name] = old.clone().scatter(old.is_null().arg_true(), drawn.cast(dtype)) if len(drawn) else old
        return Repair(values, "drawn from the column's values")

    def learned(self, state: Urns) -> pl.DataFrame:
        rows = [(plain(name), urn["upto"][-1], urn.height) for name, urn in state.urns.items()]
        return pl.DataFrame(rows, ["column", "values", "different"], orient="row") if rows else pl.DataFrame()


def _any_gap(names: list[str]) -> pl.Expr:
    return pl.any_horizontal(pl.lit(False), *(pl.col(name).is_null() for name in names))


def _fingerprints(rows: pl.DataFrame, names: list[str]) -> pl.Series:
    """A number for each row's contents. Polars' own hash changes between versions."""

    def word(values: pl.Series) -> pl.Series:
        if values.dtype == pl.String:
            different = values.drop_nulls().unique()
            sums = pl.Series([zlib.crc32(text.encode()) for text in different], dtype=pl.UInt64)
            return sums.gather(values.cast(pl.Enum(different)).to_physical())
        number = values.dt.epoch("us") if values.dtype in (pl.Date, pl.Datetime) else values
        number = number.to_physical() if number.dtype.is_temporal() else number
        return number.cast(pl.Float64).reinterpret(dtype=pl.UInt64)

    key = pl.zeros(rows.height, pl.UInt64, eager=True)
    for name in names:
        key = key ^ word(rows[name]).fill_null(1)
        key = (
            key ^ key // 2**32
        ) * 0x2545F4914F6CDD1D  # A float differs in its high bits, and a product carries upward.
    return key
