"""Mends misspelt labels."""

import re
from dataclasses import dataclass
from typing import Any, ClassVar

import polars as pl
from pydantic import Field

from assay.algorithms.slips import GRADES, Grade
from assay.algorithms.spelling import MOST_VALUES, NUMBER, Merge, Vocabulary, survey_of
from assay.core.effects import Batch, Repair, Values
from assay.core.names import HIDDEN, plain
from assay.core.selectors import Accepts
from assay.core.stored import Frame
from assay.core.table import Table
from assay.core.wording import count, show
from assay.steps.repair.base import Inferred, Keep, scattered

_MERGES = pl.Schema(dict.fromkeys(("old", "new", "reason"), pl.String()))
_COMPARED = f"{HIDDEN}compared"


@dataclass(frozen=True)
class Spellings:
    """`known` has the `value` and `count` of all that stays. A new value is mended by slips up to `replay_grade`."""

    merges: Frame
    known: Frame
    replay_grade: int


class MergeSpellings(Inferred):
    """Replaces a rare value by the one frequent value that it resembles. Digits are never taken for one another."""

    up_to: Grade = Field(
        "letters",
        description="The slips to mend: swaps (and case); keys (neighbouring, added or lost); letters (any one, in a "
        "word of five or more); short (also in short words and codes).",
    )
    ratio: float = Field(3, ge=1, description="How many rows a value needs to take in one that occurs once.")
    ignore_numbers: bool = Field(False, description='Compare only the words, so that "7 pateints" can be mended.')
    keep: Keep = Field([])

    accepts = Accepts("text", lambda c: c.dtype == pl.String, lambda c: c.is_label)
    example: ClassVar[dict[str, Any]] = {"columns": ["city"]}
    columnwise = True

    def fit(self, table: Table, columns: list[str]) -> dict[str, Spellings]:
        state = {}
        for name in columns:
            counts = table.derive({_COMPARED: self._compared(pl.col(name))}).counts([_COMPARED], MOST_VALUES + 1)
            if counts[_COMPARED].height > MOST_VALUES:
                table.note(f'"{plain(name)}" is left alone: it has more than {MOST_VALUES:,} different values.')
            else:
                state[name] = self._learn(counts[_COMPARED])
        return state

    def _compared(self, values: pl.Expr) -> pl.Expr:
        return values.str.replace_all(NUMBER, "0") if self.ignore_numbers else values

    def _learn(self, counts: pl.DataFrame) -> Spellings:
        found, grade = survey_of(tuple(counts.rows()), self.ratio), GRADES.index(self.up_to)
        merges = self._listed(found.up_to(grade))
        known = counts.filter(~pl.col("value").is_in(merges["old"].to_list()))
        return Spellings(merges, known, min(grade, found.supported()))

    def _listed(self, merges: list[Merge]) -> pl.DataFrame:
        def reason(merge: Merge) -> str:
            old, new = count(merge.rows, "row"), count(merge.new_rows, "row")
            return f"{show(merge.old)} ({old}) is taken for a misspelling of {show(merge.new)} ({new})"

        allowed = [m for m in merges if m.old not in self.keep and (m.keeps_numbers or not self.ignore_numbers)]
        return pl.DataFrame([(m.old, m.new, reason(m)) for m in allowed], _MERGES, orient="row")

    def _for_new_values(self, state: Spellings, values: pl.Series) -> pl.DataFrame:
        new = values.drop_nulls().unique()
        new = new.filter(~new.is_in(pl.concat([state.known["value"], state.merges["old"]]).implode()))
        if state.replay_grade < 0 or new.is_empty():
            return self._listed([])
        words = Vocabulary(dict(state.known.iter_rows()), self.ratio)
        near = (merge for value in new if (merge := words.nearest(value)))
        return self._listed([m for m in near if m.slip.grade <= state.replay_grade and words.is_clear(m, {})])

    def apply(self, state: dict[str, Spellings], batch: Batch) -> Repair:
        values: dict[str, Values] = {}
        reasons: dict[str, Values] = {}
        for name in (name for name in batch.columns if name in state):
            cells = batch.frame[name].cast(pl.String)
            compared, merges = pl.select(self._compared(pl.lit(cells))).to_series(), state[name].merges
            if not batch.training:
                merges = pl.concat([merges, self._for_new_values(state[name], compared)])
            places = compared.is_in(merges["old"].implode()).arg_true()
            places = places.filter(~cells.gather(places).is_in(self.keep))
            found = pl.DataFrame({"old": compared.gather(places)}).join(merges, on="old", maintain_order="left")
            new = found["new"]
            if self.ignore_numbers:
                new = pl.Series(list(map(_with_numbers_of, cells.gather(places), new)), dtype=pl.String)
            values[name] = pl.coalesce(scattered(new, places, len(cells)), cells)
            reasons[name] = scattered(found["reason"], places, len(cells))
        return Repair(values, reasons)

    def learned(self, state: dict[str, Spellings]) -> pl.DataFrame:
        listed = [s.merges.select(pl.lit(plain(name)).alias("column"), pl.all()) for name, s in state.items()]
        return pl.concat(listed) if any(s.merges.height for s in state.values()) else pl.DataFrame()


def _with_numbers_of(value: str, pattern: str) -> str:
    numbers = iter(re.findall(NUMBER, value))
    return re.sub("0", lambda _: next(numbers), pattern)
