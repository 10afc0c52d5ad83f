"""A table on Spark. Its summaries are exact, and are the only part of it that reaches the driver."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import polars as pl

from assay.core.chance import uniform
from assay.core.expressions.calls import Call
from assay.core.log import Log
from assay.core.names import HIDDEN, RANK, ROW, plain
from assay.core.notation.conventions import Conventions
from assay.core.schema import Schema
from assay.core.stored import Array
from assay.core.table import ROWS, Aggregate, Covariance, Moments, Stage, Table
from assay.engines.local import LocalTable, in_sample, sample_note, top_counts
from assay.engines.spark import aggregates, jobs
from assay.engines.spark.delivery import Pieces
from assay.engines.spark.jobs import Packed
from assay.engines.spark.kept import KEPT, Kept, kept_record
from assay.engines.spark.quantiles import Bracket, Found, exact_quantiles
from assay.engines.spark.rows import Derived, Filtered, Ranked, Rows
from assay.engines.spark.stages import after_stage
from assay.engines.streaming.merging import merged_covariance, merged_moments

Answer = TypeVar("Answer")
_FUNCTIONS = {"mean": "avg", "median": "quantile", "std": "stddev", "distinct": "count"}


def _total(numbers: list[Any]) -> Any:
    return sum(numbers)


@dataclass(eq=False)
class SparkTable(Table):
    """A row-scope stage is only noted when it is added. It runs in the passes that need it."""

    rows: Rows
    schema: Schema
    seed: int = 0
    conventions: Conventions = field(default_factory=Conventions)
    notes: list[str] = field(default_factory=list)
    on_spark = True

    @property
    def log(self) -> Log:  # type: ignore[override]
        return self.rows.settled().log

    def _local(self) -> LocalTable:
        """The same table with no rows."""
        return LocalTable(pl.DataFrame(schema=self.rows.types), self.schema)

    def _merged(
        self,
        columns: Sequence[str],
        summary: Callable[[LocalTable], Answer],
        merge: Callable[[list[Answer]], Answer],
        annotation: Any,
    ) -> Answer:
        """The local engine's summary of each part, merged in the order of the parts, and so the same on every run."""
        (frame, load), parts = self.rows.passing(columns), len(self.rows.spread.starts)
        found = jobs.answers(frame, lambda part: summary(LocalTable(load(part), Schema([]))), annotation, merge, parts)
        return merge(found or [summary(self._local())])

    def _remembered(
        self, what: Any, columns: Sequence[str], work_out: Callable[[list[str]], Mapping[str, Answer]]
    ) -> dict[str, Answer]:
        known = self.rows.known.setdefault(what, {})
        if new := [name for name in dict.fromkeys(columns) if name not in known]:
            known |= work_out(new)
        return {name: known[name] for name in columns}

    @property
    def height(self) -> int:
        rows = self.rows
        while rows.parent and rows.operation and rows.operation.keeps_rows:
            rows = rows.parent
        if rows.kept:
            return sum(part.height for part in rows.kept.accounts)
        if "height" not in rows.known:
            rows.known["height"] = replace(self, rows=rows)._merged([], lambda part: part.height, _total, int)
        return int(rows.known["height"])

    def missing(self, columns: Sequence[str]) -> dict[str, int]:
        if kept := self.rows.kept:
            return {name: sum(part.gaps.get(name, 0) for part in kept.accounts) for name in columns}
        return self._remembered("missing", columns, lambda new: self.matching({n: pl.col(n).is_null() for n in new}))

    def distinct(self, columns: Sequence[str]) -> dict[str, int]:
        return self._remembered("distinct", columns, lambda new: aggregates.distinct_values(self.rows, new))

    def matching(self, conditions: Mapping[str, pl.Expr]) -> dict[str, int]:
        def total(parts: list[dict[str, int]]) -> dict[str, int]:
            counted = sum(map(Counter, parts), Counter[str]())
            return {key: counted[key] for key in conditions}

        read = [name for condition in conditions.values() for name in condition.meta.root_names()]
        return self._merged(read, lambda part: part.matching(conditions), total, dict[str, int]) if conditions else {}

    def moments(self, columns: Sequence[str]) -> dict[str, Moments]:
        def total(parts: list[dict[str, Moments]]) -> dict[str, Moments]:
            return {name: merged_moments(part[name] for part in parts) for name in parts[0]}

        return self._remembered(
            "moments", columns, lambda new: self._merged(new, lambda part: part.moments(new), total, dict[str, Moments])
        )

    def quantiles(self, columns: Sequence[str], shares: Sequence[float]) -> dict[str, list[float]]:
        def look(asked: dict[Bracket, int]) -> list[Found]:
            names = list(dict.fromkeys(bracket.column for bracket in asked))

            def seen(part: LocalTable) -> list[Found]:
                ordered = {name: part.finite(name).drop_nulls().sort() for name in names}
                start = part.frame.select(uniform(pl.col(ROW).first(), len(asked))).item() or 0
                return [Found.of(ordered[bracket.column], bracket, every, start) for bracket, every in asked.items()]

            return self._merged(
                names, seen, lambda parts: list(map(Found.total, zip(*parts, strict=True))), list[Found]
            )

        return self._remembered(tuple(shares), columns, lambda new: exact_quantiles(look, new, shares, self.height))

    def counts(self, columns: Sequence[str], most: int | None = None) -> dict[str, pl.DataFrame]:
        cap = jobs.MOST_ROWS // max(1, len(columns)) if most is None else most

        def tallies(new: list[str]) -> dict[str, pl.DataFrame]:
            return aggregates.commonest_values(self.rows, new, cap + (most is None))

        whole = self.rows.known.setdefault("every count", {})
        found = whole | self._remembered(("counts", most, cap), [n for n in columns if n not in whole], tallies)
        whole |= {name: tally for name, tally in found.items() if tally.height < cap}
        for name in columns:
            if most is None and found[name].height > cap:
                self.note(f'Learned from the {cap:,} commonest values of "{plain(name)}".')
        return {name: top_counts(found[name], cap) for name in columns}

    def groups(self, by: Sequence[str], measures: Mapping[str, tuple[Aggregate, str]] | None = None) -> pl.DataFrame:
        calls, measures = {ROWS: Call("count", (pl.col(ROW),))}, measures or {}
        for name, (function, column) in measures.items():
            values = (
                pl.col(column) if function in ("count", "distinct", "min", "max") else pl.col(column).cast(pl.Float64)
            )
            calls[name] = Call(_FUNCTIONS.get(function, function), (values,), function == "distinct")
        grouping = aggregates.Grouping({name: pl.col(name) for name in by}, calls, self.rows.types)
        found = grouping.finished(jobs.capped(grouping.on(self.rows)))
        found = found.with_columns(pl.col(name).fill_null(0) for name, (f, _) in measures.items() if f == "sum")
        return found.sort(by, nulls_last=True) if by else found

    def covariance(self, columns: Sequence[str]) -> Covariance:
        def plainly(found: Covariance) -> tuple[int, Array, Array]:
            return found.count, found.means, found.matrix

        def total(parts: list[tuple[int, Array, Array]]) -> tuple[int, Array, Array]:
            return plainly(merged_covariance(Covariance(*part) for part in parts))

        return Covariance(
            *self._merged(columns, lambda part: plainly(part.covariance(columns)), total, tuple[int, Array, Array])
        )

    def correlation_sums(self, moments: Mapping[str, Moments]) -> Array:
        return self._merged(list(moments), lambda part: part.correlation_sums(moments), _total, Array)

    def sample(self, most: int, columns: Sequence[str] | None = None) -> pl.DataFrame:
        chosen = in_sample(most, self.height, self.seed) if self.height > most else pl.lit(True)
        names = list(dict.fromkeys([*(self.rows.types if columns is None else columns), ROW]))

        def fetch(new: list[str]) -> dict[str, pl.Series]:
            return (
                self._merged(new, lambda part: part.frame.filter(chosen), pl.concat, Packed)
                .head(most)
                .rechunk()
                .to_dict()
            )

        rows = pl.DataFrame(self._remembered(("sample", most, self.seed), names, fetch))
        if rows.height < self.height:
            self.note(sample_note(rows.height, self.height))
        return rows

    def derive(self, values: Mapping[str, pl.Expr]) -> SparkTable:
        empty = self._local().derive(values)
        return replace(self, rows=self.rows.after(Derived(dict(values)), empty.frame.schema), schema=empty.schema)

    def where(self, condition: pl.Expr) -> SparkTable:
        return replace(self, rows=self.rows.after(Filtered(condition), self.rows.types))

    def ranked(self, by: Sequence[str]) -> SparkTable:
        by, spread = list(by), self.rows.spread

        def sizes(part: LocalTable) -> pl.DataFrame:
            return part.frame.with_columns(spread.parts_of(part.frame[ROW])).group_by(HIDDEN, *by).len(RANK)

        size = pl.col(RANK).cast(pl.Int64)
        before = size.cum_sum() - size
        counted = self._merged(by, sizes, pl.concat, Packed).with_columns(before.over(by) if by else before)
        return replace(self, rows=self.rows.after(Ranked(by, counted), {**self.rows.types, RANK: pl.Int64()}))

    def described(self, schema: Schema) -> SparkTable:
        return replace(self, schema=schema)

    def then(self, stage: Stage) -> SparkTable:
        return replace(self, rows=after_stage(self.rows, self.schema, stage), schema=stage.schema)

    def batches(self) -> Pieces:
        frame, load = self.rows.settled().passing(self.schema.names)
        return Pieces(frame, load, self._local().frame[load.columns], self.rows.spread, self.rows.in_order)

    def beside(
        self, other: SparkTable, columns: Sequence[str], make: Callable[[pl.DataFrame], pl.DataFrame]
    ) -> SparkTable:
        """With the columns that `make` gives for some `columns` of another table, which has the same rows."""
        (ours, load), (theirs, load_theirs) = self.rows.passing(self.schema.names), other.rows.passing(columns)
        made = jobs.each(
            theirs, lambda got: [{"part": got["part"], "rows": jobs.packed(make(load_theirs(got)))}], jobs.PIECES
        )
        sides = (side.repartition(self.rows.spread.tasks, "part") for side in (ours, made.toDF("part", "made")))

        def joined(record: jobs.Record) -> list[jobs.Record]:
            return [kept_record(record["part"], load(record).hstack(jobs.unpacked(record["made"])), [])]

        empty = self._local().derive({values.name: pl.lit(values) for values in make(other._local().frame)})
        types = {name: empty.frame.schema[name] for name in [*empty.schema.names, ROW]}
        kept = Kept(jobs.each(next(sides).join(next(sides), "part"), joined, KEPT))
        return replace(self, rows=self.rows.replaced(kept, types, in_order=False), schema=empty.schema)
