"""Steps that cut a column by its own values."""

import math
from fractions import Fraction
from itertools import pairwise
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, FiniteFloat, model_validator

from assay.algorithms.bins import cuts_before, even_places, sized_places, tally, width_cuts
from assay.core.errors import AssayError
from assay.core.stored import Array
from assay.core.table import Table
from assay.core.wording import show
from assay.steps.discretize.binning import MOST_BINS, Binning

HistogramRule = Literal["sturges", "sqrt", "rice", "scott", "fd", "auto"]
_USUAL_BINS = 10


class DiscretizeWidth(Binning):
    """Cuts the training range into bins of equal width."""

    bins: int | None = Field(None, ge=1, le=MOST_BINS, description="The number of bins; 10 if nothing else is given.")
    width: FiniteFloat | None = Field(None, gt=0, description="Instead, cut at the multiples of this width.")
    rule: HistogramRule | None = Field(
        None, description="Instead, a histogram rule for the number of bins. fd is Freedman and Diaconis's."
    )

    example: ClassVar[dict[str, Any]] = {"columns": ["age"], "width": 20}

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if sum(given is not None for given in (self.bins, self.width, self.rule)) > 1:
            raise ValueError("give only one of `bins`, `width` and `rule`")
        return self

    def all_cuts(self, table: Table, columns: list[str]) -> dict[str, list[float]]:
        if self.rule:
            return super().all_cuts(table, columns)
        return {name: self._over(name, m.min, m.max) if m.std else [] for name, m in table.moments(columns).items()}

    def find_cuts(self, values: Array, classes: Array) -> list[float]:
        return width_cuts(values.min(), values.max(), _bins_by(self.rule or "auto", values))

    def _over(self, name: str, low: float, high: float) -> list[float]:
        if self.width is None:
            return width_cuts(low, high, self.bins or _USUAL_BINS)
        width = Fraction(repr(self.width))
        first, last = (Fraction(repr(end)) // width for end in (low, high))
        if last - first >= MOST_BINS:
            raise AssayError(f"a width of {self.width:g} cuts {show(name)} into over {MOST_BINS:,} bins. Widen it.")
        return sorted({float(width * multiple) for multiple in range(first + 1, last + 1)})


def _bins_by(rule: HistogramRule, values: Array) -> int:
    import numpy as np

    rows, sturges = len(values), math.log2(len(values)) + 1
    if rule in ("sturges", "sqrt", "rice"):
        return math.ceil({"sturges": sturges, "sqrt": math.sqrt(rows), "rice": 2 * math.cbrt(rows)}[rule])
    shares = (values / 2 - values.min() / 2) / (values.max() / 2 - values.min() / 2)
    if rule == "scott":
        width = math.cbrt(24 * math.sqrt(math.pi) / rows) * float(shares.std())
    else:
        width = 2 * float(np.ptp(np.quantile(shares, [0.25, 0.75]))) / math.cbrt(rows)
    bins = 1 / width if width else sturges
    if rule == "auto":
        bins = max(min(bins, 2 * math.sqrt(rows)), sturges)
    return math.ceil(min(bins, MOST_BINS))


class DiscretizeFrequency(Binning):
    """Cuts into bins with about equally many training rows. Equal values stay together."""

    bins: int | None = Field(None, ge=1, le=MOST_BINS, description="The number of bins; 10 if `size` is not given.")
    size: int | None = Field(None, ge=1, description="Instead, end each bin as soon as it has this many rows.")

    example: ClassVar[dict[str, Any]] = {"columns": ["age", "income"], "bins": 3}

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.bins and self.size:
            raise ValueError("give only one of `bins` and `size`")
        return self

    def find_cuts(self, values: Array, classes: Array) -> list[float]:
        distinct, counts = tally(values)
        places = sized_places(counts, self.size) if self.size else even_places(counts, self.bins or _USUAL_BINS)
        return cuts_before(distinct, places)


class DiscretizeKmeans(Binning):
    """Cuts between the k-means clusters of each column: the exact optimum, which needs no seed."""

    bins: int = Field(5, ge=1, le=100, description="The number of bins.")

    example: ClassVar[dict[str, Any]] = {"columns": ["age"], "bins": 3}

    def find_cuts(self, values: Array, classes: Array) -> list[float]:
        from assay.algorithms.line_means import kmeans_places

        distinct, counts = tally(values)
        return cuts_before(distinct, kmeans_places(distinct, counts, self.bins))


class DiscretizeCuts(Binning):
    """Cuts at the values given. A value on a cut goes to the bin above it."""

    cuts: list[FiniteFloat] = Field(min_length=1, max_length=MOST_BINS, description="The cuts, in rising order.")
    labels: list[Annotated[str, Field(coerce_numbers_to_str=True)]] | None = Field(
        None, description="A name for each bin: one more than there are cuts."
    )

    example: ClassVar[dict[str, Any]] = {"columns": ["age"], "cuts": [30, 60], "labels": ["young", "middle", "senior"]}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if any(low >= high for low, high in pairwise(self.cuts)):
            raise ValueError("each of `cuts` must be larger than the one before")
        if self.labels is not None and len(self.labels) != len(self.cuts) + 1:
            raise ValueError(
                f"these cuts make {len(self.cuts) + 1} bins, as the outer two are open-ended, "
                f"but there are {len(self.labels)} labels"
            )
        return self

    def all_cuts(self, table: Table, columns: list[str]) -> dict[str, list[float]]:
        return dict.fromkeys(columns, self.cuts)

    def names(self, cuts: list[float]) -> list[str]:
        return self.labels or super().names(cuts)
