"""Filling gaps from similar rows."""

from dataclasses import dataclass
from typing import Any, ClassVar

import polars as pl
from pydantic import Field

from assay.core.effects import Batch, Repair
from assay.core.errors import AssayError
from assay.core.progress import task
from assay.core.stored import Array, Frame
from assay.core.table import Table
from assay.steps.impute.predicted import Inputs, Predicted, decoded, gappy_rows, known_values

_ROWS_A_TASK = 512


@dataclass(frozen=True)
class Donors:
    """Training rows. `coded` is columns × rows, and `numbers` holds the values to fill from as they were."""

    inputs: Inputs
    coded: Array
    numbers: Frame


class ImputeKnn(Predicted):
    """Fills a gap with the mean or the most frequent value of the `k` nearest training rows that have one.

    The distance is the mean, over the columns that both rows have, of the squared difference in standard deviations,
    or 2 for different labels. The fitted recipe holds these training rows, so treat it like the data.
    """

    k: int = Field(5, ge=1, le=1000, description="The number of neighbours.")
    max_rows: int = Field(20_000, ge=1, description="The most training rows to keep; more are sampled.")

    most_levels = 20_000
    what = "from the nearest rows"
    example: ClassVar[dict[str, Any]] = {"columns": ["age", "city"], "k": 3, "using": ["income", "region", "visits"]}

    def fit(self, table: Table, columns: list[str]) -> Donors:
        inputs = self.inputs(table, columns)
        rows = table.sample(self.max_rows, [column.name for column in inputs.coded])
        table.note(f"The fitted recipe holds {rows.height:,} real rows.")
        numbers = [column.name for column in inputs.coded if column.line and column.name in inputs.usual]
        coded = known_values(inputs, rows, table.schema).T.astype("float32", order="C")
        return Donors(inputs, coded, rows[numbers].cast(pl.Float64))

    def apply(self, state: Donors, batch: Batch) -> Repair:
        import numpy as np

        rows, wanted = gappy_rows(state.inputs, batch)
        estimates = {}
        if len(rows) and state.coded.size:
            nearest, places = self._nearest(state, rows, wanted), np.nonzero(wanted)[1]
            for place in np.unique(places):
                column, donors = state.inputs.coded[place], nearest[places == place]
                if column.classes:
                    estimates[column.name] = decoded(column, _commonest(np.append(state.coded[place], np.nan)[donors]))
                else:
                    values = np.append(state.numbers[column.name].to_numpy(), 0)[donors]
                    with np.errstate(invalid="ignore"):
                        means = values.sum(axis=1) / (donors >= 0).sum(axis=1)
                    estimates[column.name] = pl.Series(means, nan_to_null=True)
        return self.repair(state.inputs, batch, estimates)

    def _nearest(self, state: Donors, rows: Array, wanted: Array) -> Array:
        import numpy as np

        from assay.algorithms.neighbours import nearest_donors
        from assay.algorithms.threads import in_parallel

        labels, used = np.array([column.classes > 0 for column in state.inputs.coded]), np.array(state.inputs.evidence)
        if state.coded.shape[:-1] != labels.shape or used.shape != labels.shape:  # The kernel does not check.
            raise AssayError("the stored rows are damaged. Fit the recipe again.")
        rows, starts, found = rows.astype(np.float32, order="C"), range(0, len(rows), _ROWS_A_TASK), []

        def search(start: int) -> Array:
            part = slice(start, start + _ROWS_A_TASK)
            return nearest_donors(rows[part], wanted[part], state.coded, labels, used, self.k)

        with task("Finding neighbours", len(starts)) as advance:
            for part in in_parallel(search, starts):
                found.append(part)
                advance()
        return np.concatenate(found)

    def learned(self, state: Donors) -> pl.DataFrame:
        return super().learned(state.inputs.usual).rename({"value": "without neighbours"}, strict=False)


def _commonest(codes: Array) -> Array:
    """The most frequent code of each row, the smallest of equals; NaN if it has none."""
    import numpy as np

    codes = np.sort(codes, axis=1)
    votes = sum((codes == codes[:, [place]]).astype(np.int16) for place in range(codes.shape[1]))
    return np.asarray(codes[np.arange(len(codes)), np.argmax(votes, axis=1)])
