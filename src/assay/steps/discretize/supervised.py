"""Steps that cut a column where the target's classes differ."""

from typing import Any, ClassVar

from pydantic import Field

from assay.algorithms.bins import cuts_before
from assay.core.errors import AssayError
from assay.core.stored import Array
from assay.steps.discretize.binning import Binning

_MOST_COUNTS = 100_000_000


class ByClass(Binning):
    """Learns from the training rows that have both a value and a class."""

    supervised = True

    def places(self, classes: Array, starts: Array) -> Array:
        raise NotImplementedError

    def find_cuts(self, values: Array, classes: Array) -> list[float]:
        from assay.algorithms.class_cuts import in_value_order

        distinct, classes, starts = in_value_order(values, classes)
        return cuts_before(distinct, self.places(classes, starts)) if len(distinct) > 1 else []


class DiscretizeClass(ByClass):
    """Cuts where the class changes, as the 1R learner does. Equal values stay together."""

    min_count: int = Field(1, ge=1, description="Each bin but the last has this many rows of its majority class.")
    merge: bool = Field(False, description="Join neighbouring bins that have the same majority class.")

    example: ClassVar[dict[str, Any]] = {"columns": ["age"], "min_count": 3, "merge": True}

    def places(self, classes: Array, starts: Array) -> Array:
        from assay.algorithms.class_cuts import class_change_places

        return class_change_places(classes, starts, min(self.min_count, len(classes)), self.merge)


class DiscretizeMdl(ByClass):
    """Cuts top-down by entropy, and stops by Fayyad and Irani's minimum description length rule."""

    example: ClassVar[dict[str, Any]] = {"columns": ["age", "income"]}

    def places(self, classes: Array, starts: Array) -> Array:
        from assay.algorithms.class_cuts import mdl_places

        return mdl_places(classes, starts)


class DiscretizeChimerge(ByClass):
    """Merges neighbouring bins, bottom-up, until a chi-square test finds that the classes differ between all."""

    significance: float = Field(0.05, gt=0, lt=1, description="The test's level; a lower one gives fewer bins.")
    max_bins: int | None = Field(None, ge=1, description="Go on merging until there are no more bins than this.")

    example: ClassVar[dict[str, Any]] = {"columns": ["age", "income"], "max_bins": 4}

    def places(self, classes: Array, starts: Array) -> Array:
        import numpy as np
        from scipy.special import chdtri

        from assay.algorithms.class_cuts import chimerge_places

        sizes = np.bincount(classes)
        if len(sizes) * len(starts) > _MOST_COUNTS:
            raise AssayError(
                f"{len(starts) - 1:,} different values by {len(sizes):,} classes is over the limit of "
                f"{_MOST_COUNTS:,} counts. Round the values first, or use discretize_mdl."
            )
        threshold = float(chdtri(max(np.count_nonzero(sizes) - 1, 1), self.significance))
        return chimerge_places(classes, starts, threshold, min(self.max_bins or len(starts), len(starts)))
