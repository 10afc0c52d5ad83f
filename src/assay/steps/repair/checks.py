"""Steps that find rows which break a rule, and flag, drop, blank or refuse them."""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, ClassVar, Literal

import polars as pl
from pydantic import Field

from assay.algorithms.combinations import MOST_LEVELS, odd_pairs
from assay.core.cells import cells
from assay.core.effects import Batch, Effect, Output, Reject, Repair, Transform, Values
from assay.core.errors import AssayError
from assay.core.expressions import columns_of, row_condition
from assay.core.names import HIDDEN, ROW, plain
from assay.core.schema import Schema
from assay.core.selectors import LABELS
from assay.core.step import Step
from assay.core.stored import Value
from assay.core.table import Table
from assay.core.wording import count, listing, show
from assay.steps.indicators import refuse_target
from assay.steps.reference_table import Reference, ReferenceStep
from assay.steps.repair.base import described

_MOST_COLUMNS = 40
_MOST_PAIRS = 500


class RowCheck(Step):
    """Deals with the rows that fail a test."""

    action: Literal["flag", "drop", "missing", "fail"] = Field(
        "flag", description="Add a column that is 1 in failing rows; set those rows aside; blank their cells; or stop."
    )
    name: str | None = Field(None, min_length=1, description="The name of the flag column.")

    family = "repair"

    def outcome(
        self, batch: Batch, failing: Values, reason: str | pl.Expr, flag: str, blank: dict[str, Values]
    ) -> Effect:
        """The effect of `action`. `failing` has no gaps, and `blank` says where each column is to be blanked."""
        if self.action == "flag":
            formula = f"1 if the row {reason}" if isinstance(reason, str) else "1 if the row fails the check"
            return Transform(formula, add=[Output(self.name or flag, failing.cast(pl.Int8), {"kind": "binary"})])
        if self.action == "drop":
            return Reject(failing, reason)
        if self.action == "missing":
            values = {name: pl.when(~where).then(name) for name, where in blank.items()}
            return Repair(values, dict.fromkeys(values, reason))
        found = batch.frame.with_columns(
            pl.lit(reason).alias(HIDDEN) if isinstance(reason, str) else reason.alias(HIDDEN)
        )
        if found.height and (found := found.filter(failing)).height:
            row = found.row(0, named=True)
            held = listing((f"{plain(name)} is {show(row[name])}" for name in batch.columns), 6, quote=False)
            raise AssayError(
                f"row {row[ROW]:,} of {batch.schema.source} {row[HIDDEN]}{f' ({held})' if held else ''}. "
                "Correct the row, or use the action flag, drop or missing."
            )
        return Repair({}, "")


@dataclass(frozen=True)
class Subjects:
    """The columns that the action `missing` blanks, and the target if the rule reads it."""

    blanked: list[str]
    target: str | None


class Check(RowCheck):
    """Tests each row against a rule. `missing` blanks `columns`, or else every column in the rule."""

    rule: str = Field(description="A SQL condition that good rows meet. A row for which it is unknown passes.")

    example: ClassVar[dict[str, Any]] = {"rule": "visits >= 0"}
    takes_empty = True

    def select(self, schema: Schema) -> list[str]:
        named = [] if self.columns is None else super().select(schema)
        return list(dict.fromkeys([*columns_of(self.rule, schema), *named]))

    def fit(self, table: Table, columns: list[str]) -> Subjects:
        schema = table.schema
        if self.action == "flag":
            refuse_target(columns, schema)
        features = [name for name in columns if schema[name].role != "target"]
        target = next((name for name in columns if name not in features), None)
        return Subjects(features or columns if self.columns is None else super().select(schema), target)

    def apply(self, state: Subjects, batch: Batch) -> Effect:
        unknown = state.target and state.target not in batch.schema
        failing = pl.lit(False) if unknown else ~row_condition(self.rule, batch.schema).fill_null(True)
        flag = f"{plain(state.blanked[0])}_invalid" if len(state.blanked) == 1 else "invalid"
        blank: dict[str, Values] = {name: failing for name in state.blanked if name in batch.schema}
        return self.outcome(batch, failing, f"breaks the rule {self.rule}", flag, blank)

    def learned(self, state: Subjects) -> pl.DataFrame:
        return pl.DataFrame()


class CheckReference(RowCheck, ReferenceStep):
    """Tests that each row's key is in another table. A key with a gap passes."""

    takes_columns = False
    example: ClassVar[dict[str, Any]] = {"table": [{"city": "Arden"}, {"city": "Belle"}], "key": ["city"]}

    def fit(self, table: Table, columns: list[str]) -> Reference:
        found = super().fit(table, columns)
        return replace(found, frame=found.frame.unique(maintain_order=True))

    def apply(self, state: Reference, batch: Batch) -> Effect:
        rows, matches = state.matches(batch.frame, self.key)
        complete = batch.frame.select(pl.all_horizontal(pl.col(self.key).is_not_null())).to_series()
        failing = matches.is_null().filter(rows.is_first_distinct()) & complete
        key = described(zip(self.key, self.key, strict=True))
        reason = pl.lit("has ") + key + pl.lit(f", which is not in {state.source}")
        return self.outcome(batch, failing, reason, f"{plain(self.key[0])}_unknown", dict.fromkeys(self.key, failing))


@dataclass(frozen=True)
class OddPair:
    """Two values, with the training rows that have both and the rows to be expected if they were unrelated."""

    column: str
    value: Value
    other_column: str
    other_value: Value
    rows: int
    expected: float


class CheckCombinations(RowCheck):
    """Finds pairs of values that are each common, but hardly occur together. `missing` blanks both."""

    expected: float = Field(5, ge=1, description="Judge a pair only if chance alone would give it this many rows.")
    share: float = Field(0.2, ge=0, lt=1, description="A pair is odd if it has at most this share of those rows.")

    accepts = LABELS
    example: ClassVar[dict[str, Any]] = {"columns": ["city", "region"]}

    def fit(self, table: Table, columns: list[str]) -> list[OddPair]:
        refuse_target(columns, table.schema)
        distinct = table.distinct(columns)
        if many := [name for name in columns if distinct[name] > MOST_LEVELS]:
            table.note(f"Left out, having more than {MOST_LEVELS} values: {listing(many)}.")
        names = [name for name in columns if 1 < distinct[name] <= MOST_LEVELS]
        if len(names) > _MOST_COLUMNS:
            raise AssayError(f"it compares up to {_MOST_COLUMNS} columns, not {len(names):,}. Name some in `columns`.")
        found = [
            OddPair(first, value, second, other, rows, expected)
            for first, second in combinations(names, 2)
            for value, other, rows, expected in odd_pairs(
                table.groups([first, second]), self.expected, self.share
            ).rows()
        ]
        if len(found) > _MOST_PAIRS:
            table.note(f"Of {len(found):,} odd pairs, the {_MOST_PAIRS} clearest are kept.")
        return sorted(found, key=lambda pair: -pair.expected / (pair.rows + 1))[:_MOST_PAIRS]

    def apply(self, state: list[OddPair], batch: Batch) -> Effect:
        def holds(name: str, value: Any) -> pl.Expr:
            return pl.col(name).eq_missing(cells([value], name, batch.schema[name].dtype).item())

        tests = [(pair, holds(pair.column, pair.value) & holds(pair.other_column, pair.other_value)) for pair in state]
        reasons = [
            pl.when(test).then(
                pl.lit(
                    f"has {plain(p.column)} {show(p.value)} with {plain(p.other_column)} {show(p.other_value)}, "
                    f"like {count(p.rows, 'training row')} where chance would give {p.expected:,.0f}"
                )
            )
            for p, test in tests
        ]
        blank: dict[str, Values] = {
            name: pl.any_horizontal(False, *(test for p, test in tests if name in (p.column, p.other_column)))
            for name in batch.columns
        }
        failing = pl.any_horizontal(False, *(test for _, test in tests))
        return self.outcome(batch, failing, pl.coalesce(*reasons, pl.lit("")), "odd_combination", blank)

    def learned(self, state: list[OddPair]) -> pl.DataFrame:
        def told(name: str, value: object) -> str:
            return f"{plain(name)} = {show(value)}"

        pairs = [(told(p.column, p.value), told(p.other_column, p.other_value), p.rows, p.expected) for p in state]
        return pl.DataFrame(pairs, ["value", "with", "rows", "expected"] if pairs else None, orient="row")
