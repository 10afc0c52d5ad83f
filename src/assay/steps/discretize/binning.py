"""What the steps that cut numbers into bins share."""

from dataclasses import dataclass
from typing import ClassVar, Literal

import polars as pl
from pydantic import Field

from assay.algorithms.bins import bin_index, bin_labels, width_cuts
from assay.core.effects import Batch, Output, Transform
from assay.core.names import plain
from assay.core.plots import Histogram, Plot
from assay.core.selectors import MEASURES
from assay.core.step import Step
from assay.core.stored import Array
from assay.core.table import Table, has_spread
from assay.core.wording import listing, show
from assay.steps.column_values import class_levels, learn_each

MOST_BINS = 10_000
_BARS, _CHARTED_ROWS, _CHARTED_CLASSES, _MOST_CHARTS, _MOST_MARKS = 30, 10_000, 9, 24, 60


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

    def cuts_without_spread(self) -> list[float]:
        return []

    def names(self, cuts: list[float]) -> list[str]:
        return bin_labels(cuts)

    def fit(self, table: Table, columns: list[str]) -> dict[str, Bins]:
        import numpy as np

        target = table.schema.target
        levels = class_levels(table) if self.supervised or (target and target.is_label) else None
        charted = levels is not None and 0 < len(levels) <= _CHARTED_CLASSES
        series = [show(level).strip('"') for level in levels] if levels is not None and charted else []

        def bins(values: Array, classes: Array) -> Bins:
            if not (finite := np.isfinite(values)).all():
                values, classes = values[finite], classes[finite]
            if not len(values) or not has_spread(low := float(values.min()), high := float(values.max())):
                return Bins(self.cuts_without_spread(), [], {})
            edges, every = [low, *width_cuts(low, high, _BARS), high], 1 + len(values) // _CHARTED_ROWS
            return Bins(
                self.find_cuts(values, classes), edges, _shares(values[::every], classes[::every], edges, series)
            )

        found = learn_each(table, columns, bins, levels if self.supervised or charted else None)
        if whole := [name for name, column in found.items() if not column.cuts]:
            table.note(f"No cut was found, so all values are in one bin: {listing(whole)}.")
        return found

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
            for name, bins in list(state.items())[:_MOST_CHARTS]
            if bins.shares
        ]


def _shares(values: Array, classes: Array, edges: list[float], series: list[str]) -> dict[str, list[float]]:
    import numpy as np

    bars = np.searchsorted(edges[1:-1], values, side="right")
    parts = {name: bars[classes == place] for place, name in enumerate(series)} or {"rows": bars}
    return {
        name: (np.bincount(part, minlength=len(edges) - 1) * 100 / len(values)).round(2).tolist()
        for name, part in parts.items()
    }
