"""The samples of `methods` on Spark: the same rows, found by a filter on each row's draw."""

import polars as pl

from assay.core.names import RANK
from assay.core.table import ROWS
from assay.engines.spark.aggregates import cells
from assay.engines.spark.jobs import capped
from assay.engines.spark.table import SparkTable
from assay.sampling.methods import DRAW, QUOTA, SEEN, STRATUM, Design, in_turn, quotas_of, warn_of_empty


def sampled_on_spark(table: SparkTable, design: Design) -> SparkTable:
    """The table has the hidden columns of `Design.hidden`."""
    draw, size = pl.col(DRAW), design.size
    if size is None and design.stratify:
        return table.ranked([STRATUM]).where(in_turn(pl.col(RANK), design))
    if size is None:
        return table.where(draw < design.fraction)
    if size >= table.height:
        return table
    if design.stratify:
        limits = _limits(table, size)
        return table.where(draw <= pl.col(STRATUM).replace_strict(limits["c0"], limits["c1"], default=-1.0))
    # Halfway between the last draw that fits and the next. If they are one key's, that key is left out whole.
    (limit,) = table.quantiles([DRAW], [(size - 0.5) / (table.height - 1)])[DRAW]
    if not (chosen := table.where(draw < limit)).height:
        warn_of_empty(size)
    return chosen


def _limits(table: SparkTable, size: int) -> pl.DataFrame:
    """Each stratum, and the largest draw that its quota lets in. A part sends on no more than the quota."""
    quotas = quotas_of(table.groups([STRATUM]).rename({ROWS: SEEN}), size)
    # As in the one-pass method, a stratum's quota all but surely lies among its first 30 draws or those below this.
    place, reach = pl.col(DRAW).rank("ordinal").over(STRATUM), 3 * size / table.height

    def candidates(part: pl.DataFrame) -> pl.DataFrame:
        likely = (place <= pl.col(QUOTA)) & ((place <= 30) | (pl.col(DRAW) < reach))
        return part.join(quotas, STRATUM).filter(likely)[[STRATUM, DRAW, QUOTA]]

    frame = cells(table.rows, [STRATUM, DRAW], candidates)
    ranked = frame.selectExpr("*", "row_number() OVER (PARTITION BY c0 ORDER BY c1) AS place")
    return capped(ranked.where("place = c2").select("c0", "c1"))
