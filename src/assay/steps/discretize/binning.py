"""What the steps that cut numbers into bins share."""

from dataclasses import dataclass
from typing import ClassVar, Literal

import polars as pl
from pydantic import Field

from assay.algorithms.bins import bin_index, bin_labels, width_cuts
from assay.core.effects import Batch, Output, Transform
from assay.core.names import ROW, plain
from assay.core.plots import Histogram, Plot
from assay.core.selectors import MEASURES
from assay.core.step import Step
from assay.core.stored import Array
from assay.core.table import Table, has_spread
from assay.core.wording import listing, show
from assay.steps.column_values import class_levels, learn_each

MOST_BINS = 10_000
_BARS = 30
_CHARTED_ROWS = 10_000
_CHARTED_CLASSES = 9
_MOST_CHARTS = 24
_MOST_MARKS = 60


@dataclass(frozen=True)
class Bins:
    """A column's cuts, with a histogram of its training values for the chart: the percentage of rows, by class."""

    cuts: list[float]
    edges: list[float]
    shares: dict[str, list[float]]


class Binning(Step):
    """Replaces each number by its bin. Bins are closed on the left, and the outer two are open-ended."""

    output: Literal["label", "index"] = Field("label", description="Each bin's label, or its number from 0.")

    family = "discretize"
    accepts = MEASURES
    columnwise = True
    supervised: ClassVar[bool] = False

    def find_cuts(self, values: Array, classes: Array) -> list[float]:
        """The cuts of one column, from its finite values, which have some spread, and their classes (-1 for none)."""
        raise NotImplementedError

    def all_cuts(self, table: Table, columns: list[str]) -> dict[str, list[float]]:
        import numpy as np

        def cuts(values: Array, classes: Array) -> list[float]:
            if not (finite := np.isfinite(values)).all():
                values, classes = values[finite], classes[finite]
            varied = len(values) and has_spread(float(values.min()), float(values.max()))
            return self.find_cuts(values, classes) if varied else []

        return learn_each(table, columns, cuts, class_levels(table) if self.supervised else None)

    def names(self, cuts: list[float]) -> list[str]:
        return bin_labels(cuts)

    def fit(self, table: Table, columns: list[str]) -> dict[str, Bins]:
        found = self.all_cuts(table, columns)
        if whole := [name for name, cuts in found.items() if not cuts]:
            table.note(f"No cut was found, so all values are in one bin: {listing(whole)}.")
        charts = _histograms(table, columns[:_MOST_CHARTS])
        return {name: Bins(cuts, *charts.get(name, ([], {}))) for name, cuts in found.items()}

    def apply(self, state: dict[str, Bins], batch: Batch) -> Transform:
        def binned(name: str) -> Output:
            cuts = state[name].cuts
            index = bin_index(pl.col(name), cuts, batch.schema[name].dtype)
            if self.output == "index":
                return Output(name, index.cast(pl.Int64), {"kind": "ordinal", "levels": tuple(range(len(cuts) + 1))})
            labels = self.names(cuts)
            about = {"kind": "ordinal", "levels": tuple(dict.fromkeys(labels)), "unit": batch.schema[name].unit}
            return Output(name, pl.lit(pl.Series(labels)).gather(index), about)

        return Transform(f"the {self.output} of the bin", replace=[binned(name) for name in batch.columns])

    def learned(self, state: dict[str, Bins]) -> pl.DataFrame:
        rows = [
            (plain(name), *entry)
            for name, bins in state.items()
            for entry in zip(
                range(len(bins.cuts) + 1), self.names(bins.cuts), [None, *bins.cuts], [*bins.cuts, None], strict=True
            )
        ]
        types = {"column": pl.String, "bin": pl.Int64, "label": pl.String, "from": pl.Float64, "below": pl.Float64}
        return pl.DataFrame(rows, types, orient="row")

    def plots(self, state: dict[str, Bins]) -> list[Plot]:
        return [
            Histogram(
                f"{name} (% of rows)", bins.edges, bins.shares, bins.cuts if len(bins.cuts) <= _MOST_MARKS else ()
            )
            for name, bins in state.items()
            if bins.shares
        ]


def _histograms(table: Table, columns: list[str]) -> dict[str, tuple[list[float], dict[str, list[float]]]]:
    """The edges and shares of each column that has spread, from evenly spaced rows."""
    import numpy as np

    target = table.schema.target
    by = [target.name] if target and target.is_label and target.name not in columns else []
    if (every := table.height // _CHARTED_ROWS) > 1:
        table = table.where(pl.col(ROW) % every == 0)
    rows = table.sample(table.height, [*columns, *by])
    parts = {"rows": np.ones(rows.height, np.bool_)}
    if by and rows[by[0]].n_unique() <= _CHARTED_CLASSES:
        classes = rows[by[0]]
        parts = {show(level).strip('"'): classes.eq_missing(level).to_numpy() for level in classes.unique().sort()}
    found = {}
    for name in columns:
        values = rows[name].cast(pl.Float64).to_numpy()
        known = values[np.isfinite(values)]
        if len(known) and has_spread(low := float(known.min()), high := float(known.max())):
            edges = [low, *width_cuts(low, high, _BARS), high]
            counts = {level: np.histogram(values[part], edges)[0] for level, part in parts.items()}
            found[name] = edges, {level: (bars * 100 / len(known)).round(2).tolist() for level, bars in counts.items()}
    return found
