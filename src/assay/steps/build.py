"""Steps that build columns and tables: from an expression, by grouping, and from another table."""

from typing import Any, ClassVar

import polars as pl
from pydantic import Field

from assay.core.effects import Batch, Output, Reshape, Transform, Watch
from assay.core.errors import AssayError, located
from assay.core.expressions import aggregate_expression, columns_of, row_expression
from assay.core.names import HIDDEN, ROW, guarded, plain, unique_name
from assay.core.schema import Column, Schema, default_kind
from assay.core.selectors import Names, Selector
from assay.core.step import Step
from assay.core.table import Table
from assay.core.wording import listing
from assay.steps.reference_table import Reference, ReferenceStep
from assay.steps.select.by_name import meaning


def _new_name(name: str) -> str:
    if not name or name.startswith(HIDDEN):
        raise AssayError(f'the name "{name}" is not allowed. Choose another.')
    return guarded(name)


class Derive(Step):
    """Works out a column from a SQL expression over the row. A column that has the name already is replaced."""

    name: str = Field(description="The name of the column.", coerce_numbers_to_str=True)
    expression: str = Field(description="A SQL expression, such as price * quantity.", coerce_numbers_to_str=True)

    family = "build"
    takes_columns = False
    example: ClassVar[dict[str, Any]] = {"name": "monthly", "expression": "round(income / 12, 2)"}
    takes_empty = True

    def select(self, schema: Schema) -> list[str]:
        return columns_of(self.expression, schema)

    def fit(self, table: Table, columns: list[str]) -> None:
        target = table.schema.target
        if target and target.name in columns and target.name != guarded(self.name):
            table.note(f'"{self.name}" is made from the target: a model would learn the answer from it.')

    def apply(self, state: None, batch: Batch) -> Transform:
        name, values = _new_name(self.name), row_expression(self.expression, batch.schema)
        if name in batch.schema and batch.schema[name].role != "extra":
            old = batch.schema[name]
            # Classes that are written as numbers stay classes.
            about = {"kind": old.kind} if old.role == "target" and old.is_number and old.is_label else {}
            return Transform(self.expression, replace=[Output(name, values, about)], blanked="the expression gave none")
        origin = batch.columns[0] if len(batch.columns) == 1 else None
        return Transform(self.expression, add=[Output(name, values, {"origin": origin})])


class Aggregate(Step):
    """Replaces the rows of each group by one row of measures. Groups come in order of first appearance."""

    by: Names = Field([], description="The columns that make a group. Without them, the whole table is one.")
    measures: dict[str, str] = Field(
        {"count": "count(*)"}, min_length=1, description="From each new column's name to a SQL aggregate."
    )

    family = "build"
    takes_columns = False
    example: ClassVar[dict[str, Any]] = {"by": ["region"], "measures": {"people": "count(*)", "mean": "avg(income)"}}
    scope = "table"
    takes_empty = True

    def select(self, schema: Schema) -> list[str]:
        used = [name for text in self.measures.values() for name in columns_of(text, schema)]
        return list(dict.fromkeys([*self.by, *used]))

    def grouped_by(self, columns: list[str]) -> list[str]:
        return self.by

    def grouped_measures(self) -> dict[str, str]:
        return {guarded(name): text for name, text in self.measures.items()}

    def apply(self, state: None, batch: Batch) -> Reshape:
        by, measures = list(dict.fromkeys(self.by)), [pl.col(ROW).min()]
        for name, text in self.measures.items():
            with located(f'measure "{name}"'):
                if _new_name(name) in by:
                    raise AssayError("a column in `by` has that name. Choose another.")
                measures.append(aggregate_expression(text, batch.schema)[1].alias(guarded(name)))
        # The in-memory engine adds each group's values in row order, so sums are the same on every run.
        grouped = batch.frame.lazy().group_by(by or pl.lit(0).alias(HIDDEN)).agg(measures)
        frame = grouped.sort(ROW, *by).collect(engine="in-memory")
        target = batch.schema.target
        made = [
            Column(name, dtype, default_kind(dtype), "target" if target and target.name == name else "feature")
            for name, dtype in frame[list(map(guarded, self.measures))].schema.items()
        ]
        formula = ", ".join(f"{name} = {text}" for name, text in self.measures.items())
        return Reshape(frame, f"{formula} by {listing(by, 10)}" if by else formula, made)


class Join(ReferenceStep):
    """Adds the columns of the matching row in another table. Rows keep their order; those with no match get gaps."""

    columns: Names | Selector | None = Field(None, description="The other table's columns to add; all, without it.")
    multiply: bool = Field(False, description="Repeat a row that has several matches, instead of refusing.")

    family = "build"
    example: ClassVar[dict[str, Any]] = {
        "table": [{"region": "North", "tax": 0.2}, {"region": "South", "tax": 0.1}],
        "key": ["region"],
    }
    takes_empty = True

    def wanted(self, other: Schema, keys: list[str]) -> list[str]:
        named = other.names if self.columns is None else super(ReferenceStep, self).select(other)
        return [name for name in named if name not in keys]

    def fit(self, table: Table, columns: list[str]) -> Reference:
        found = super().fit(table, columns)
        if self.multiply or not found.frame[found.keys].is_duplicated().any():
            return found
        # A row that is listed twice gives one answer.
        return Reference(found.frame.unique(maintain_order=True), found.keys, found.columns, found.source)

    def apply(self, state: Reference, batch: Batch) -> Transform | Reshape:
        rows, matches = state.matches(batch.frame, self.key)
        if len(rows) > batch.frame.height and not self.multiply:
            key = batch.frame[self.key].row(rows.filter(rows.is_duplicated())[0])
            raise AssayError(
                f"the key {listing(key)} has several different rows in {state.source}, so rows would be multiplied. "
                "Make the key unique there, add columns to `key`, or set `multiply: true`."
            )
        unmatched = matches.is_null().filter(rows.is_first_distinct()) if self.multiply else matches.is_null()
        watch = [Watch(self.key[0], unmatched, "unmatched", f"without a match in {state.source}")]
        formula = f"from {state.source}, by {', '.join(map(plain, self.key))}"
        found = state.frame[[column.name for column in state.columns]][matches] if state.columns else pl.DataFrame()
        if not self.multiply:
            added = [Output(column.name, found[column.name], meaning(column)) for column in state.columns]
            return Transform(formula, add=added, watch=watch)
        frame, described = batch.frame[rows], []
        for column in state.columns:
            described.append(column.but(name=unique_name(column.name, frame.columns)))
            frame = frame.with_columns(found[column.name].alias(described[-1].name))
        return Reshape(frame, formula, described, watch)
