"""Steps that choose features by a statistic."""

import math
from typing import Any, ClassVar

import polars as pl
from pydantic import Field

from assay.core.names import plain
from assay.core.schema import Column
from assay.core.selectors import NUMBERS, SCALARS
from assay.core.stored import Frame
from assay.core.table import Table
from assay.steps.select.choosing import ByTarget, Choosing, has_variety, verdicts, with_target
from assay.steps.select.scores import class_counts, explained, is_quantity

_SIGNIFICANT = 0.05


class SelectVariance(Choosing):
    """Removes numbers whose variance is no more than a threshold, and any feature that is constant or empty."""

    threshold: float = Field(0, ge=0, description="The variance that a number must exceed.")

    accepts = SCALARS
    example: ClassVar[dict[str, Any]] = {"threshold": 20}

    def fit(self, table: Table, columns: list[str]) -> Frame:
        schema = table.schema
        moments = table.moments([name for name in columns if is_quantity(schema[name])])
        least = math.sqrt(self.threshold) * (1 + 1e-14)  # Deviations, unlike variances, cannot overflow.
        kept = [n for n in columns if (moments[n].std > least if n in moments else has_variety(table, schema[n]))]
        variances = [moments[name].std * moments[name].std if name in moments else math.nan for name in columns]
        return verdicts(columns, kept, {"variance": variances})


class SelectCorrelation(Choosing):
    """Removes one of each pair of correlated numbers: the later or, with a target, the one with the lower F score."""

    threshold: float = Field(0.95, gt=0, le=1, description="The size of Pearson's r from which a pair is correlated.")

    accepts = NUMBERS
    example: ClassVar[dict[str, Any]] = {"columns": ["age", "visits", "income"], "threshold": 0.1}

    def fit(self, table: Table, columns: list[str]) -> Frame:
        import numpy as np

        gaps, target = table.missing(columns), table.schema.target
        order = [name for name in columns if gaps[name] < table.height]
        sizes = np.nan_to_num(np.abs(table.correlation(order))) if order else np.zeros((0, 0))
        np.fill_diagonal(sizes, 0)
        close, places = sizes >= self.threshold - 1e-12, {name: place for place, name in enumerate(order)}
        paired = [name for name in order if close[places[name]].any()]
        if paired and target and (target.is_label or target.is_number):
            scores = explained(with_target(table, target), paired, target)
            paired.sort(key=lambda name: -float(f"{scores[name].f_score:.9g}"))

        def stands_for(kept: str, name: str) -> bool:
            """Two sparse columns can agree perfectly on the few rows that they share."""
            if not gaps[kept]:
                return True
            shared = table.matching({name: pl.col(kept).is_not_null() & pl.col(name).is_not_null()})[name]
            return shared > 2 and 2 * shared >= table.height - gaps[name]

        staying: list[str] = []
        partners: dict[str, str] = {}
        for name in paired:
            rivals = (kept for kept in staying if close[places[name], places[kept]] and stands_for(kept, name))
            if (rival := next(rivals, None)) is None:
                staying.append(name)
            else:
                partners[name] = rival
        evidence: dict[str, Any] = {
            "largest correlation": [float(sizes[places[n]].max()) if n in places else math.nan for n in columns],
            "replaced by": pl.Series([plain(partners[n]) if n in partners else None for n in columns], dtype=pl.String),
        }
        return verdicts(columns, [name for name in columns if name not in partners], evidence)


class ByTest(ByTarget):
    def tested(self, columns: list[str], name: str, tests: list[tuple[float, float]]) -> pl.DataFrame:
        """Verdicts from each column's score and p-value."""
        scores, chances = zip(*tests, strict=True)
        return self.ranked(columns, {name: scores, "p": chances}, [p < _SIGNIFICANT for p in chances])


class SelectChi2(ByTest):
    """Keeps the features with the largest chi-square against the classes; without `keep`, those with p < 0.05.

    Numbers are first cut into bins by the MDL rule.
    """

    needs_classes = True
    example: ClassVar[dict[str, Any]] = {"columns": ["age", "income", "visits", "region"], "keep": 2}

    def judge(self, table: Table, columns: list[str], target: Column) -> pl.DataFrame:
        from assay.algorithms.association import chi_square, with_gaps_shared

        tests = [chi_square(with_gaps_shared(*counts)) for counts in class_counts(table, columns, target).values()]
        return self.tested(columns, "chi-square", tests)


class SelectGain(ByTest):
    """Keeps the features with the most information about the classes; without `keep`, those with p < 0.05.

    Numbers are first cut into bins by the MDL rule.
    """

    needs_classes = True
    example: ClassVar[dict[str, Any]] = {"columns": ["age", "income", "visits", "region"], "keep": 2}

    def judge(self, table: Table, columns: list[str], target: Column) -> pl.DataFrame:
        from assay.algorithms.association import information_gain, with_gaps_shared

        tests = [
            information_gain(with_gaps_shared(*counts)) for counts in class_counts(table, columns, target).values()
        ]
        return self.tested(columns, "information gain", tests)


class SelectAnova(ByTest):
    """Keeps the features with the largest F score; without `keep`, those with p < 0.05.

    For a numeric target, that ranks numbers by their correlation with it.
    """

    example: ClassVar[dict[str, Any]] = {"columns": ["age", "income", "visits", "region"], "keep": 2}

    def judge(self, table: Table, columns: list[str], target: Column) -> pl.DataFrame:
        found = explained(table, columns, target).values()
        return self.tested(columns, "F score", [(test.f_score, test.chance) for test in found])
