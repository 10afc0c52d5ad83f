"""The levels of a column: their order, and where each value stands among them."""

import polars as pl

from assay.core.schema import Column

UNSEEN = -1
_YES_NO = {("yes", "no"), ("y", "n"), ("true", "false"), ("t", "f"), ("1", "0"), ("on", "off")}


def ordered_levels(column: Column, seen: pl.Series) -> pl.Series:
    """The declared levels and then the other `seen` values, sorted. Of yes and no, yes is always last."""
    levels = seen.sort().rename("level")
    if column.levels:
        declared = pl.Series("level", column.levels, strict=False).cast(seen.dtype, strict=False)
        levels = pl.concat([declared, levels]).drop_nulls().unique(maintain_order=True)
    if len(levels) == 2 and column.kind != "ordinal" and tuple(str(level).lower() for level in levels) in _YES_NO:
        return levels.reverse()
    return levels


def comparable(found: pl.DataType, fitted: pl.DataType) -> pl.DataType:
    """The type in which to compare a batch's values with fitted ones: whole numbers may come back as floats."""
    return pl.Float64() if found != fitted and found.is_numeric() and fitted.is_numeric() else fitted


def position(column: Column, levels: pl.Series) -> pl.Expr:
    """Each value's place among `levels` as Int32: `UNSEEN` if it is not there, and missing for a gap."""
    dtype = comparable(column.dtype, levels.dtype)
    values = pl.col(column.name).cast(dtype, strict=False)
    if levels.is_empty():
        place = pl.lit(None)
    elif dtype == pl.String:
        place = values.cast(pl.Enum(levels), strict=False).to_physical()
    else:
        places = pl.int_range(len(levels), dtype=pl.Int32, eager=True)
        place = values.replace_strict(levels.cast(dtype), places, default=None)
    return pl.when(pl.col(column.name).is_not_null()).then(place.cast(pl.Int32).fill_null(UNSEEN)).alias(column.name)
