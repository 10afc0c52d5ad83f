"""The cells of an experiment, compared: each contender (a recipe with a model) against each other one."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations
from typing import Any

import polars as pl

from assay.evaluation.cells import Cell, Measured
from assay.evaluation.comparing import advantage, verdict
from assay.evaluation.design import Design

_TEXT, _NUMBER = pl.String(), pl.Float64()
_RESULTS = pl.Schema(
    dict.fromkeys(("data", "recipe", "model", "score"), _TEXT)
    | dict.fromkeys(("value", "spread", "baseline"), _NUMBER)
    | {"against_first": _TEXT, "p": _NUMBER, "seconds": _NUMBER, "error": _TEXT}
)
_COMPARISONS = pl.Schema(
    dict.fromkeys(("data", "recipe", "model", "other_recipe", "other_model"), _TEXT)
    | dict.fromkeys(("gain", "low", "high", "p"), _NUMBER)
    | {"verdict": _TEXT}
)
Contender = tuple[str, str]


@dataclass(frozen=True)
class Standings:
    design: Design
    cells: list[Cell]

    @property
    def contenders(self) -> list[Contender]:
        return [(recipe, model) for recipe in self.design.recipes for model in self.design.models]

    def score_of(self, measured: Measured) -> str:
        """The experiment's score, or the usual one where that does not apply, as accuracy to amounts."""
        return self.design.score if self.design.score and self.design.score in measured.values else measured.main

    @cached_property
    def comparisons(self) -> pl.DataFrame:
        """On each data set, each contender's mean gain over each other one, with the corrected resampled t-test."""
        return pl.DataFrame(list(self._compared()), _COMPARISONS, orient="row").fill_nan(None)

    @cached_property
    def results(self) -> pl.DataFrame:
        """A row for each cell: its score, the deviation over splits, and how it fares against the first contender."""
        first = self.comparisons.filter(other_recipe=self.contenders[0][0], other_model=self.contenders[0][1])
        tests = {(row[0], row[1], row[2]): row for row in first.iter_rows()}
        rows = []
        for cell in self.cells:
            row: dict[str, Any] = {"data": cell.data, "recipe": cell.recipe, "model": cell.model, "error": cell.error}
            if measured := cell.measured:
                score = self.score_of(measured)
                row |= {"score": score, "value": measured.values[score], "baseline": measured.baseline.get(score)}
                row |= {"spread": pl.Series(measured.by_split[score], dtype=_NUMBER).std(), "seconds": measured.seconds}
            if test := tests.get((cell.data, cell.recipe, cell.model)):
                row |= {"p": test[-2], "against_first": test[-1]}
            rows.append(row)
        return pl.DataFrame(rows, _RESULTS).fill_nan(None)

    @cached_property
    def table(self) -> pl.DataFrame:
        """Wins, ties and losses against all other contenders on all data sets, best first."""
        tally = Counter(self.comparisons.select("recipe", "model", "verdict").iter_rows())
        ranked = sorted(self.contenders, key=lambda who: tally[*who, "loss"] - tally[*who, "win"])
        rows = [(*who, *(tally[*who, kind] for kind in ("win", "tie", "loss"))) for who in ranked]
        return pl.DataFrame(rows, ["recipe", "model", "wins", "ties", "losses"], orient="row")

    @property
    def warnings(self) -> list[str]:
        told = [f"{cell.data}, {cell.recipe}, {cell.model} failed: {cell.error}" for cell in self.cells if cell.error]
        for name in self.design.data:
            measured = [measured for _, measured in self._measured(name)]
            told += [f"{name}: {warning}" for one in measured for warning in one.warnings]
            if len({one.judged_on for one in measured}) > 1:
                told.append(f"{name}: some recipes redefine the target, so only those that agree on it are compared.")
        if self.comparisons["verdict"].has_nulls():
            told.append("A test of significance needs at least two splits. Use cv, or more repeats.")
        return list(dict.fromkeys(told))

    def _measured(self, data: str) -> list[tuple[Contender, Measured]]:
        return [((c.recipe, c.model), c.measured) for c in self.cells if c.data == data and c.measured]

    def _compared(self) -> Iterator[tuple[Any, ...]]:
        for data in self.design.data:
            for (one, ours), (other, theirs) in permutations(self._measured(data), 2):
                if ours.judged_on == theirs.judged_on and (score := self.score_of(ours)) == self.score_of(theirs):
                    gain = advantage(ours.by_split[score], theirs.by_split[score], score, ours.test_to_train)
                    outcome = verdict(gain, self.design.significance)
                    yield data, *one, *other, gain.mean, gain.low, gain.high, gain.p, outcome
