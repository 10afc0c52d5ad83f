"""Finds test rows that the training rows give away: repeats of a row, and other rows of the same entity."""

import re

import numpy as np
import polars as pl

from assay.algorithms.splits import Indexes, Split
from assay.core.kinds import named_like_id
from assay.core.names import plain
from assay.core.schema import Column
from assay.core.wording import count, percent
from assay.engines.local import LocalTable
from assay.evaluation.plan import Splitting

_ENTITY = re.compile(
    r"(account|client|customer|device|employee|household|member|participant|patient|person|speaker|student|subject|user)"
    r"[\W_]?(name|no|num|number|code|key)?",
    re.IGNORECASE,
)
_FEWEST_NAMED, _FEWEST_UNNAMED = 5, 20
_SPLITS_LOOKED_AT = 20


def straddling(table: LocalTable, splitting: Splitting, classes: Indexes | None) -> list[str]:
    """A sentence for each way in which the splits would flatter a model."""
    found = []
    splits = splitting.splits if splitting.plan.method == "loo" else splitting.splits[:_SPLITS_LOOKED_AT]
    compared = [column.name for column in table.schema if column.role != "id" and column.dtype != pl.Null]
    if compared and (seen := _seen_in_training(_codes(table.frame[compared].hash_rows()), splits)):
        found.append(
            f"Repeated rows straddle the splits: {count(seen, 'test row')} also in training. If they are copies, "
            "not separate cases that look alike, the scores are too good: remove them first, with the dedupe step."
        )
    if not splitting.aside:
        for column in table.schema:
            codes = _entity_codes(column, table.frame[column.name], classes)
            if codes is not None and (seen := _seen_in_training(codes, splits)):
                name = plain(column.name)
                found.append(
                    f'One entity straddles the splits: "{name}" has the same value in test and training rows, for '
                    f"{count(seen, 'test row')} ({percent(seen / table.height)} of the table). To score on entities "
                    f'that the model has not met, use --group "{name}".'
                )
    return found


def _entity_codes(column: Column, values: pl.Series, classes: Indexes | None) -> Indexes | None:
    """Codes of a column that is named like an entity, or whose many labels each nearly fix the class."""
    if column.role == "target" or not (values.dtype == pl.String or values.dtype.is_integer()):
        return None
    named = named_like_id(plain(column.name)) or _ENTITY.fullmatch(plain(column.name).strip())
    if not named and (classes is None or values.dtype != pl.String):
        return None
    distinct = values.n_unique() - values.has_nulls()
    if not (_FEWEST_NAMED if named else _FEWEST_UNNAMED) <= distinct < len(values) - values.null_count():
        return None
    codes = _codes(values)
    if named or classes is None:
        return codes
    pairs = _pairs(codes)
    agreeing = _pairs(codes * (classes.max() + 1) + classes) / pairs
    return (
        codes if pairs >= len(codes) / 4 and agreeing >= 0.95 > 0.05 + _pairs(classes) / _pairs(classes * 0) else None
    )


def _pairs(codes: Indexes) -> int:
    sizes = np.unique(codes, return_counts=True)[1]
    return int((sizes * (sizes - 1) // 2).sum())


def _codes(values: pl.Series) -> Indexes:
    """Equal values share a code, and each gap has its own."""
    codes = values.rank("dense").cast(pl.Int64).fill_null(0).to_numpy()
    return np.where(codes == 0, codes.max() + 1 + np.arange(len(codes)), codes)


def _seen_in_training(codes: Indexes, splits: list[Split]) -> int:
    """How many rows are tested, in some split, while a training row has their code."""
    seen = np.zeros(len(codes), np.bool_)
    if np.bincount(codes).max() > 1:
        for split in splits:
            trained = np.zeros(codes.max() + 1, np.bool_)
            trained[codes[split.train]] = True
            seen[split.test] |= trained[codes[split.test]]
    return int(seen.sum())
