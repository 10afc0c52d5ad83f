"""Each feature's association with the target, on its own."""

from dataclasses import dataclass

import polars as pl

from assay.core.names import HIDDEN
from assay.core.schema import Column
from assay.core.stored import Array
from assay.core.table import ROWS, Moments, Table
from assay.core.wording import show
from assay.steps.column_values import class_levels, learn_each
from assay.steps.levels import position

_CORRELATED_AT_ONCE = 32
_MANY_LEVELS = 30


def is_quantity(column: Column) -> bool:
    """Whether its values are amounts, not names of classes. An indicator can count as either."""
    return column.is_number and column.kind not in ("nominal", "id", "text")


def class_counts(table: Table, columns: list[str], target: Column) -> dict[str, tuple[Array, Array]]:
    """For each column, its rows by level and class, and by class the rows that lack it. Numbers get MDL bins."""
    import numpy as np

    levels = class_levels(table)

    def binned(values: Array, classes: Array) -> tuple[Array, Array]:
        from assay.algorithms.class_cuts import in_value_order, mdl_places

        _, ordered, starts = in_value_order(values, classes)
        bins = np.split(ordered, starts[mdl_places(ordered, starts, between_values=True)])
        counts = np.array([np.bincount(part, minlength=len(levels)) for part in bins])
        return counts, np.bincount(classes[~np.isfinite(values) & (classes >= 0)], minlength=len(levels))

    found = learn_each(table, [name for name in columns if table.schema[name].kind == "numeric"], binned, levels)
    for name in columns:
        if name not in found:
            groups = table.groups([name, target.name])
            # Level 0 is the gap.
            level = groups[name].rank("dense").fill_null(0).to_numpy()
            classes = groups.select(position(target, levels)).to_series().to_numpy()
            counts = np.zeros((level.max() + 1, len(levels)), np.int64)
            counts[level, classes] = groups[ROWS].to_numpy()
            found[name] = counts[1:], counts[0]
            if len(counts) > max(_MANY_LEVELS, counts[1:].sum() / 2):
                # Levels of a row or two each would seem to tell the class perfectly.
                table.note(f"Scored 0, as most of its values differ, like an id's: {show(name)}.")
                found[name] = counts[1:].sum(axis=0, keepdims=True), counts[0]
    return {name: found[name] for name in columns}


@dataclass(frozen=True)
class Explained:
    """An analysis of variance: the share of the variance that lies between groups, or along a line."""

    share: float = 0.0
    terms: int = 0
    rows: int = 0

    @property
    def freedom(self) -> int:
        return self.rows - self.terms - 1

    @property
    def f_score(self) -> float:
        if self.terms < 1 or self.freedom < 1:
            return 0.0
        return self.share / self.terms * self.freedom / (1 - self.share) if self.share < 1 - 1e-14 else float("inf")

    @property
    def chance(self) -> float:
        """The p-value of the F score."""
        from scipy.special import fdtrc

        return float(fdtrc(self.terms, self.freedom, self.f_score)) if self.f_score else 1.0


def explained(table: Table, columns: list[str], target: Column) -> dict[str, Explained]:
    """For any mix of numbers and labels, on a table with no gap in the target."""
    gaps = table.missing(columns)
    present = [name for name in columns if gaps[name] < table.height]
    numbers = [name for name in present if is_quantity(table.schema[name])]
    labels = [name for name in present if name not in set(numbers)]
    found: dict[str, Explained] = {}
    if target.is_label:
        found = _between_groups(table, target.name, table.moments(numbers))
        tables = class_counts(table, labels, target) if labels else {}
        found |= {name: _among_labels(counts) for name, (counts, _) in tables.items()}
    else:
        for start in range(0, len(numbers), _CORRELATED_AT_ONCE):
            names = numbers[start : start + _CORRELATED_AT_ONCE]
            for name, r in zip(names, table.correlation([*names, target.name])[-1].tolist(), strict=False):
                found[name] = Explained(r * r if r == r else 0, 1, table.height - gaps[name])
        spread = table.moments([target.name]) if labels else {}
        found |= {name: _between_groups(table, name, spread)[target.name] for name in labels}
    return {name: found.get(name, Explained()) for name in columns}


def _between_groups(table: Table, by: str, moments: dict[str, Moments]) -> dict[str, Explained]:
    varied = [name for name, m in moments.items() if m.std]
    gaps = table.missing(varied)
    if infinite := [name for name in varied if moments[name].count + gaps[name] < table.height]:
        table = table.derive({name: pl.when(pl.col(name).is_finite()).then(name) for name in infinite})
    groups = table.groups(
        [by],
        {f"{HIDDEN}mean {name}": ("mean", name) for name in varied}
        | {f"{HIDDEN}count {name}": ("count", name) for name in varied},
    )
    found = dict.fromkeys(moments, Explained())
    for name in varied:
        whole, sizes = moments[name], groups[f"{HIDDEN}count {name}"]
        between = (((groups[f"{HIDDEN}mean {name}"] - whole.mean) / whole.std) ** 2 * sizes).sum()
        found[name] = Explained(min(float(between) / (whole.count - 1), 1), int((sizes > 0).sum()) - 1, whole.count)
    return found


def _among_labels(counts: Array) -> Explained:
    """The mean share over the label's indicators, made uncorrelated. With two levels, it is the one indicator's."""
    from assay.algorithms.association import chi_square

    levels, classes = (int((counts.sum(axis=axis) > 0).sum()) for axis in (1, 0))
    rows = int(counts.sum())
    if not 1 < levels < rows:
        return Explained()
    return Explained(chi_square(counts)[0] / (rows * (levels - 1)), classes - 1, rows)
