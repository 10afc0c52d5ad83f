"""`parse_number` and `parse_unit`."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import polars as pl
from pydantic import Field

from assay.core.effects import Batch, Output, Transform
from assay.core.errors import AssayError
from assay.core.names import plain
from assay.core.notation.conventions import Conventions, Mark
from assay.core.notation.measures import Scale, rescaled, survey_units, to_measures
from assay.core.notation.numbers import (
    NumberEvidence,
    NumberPlan,
    replayed_mark,
    settle_mark,
    survey_numbers,
    to_numbers,
)
from assay.core.notation.units import conversion, is_currency, known_unit, unit_key
from assay.core.selectors import Accepts
from assay.core.table import Table
from assay.core.wording import listing
from assay.steps.parse.base import NEARLY_ALL, ParseStep, is_text, stored_as_text, texts_of


@dataclass(frozen=True)
class Decimals:
    """A column's decimal mark, and what replay needs in order to weigh it against a new file's."""

    mark: Mark
    shown: Mark | None
    """The mark that the training values proved."""
    unmarked: bool
    """No training value had a mark."""
    delimiter: str | None


class NumberStep(ParseStep):
    """Finds the decimal mark of each column, at fit and again for each new file."""

    decimal: Mark | None = Field(None, description="The decimal mark. By default the values, or the file, show it.")

    accepts = Accepts("text or numbers", lambda column: is_text(column) or column.is_number, is_text)

    def surveyed(self, table: Table, texts: dict[str, pl.DataFrame]) -> tuple[dict[str, NumberEvidence], Conventions]:
        evidence = {name: survey_numbers(counts) for name, counts in texts.items()}
        return evidence, table.conventions.agreeing(marks=[found.vote for found in evidence.values()])

    def decimals(self, name: str, evidence: NumberEvidence, file: Conventions) -> Decimals:
        mark = self.decimal or settle_mark(evidence, file)
        if mark is None:
            raise AssayError(
                f'column "{plain(name)}": in values like 1.234 or 1,234, the mark may be a decimal or a grouping mark. '
                'Set `decimal` to "." or ",", or pass --decimal.'
            )
        unmarked = not (self.decimal or evidence.open or evidence.counts["."] or evidence.counts[","])
        return Decimals(mark, evidence.mark, unmarked, file.delimiter)

    def replayed(self, name: str, old: Decimals, evidence: NumberEvidence, file: Conventions) -> Decimals:
        if name in file.typed:
            return replace(old, mark=".")
        if self.decimal and not file.decimal_given:  # Only a proof that training did not have outweighs the recipe.
            return replace(old, mark=evidence.mark) if evidence.mark and evidence.mark != old.shown else old
        stored = file.inherited(old.mark, old.delimiter)
        return replace(old, mark=replayed_mark(evidence, file, stored, whole=old.unmarked))


@dataclass(frozen=True)
class Amounts:
    decimals: Decimals
    unit: str | None
    whole: bool
    large_shares: bool = False
    """Every training value had a %, and most were above 1%."""


class ParseNumber(NumberStep):
    """Reads amounts such as $1,200.50, (30), 45%, 1.2M and 10,000+ as numbers, and keeps their unit in the schema."""

    unit: str | None = Field(None, description="The currency or unit to take; values in another are blanked.")

    example: ClassVar[dict[str, Any]] = {"columns": ["price"]}

    def fit(self, table: Table, columns: list[str]) -> dict[str, Amounts]:
        texts = stored_as_text(table, columns)
        for name in set(columns) - set(texts):
            read = table.conventions.marks.get(name)
            if self.decimal and read and read != self.decimal:
                raise AssayError(
                    f'column "{plain(name)}" was already read with "{read}" as its decimal mark. '
                    f'Pass --decimal "{self.decimal}" to read it otherwise.'
                )
        evidence, file = self.surveyed(table, texts_of(table, texts))
        state = {}
        for name, found in evidence.items():
            numbers = found.counts["numbers"]
            if not isinstance(self.columns, list):
                numbers = 0 if found.code_like else numbers - found.counts["unsure unit"]
            if self.takes(name, numbers, found.counts["values"], table):
                decimals = self.decimals(name, found, file)
                large = found.units["%"] == found.counts["numbers"] < 2 * found.counts["percent"]
                state[name] = Amounts(decimals, self._unit(name, found), found.whole(decimals.mark), large)
        return state

    def _unit(self, name: str, evidence: NumberEvidence) -> str | None:
        if self.unit:
            return unit.symbol if (unit := known_unit(self.unit)) else self.unit
        units = evidence.by_unit
        if sum(units.values()) - max(units.values(), default=0) > (1 - NEARLY_ALL) * evidence.counts["numbers"]:
            rivals = [unit for unit in units if unit == evidence.unit or known_unit(unit)]
            if len(rivals) > 1:
                other = "" if is_currency(rivals[0]) else ", or convert them with parse_unit"
                raise AssayError(
                    f'column "{plain(name)}" has values in {listing(rivals)}, which are not one kind of number. '
                    f"Set `unit` to keep one and blank the rest{other}."
                )
        return evidence.unit

    def adapt(self, state: dict[str, Amounts], table: Table, columns: list[str]) -> dict[str, Amounts]:
        evidence, file = self.surveyed(table, texts_of(table, stored_as_text(table, state.keys() & columns)))
        adapted = {}
        for name, found in evidence.items():
            old = state[name]
            if old.large_shares and found.counts["bare share"] and not (found.units or found.counts["bare"]):
                raise AssayError(
                    f'column "{plain(name)}" held percentages in training, and now holds only fractions, so 0.25 may '
                    "be 25% or 0.25%. Write the values with %; in a workbook, save the sheet as CSV."
                )
            decimals = self.replayed(name, old.decimals, found, file)
            whole = old.whole and found.whole(decimals.mark, as_written=False)
            adapted[name] = Amounts(decimals, old.unit or found.sure_unit, whole)
        return adapted

    def apply(self, state: dict[str, Amounts], batch: Batch) -> Transform:
        outputs = [
            Output(name, to_numbers(batch.frame[name], NumberPlan(a.decimals.mark, a.unit, a.whole)), {"unit": a.unit})
            for name in batch.columns
            if (a := state.get(name))
        ]
        return Transform(
            "the number that the text stands for", outputs, blanked="not a number in its column's notation"
        )

    def learned(self, state: dict[str, Amounts]) -> pl.DataFrame:
        return pl.DataFrame(
            {"column": name, "decimal": a.decimals.mark, "unit": a.unit or ""} for name, a in state.items()
        )


@dataclass(frozen=True)
class Measures:
    decimals: Decimals | None
    """None if the column holds numbers already."""
    to: str
    scales: dict[str, Scale]
    """For each unit that converts; "" is that of bare numbers."""


class ParseUnit(NumberStep):
    """Converts measures in mixed units, such as 70 kg, 154 lb and 5'7", to numbers in one unit."""

    to: str | None = Field(None, description="The unit of the result. By default, the column's most frequent unit.")
    assume: str | None = Field(
        None,
        description="The unit of bare numbers. By default the column's only unit; among several, they are blanked.",
    )

    example: ClassVar[dict[str, Any]] = {"columns": ["weight"], "to": "kg"}

    def fit(self, table: Table, columns: list[str]) -> dict[str, Measures]:
        texts = texts_of(table, stored_as_text(table, columns))
        evidence, file = self.surveyed(table, texts)
        state = {}
        for name in columns:
            decimals = self.decimals(name, evidence[name], file) if name in texts else None
            cells, parts = survey_units(texts[name], decimals.mark) if decimals else (Counter({"": 1}), set())
            units = [unit for unit in cells if unit]
            declared = self.assume or table.schema[name].unit
            to = self.to or next((unit for unit in units if known_unit(unit)), None) or declared
            if to is None:
                table.note(f'Left alone, having no unit: "{plain(name)}".')
                continue
            scales = _scales(to, units, parts, declared)
            converted = sum(cells[unit] for unit in scales if units or isinstance(self.columns, list))
            if self.takes(name, converted, evidence[name].counts["values"] if decimals else 1, table):
                state[name] = Measures(decimals, to, scales)
        return state

    def adapt(self, state: dict[str, Measures], table: Table, columns: list[str]) -> dict[str, Measures]:
        texts = texts_of(table, stored_as_text(table, state.keys() & columns))
        evidence, file = self.surveyed(table, texts)
        adapted = dict(state)
        for name, counts in texts.items():
            old = state[name]
            if old.decimals:
                decimals = self.replayed(name, old.decimals, evidence[name], file)
                cells, parts = survey_units(counts, decimals.mark)
                units = [unit for unit in cells if unit]
                scales = _scales(old.to, units, parts, self.assume, old.scales)
                adapted[name] = Measures(decimals, old.to, scales if units else scales | old.scales)
        return adapted

    def apply(self, state: dict[str, Measures], batch: Batch) -> Transform:
        def converted(name: str, measures: Measures) -> pl.Expr | pl.Series:
            if measures.decimals:
                return to_measures(batch.frame[name], measures.decimals.mark, measures.scales)
            return rescaled(pl.col(name).cast(pl.Float64), *map(pl.lit, measures.scales[""]))

        outputs = [Output(n, converted(n, state[n]), {"unit": state[n].to}) for n in batch.columns if n in state]
        return Transform("x * factor + offset, by its unit", outputs, blanked="not a measure in a unit that converts")

    def learned(self, state: dict[str, Measures]) -> pl.DataFrame:
        return pl.DataFrame(
            {"column": name, "unit": unit or "(none)", "to": measures.to, "factor": factor, "offset": offset}
            for name, measures in state.items()
            for unit, (factor, offset) in measures.scales.items()
        )


def _scales(
    to: str, units: list[str], parts: set[str], bare: str | None, known: dict[str, Scale] | None = None
) -> dict[str, Scale]:
    """How to convert each unit that does convert. What is `known` from the fit saves loading pint."""

    def scale(unit: str) -> Scale | None:
        return (known or {}).get(unit) or conversion(unit, to)

    scales = {unit: found for unit in [*units, *sorted(parts)] if (found := scale(unit))}
    if bare is None and len(set(map(unit_key, scales))) <= 1:
        bare = next(iter(scales), None if units else to)
    return scales | ({"": found} if bare and (found := scale(bare)) else {})
