"""The step that replaces numbers by their principal components."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import polars as pl
from pydantic import Field, model_validator

from assay.core.effects import Batch, Output, Transform
from assay.core.errors import AssayError
from assay.core.names import plain, unique_name
from assay.core.plots import Bars, Heat, Plot
from assay.core.selectors import NUMBERS
from assay.core.step import Step
from assay.core.stored import Array
from assay.core.table import Table
from assay.core.wording import count, listing

_MOST_COLUMNS = 10_000
_CHARTED_COLUMNS, _CHARTED_COMPONENTS = 30, 12
_SAFE = 1e100
_CELLS_AT_ONCE = 60_000
"""Few enough to stay in the processor's cache."""


@dataclass(frozen=True)
class Components:
    """The components are `loadings` (components × columns) times (x - centres) / scales."""

    columns: list[str]
    centres: list[float]
    scales: list[float]
    loadings: Array
    shares: list[float]

    @property
    def names(self) -> list[str]:
        return [f"pc{number}" for number in range(1, len(self.shares) + 1)]


def component_plots(columns: list[str], loadings: Array, shares: list[float]) -> list[Plot]:
    """The variance that each component holds, and the loadings of the columns that weigh most."""
    names, shown = [f"pc{place + 1}" for place in range(len(shares))], loadings[:_CHARTED_COMPONENTS]
    heavy = sorted((-abs(shown).max(axis=0)).argsort(kind="stable")[:_CHARTED_COLUMNS])
    return [
        Bars("Variance held (%)", names[:_CHARTED_COLUMNS], {"%": [100 * s for s in shares[:_CHARTED_COLUMNS]]}),
        Heat("Loadings", [columns[place] for place in heavy], names[: len(shown)], shown.T[heavy].tolist()),
    ]


class Pca(Step):
    """Replaces numbers by their principal components, `pc1`, `pc2`, and so on. A row with a gap gets none."""

    components: int | None = Field(None, ge=1, description="How many components to keep.")
    variance: float | None = Field(
        None, gt=0, le=1, description="Instead, keep the fewest that hold this share of the variance; 0.95 by default."
    )
    standardize: bool = Field(True, description="First give each column standard deviation 1.")

    family = "select"
    accepts = NUMBERS
    example: ClassVar[dict[str, Any]] = {"columns": ["age", "income", "visits"], "components": 2}

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.components and self.variance:
            raise ValueError("give only one of `components` and `variance`")
        return self

    def fit(self, table: Table, columns: list[str]) -> Components:
        import numpy as np

        from assay.algorithms.components import principal_axes

        if len(columns) > _MOST_COLUMNS:
            raise AssayError(f"there are {len(columns):,} columns, and the limit is {_MOST_COLUMNS:,}. Select first.")
        moments = {name: m for name, m in table.moments(columns).items() if m.std}
        if not moments:
            raise AssayError("no column has numbers that vary. Name some in `columns`, or encode labels first.")
        if flat := [name for name in columns if name not in moments]:
            table.note(f"No spread, so no part in the components: {listing(flat)}.")
        # Squares of very large or small values would leave the range of a float.
        units = {name: 1 if 1 / _SAFE < m.std < _SAFE else m.std for name, m in moments.items()}
        found = table.derive({n: pl.col(n) / unit for n, unit in units.items() if unit != 1}).covariance(list(moments))
        unit, spreads = np.array(list(units.values()), float), np.sqrt(np.diag(found.matrix))
        varied = spreads > 1e-15 * np.abs(found.means)
        if found.count < 2 or not varied.any():
            raise AssayError("fewer than two different rows have all the columns. Put an impute step before this one.")
        if found.count < table.height:
            table.note(f"{count(table.height - found.count, 'row')} with a gap: no components. Impute first for them.")
        weights = varied / np.where(varied, spreads, 1) if self.standardize else unit / unit.max()
        shares, loadings = principal_axes(found.matrix * np.outer(weights, weights))
        enough = int(np.searchsorted(np.cumsum(shares), (self.variance or 0.95) - 1e-12)) + 1
        if (wanted := self.components or enough) > len(shares):
            table.note(f"There are only {count(len(shares), 'component')}.")
        scales = np.where(varied, spreads, 1) * unit if self.standardize else np.ones(len(unit))
        centres = (found.means * unit).tolist()
        return Components(list(moments), centres, scales.tolist(), loadings[:wanted].copy(), shares[:wanted].tolist())

    def apply(self, state: Components, batch: Batch) -> Transform:
        import numpy as np

        columns = [batch.frame[name].cast(pl.Float64).to_numpy() for name in state.columns]
        weights, scores = state.loadings / state.scales, np.empty((len(state.shares), batch.frame.height))
        rows = max(_CELLS_AT_ONCE // len(columns), 1024)
        with np.errstate(invalid="ignore", over="ignore"):
            for start in range(0, batch.frame.height, rows):
                part = np.array([column[start : start + rows] for column in columns])
                part -= np.array(state.centres)[:, None]
                scores[:, start : start + rows] = weights @ part
        scores[np.isinf(scores)] = np.nan
        outputs = [Output(name, pl.Series(score)) for name, score in zip(state.names, scores, strict=True)]
        return Transform("principal components", add=outputs, drop=batch.columns)

    def learned(self, state: Components) -> pl.DataFrame:
        found: dict[str, Any] = {"component": state.names, "share of variance": state.shares}
        for name, loadings in zip(state.columns, state.loadings.T, strict=True):
            found[unique_name(plain(name), found)] = loadings
        return pl.DataFrame(found)

    def plots(self, state: Components) -> list[Plot]:
        return component_plots(state.columns, state.loadings, state.shares)
