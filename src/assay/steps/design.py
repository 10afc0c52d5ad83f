"""Numbers and labels as one gapless matrix, for models that only rank or draw the features."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from assay.core.names import plain
from assay.core.schema import Schema
from assay.core.stored import Array
from assay.engines.local import LocalTable
from assay.steps.coding import FARTHEST, coding, matrix

_MOST_LEVELS = 30


@dataclass(frozen=True)
class Design:
    """Column j of `values` is called `names[j]`, and comes from feature number `owners[j]`."""

    values: Array
    owners: Array
    names: list[str]


def centred_gaps(standardized: Array) -> Array:
    """The same array, with gaps and infinities moved to the centre."""
    standardized[~(abs(standardized) < FARTHEST)] = 0
    return standardized


def design(rows: pl.DataFrame, schema: Schema, columns: Sequence[str]) -> Design:
    """A number is standardized, and a gap in it is the median. A label becomes indicators of its most frequent levels.

    Whatever is constant in these rows is left out.
    """
    import numpy as np

    coded = coding(LocalTable(rows, schema), columns, _MOST_LEVELS)
    parts: list[tuple[str, str, Array]] = []
    for column, values in zip(coded, matrix(coded, rows, schema).T, strict=True):
        if column.levels is None:
            parts.append((column.name, plain(column.name), centred_gaps(values)))
            continue
        levels = list(enumerate(column.levels["level"]))
        for code, level in levels[1:] if len(levels) == 2 and not np.isnan(values).any() else levels:
            parts.append((column.name, f"{plain(column.name)} = {level}", (values == code).astype(np.float64)))
    parts = [part for part in parts if len(part[2]) and np.ptp(part[2]) > 0]
    places = {name: place for place, name in enumerate(columns)}
    return Design(
        np.array([values for _, _, values in parts]).reshape(len(parts), rows.height).T,
        np.array([places[owner] for owner, _, _ in parts], np.intp),
        [name for _, name, _ in parts],
    )
