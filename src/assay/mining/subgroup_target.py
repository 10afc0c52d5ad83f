"""What subgroups should stand out in: one class of a column, or its numbers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from assay.core.conditions import Condition, value_text
from assay.core.errors import AssayError
from assay.core.names import plain
from assay.core.schema import Column
from assay.core.wording import listing, show

_YES = ("yes", "y", "true", "t", "1", "positive")
_FEWEST_ROWS = 20
"""Of many classes, a rarer one is not the default: its subgroups would be single rows."""


@dataclass(frozen=True)
class Aim:
    text: str
    values: NDArray[np.float64]
    """For each row: its number, or 1 if it is of the class and else 0."""
    binary: bool


def aim_of(values: pl.Series, column: Column, value: Any) -> Aim:
    """The target, which has no gaps. Without a `value`, numbers stay numbers, and the class is "yes" or the rarest."""
    name, distinct = plain(column.name), values.n_unique()
    if distinct < 2:
        held = f"only {show(values[0])}" if distinct else "no values"
        raise AssayError(f'the target "{name}" has {held}, so no subgroup can stand out. Choose another.')
    if value is None and column.is_number and distinct > 2:
        numbers = values.cast(pl.Float64).to_numpy()
        if not (np.abs(numbers) < 1e100).all():
            raise AssayError(f'the target "{name}" holds {show(float(np.abs(numbers).max()))}, which has no mean.')
        return Aim(name, numbers, False)
    if not (column.is_label or column.is_number):
        raise AssayError(f'the target "{name}" is a {column.kind} column. Choose one of classes or numbers.')
    counts = values.alias("class").value_counts().sort("count", "class")
    if value is None and distinct > 2 and (counts["count"] >= _FEWEST_ROWS).sum() > 1:
        counts = counts.filter(pl.col("count") >= _FEWEST_ROWS)
    chosen = _class(counts["class"].to_list(), value, name)
    return Aim(str(Condition(column.name, "=", chosen)), (values == chosen).cast(pl.Float64).to_numpy(), True)


def _class(rarest_first: list[Any], value: Any, name: str) -> Any:
    def spelt(label: Any) -> str:
        text = (label if isinstance(label, str) else value_text(label)).strip().casefold()
        return text.removesuffix(".0")

    yes = [label for label in rarest_first if spelt(label) in _YES] if len(rarest_first) == 2 else []
    if value is None:
        return (yes or rarest_first)[0]
    alike = [label for label in rarest_first if label == value]
    alike = alike or [label for label in rarest_first if spelt(label) == spelt(value)]
    if len(alike := alike or (yes if spelt(value) in _YES else [])) != 1:
        raise AssayError(
            f'--value {show(value)} is not one value of "{name}", which has {listing(rarest_first[::-1], 8)}.'
        )
    return alike[0]
