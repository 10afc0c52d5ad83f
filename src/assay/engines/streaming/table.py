"""A table in parts on disk. Its summaries are those of the local engine, merged, and are exact unless they say not."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial, reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import polars as pl

from assay.algorithms.threads import in_parallel
from assay.core.compact import compact
from assay.core.log import Log
from assay.core.names import RANK, ROW
from assay.core.notation.conventions import Conventions
from assay.core.schema import Schema
from assay.core.table import ROWS, Aggregate, Covariance, Moments, Stage, Table
from assay.engines.local import LocalTable, in_sample, sample_note, top_counts
from assay.engines.streaming import merging
from assay.engines.streaming.distinct import count_distinct
from assay.engines.streaming.quantiles import exact_quantiles
from assay.engines.streaming.scratch import Part, Scratch, by_key
from assay.engines.streaming.stages import run_stage

if TYPE_CHECKING:
    from assay.core.stored import Array

Answer = TypeVar("Answer")
View = Mapping[str, pl.Expr] | pl.Expr
"""Derived columns, or a filter."""
MOST_EXACT_QUANTILES = 10
_QUANTILE_SAMPLE = 200_000
_REMEMBERED_ROWS = 20_000


@dataclass(eq=False)
class StreamedTable(Table):
    """At least one part, in row order. A stage runs as soon as it is added, and writes only the columns it changes."""

    parts: list[Part]
    schema: Schema
    folder: Path | None = None
    """Where scratch files go."""
    seed: int = 0
    audit: bool = True
    conventions: Conventions = field(default_factory=Conventions)
    views: tuple[View, ...] = ()
    log: Log = field(default_factory=Log)
    notes: list[str] = field(default_factory=list)
    threads: int = 2
    """How many parts may be worked on at once. Memory grows with it."""

    @classmethod
    def of(
        cls, parts: Sequence[Part], schema: Schema, folder: Path | None, seed: int, conventions: Conventions
    ) -> StreamedTable:
        """A table of the schema's columns. Parts that hold one in a narrower type than the schema's are widened."""
        scratch, types = Scratch(folder), {column.name: column.dtype for column in schema}

        def fitted(part: Part) -> Part:
            narrow = {name: dtype for name, dtype in types.items() if part.chunks[name].types[name] != dtype}
            widened = scratch.part(part.load(narrow).cast(narrow)).chunks if narrow else {}  # type: ignore[arg-type]
            return Part(part.height, {name: part.chunks[name] for name in [*types, ROW]} | widened)

        return cls(list(map(fitted, parts)), schema, folder, seed, conventions=conventions)

    def load(self, part: Part, columns: Sequence[str]) -> LocalTable:
        """Some columns of one part, reading no more than they need."""
        needed, views = dict.fromkeys(columns), list[View]()
        for view in reversed(self.views):
            used = view if isinstance(view, pl.Expr) else {n: v for n, v in view.items() if n in needed}
            expressions = [used] if isinstance(used, pl.Expr) else used.values()
            needed = {name: None for name in needed if isinstance(used, pl.Expr) or name not in used}
            needed |= dict.fromkeys(name for expression in expressions for name in expression.meta.root_names())
            views.insert(0, used)
        frame = part.load(needed)
        for view in views:
            frame = frame.filter(view) if isinstance(view, pl.Expr) else frame.with_columns(**view)
        return LocalTable(frame[list(dict.fromkeys(columns))] if columns else frame, self.schema, self.seed)

    def _each(self, columns: Sequence[str], summary: Callable[[LocalTable], Answer]) -> Iterator[Answer]:
        return in_parallel(lambda part: summary(self.load(part, columns)), self.parts, self.threads)

    def _remembered(
        self, question: object, columns: Sequence[str], ask: Callable[[list[str]], Mapping[str, Answer]]
    ) -> dict[str, Answer]:
        """An answer for each column, asking only about those that have changed since the last time."""
        derived = {name for view in self.views if not isinstance(view, pl.Expr) for name in view}
        filtered = any(isinstance(view, pl.Expr) for view in self.views)

        def place(name: str) -> tuple[dict[Any, Any], object]:
            if filtered or name in derived:
                return {}, None
            return self.parts[0].chunks[name].known, (question, name, *(p.chunks[name].serial for p in self.parts))

        places = {name: place(name) for name in columns}
        if new := [name for name, (known, key) in places.items() if key not in known]:
            for name, answer in ask(new).items():
                places[name][0][places[name][1]] = answer
        return {name: known[key] for name, (known, key) in places.items()}

    def _added_up(self, keys: Sequence[str], counts: Iterator[dict[str, int]]) -> dict[str, int]:
        total = sum(map(Counter, counts), Counter[str]())
        return {key: total[key] for key in keys}

    @cached_property
    def height(self) -> int:
        filtered = any(isinstance(view, pl.Expr) for view in self.views)
        return sum(self._each([], lambda part: part.height) if filtered else (part.height for part in self.parts))

    @property
    def stored_columns(self) -> list[str]:
        """The schema's columns and the hidden ones."""
        derived = [name for view in self.views if not isinstance(view, pl.Expr) for name in view]
        return list(dict.fromkeys([*self.schema.names, *self.parts[0].chunks, *derived]))

    def missing(self, columns: Sequence[str]) -> dict[str, int]:
        if self.views:
            return self._added_up(columns, self._each(columns, lambda part: part.missing(columns)))
        return {name: sum(part.chunks[name].gaps[name] for part in self.parts) for name in columns}

    def matching(self, conditions: Mapping[str, pl.Expr]) -> dict[str, int]:
        read = [name for condition in conditions.values() for name in condition.meta.root_names()]
        return self._added_up(list(conditions), self._each(read, lambda part: part.matching(conditions)))

    def distinct(self, columns: Sequence[str]) -> dict[str, int]:
        def of(name: str) -> int:
            values = (self.load(part, [name]).frame[name] for part in self.parts)
            return count_distinct(values, len(self.parts) // 8 + 1, self.folder)

        return self._remembered("distinct", columns, partial(self._by_column, of))

    def _by_column(self, of: Callable[[str], Answer], columns: Sequence[str]) -> dict[str, Answer]:
        return dict(zip(columns, in_parallel(of, columns, self.threads), strict=True))

    def moments(self, columns: Sequence[str]) -> dict[str, Moments]:
        def ask(names: list[str]) -> dict[str, Moments]:
            parts = list(self._each(names, lambda part: part.moments(names)))
            return {name: merging.merged_moments(part[name] for part in parts) for name in names}

        return self._remembered("moments", columns, ask)

    def quantiles(self, columns: Sequence[str], shares: Sequence[float]) -> dict[str, list[float]]:
        size = max(10_000, min(_QUANTILE_SAMPLE, 4_000_000 // max(1, len(columns))))
        sample = LocalTable(self._sampled(size, columns), self.schema)
        if sample.height == self.height or not shares:
            return sample.quantiles(columns, shares)
        if len(shares) > MOST_EXACT_QUANTILES:
            # The inequality of Dvoretzky, Kiefer and Wolfowitz, at 99.9%.
            fewest = min((n for m in sample.moments(columns).values() if (n := m.count)), default=1)
            bound = math.sqrt(math.log(2 / 0.001) / (2 * fewest))
            self.note(
                f"Quantiles are from {sample.height:,} rows: each is within {bound:.2%} of its rank (99.9% sure)."
            )
            return sample.quantiles(columns, shares)

        def of(name: str) -> list[float]:
            def values() -> Iterator[pl.Series]:
                return (self.load(part, [name]).finite(name).drop_nulls() for part in self.parts)

            return exact_quantiles(values, sample.finite(name).drop_nulls(), shares)

        return self._remembered(("quantiles", *shares), columns, partial(self._by_column, of))

    def counts(self, columns: Sequence[str], most: int | None = None) -> dict[str, pl.DataFrame]:
        def tally(name: str) -> pl.DataFrame:
            pieces = (piece.drop_nulls(name).select(value=name, count=ROWS) for piece in self._grouped([name], {}))
            if most is None:
                return top_counts(pl.concat(pieces), None)
            return reduce(lambda top, piece: compact(top_counts(pl.concat([top, piece]), most)), pieces, empty(name))

        def empty(name: str) -> pl.DataFrame:
            return self.load(self.parts[0], [name]).frame.clear().select(value=name, count=pl.lit(0, pl.Int64))

        if most is None or most > _REMEMBERED_ROWS:
            return self._by_column(tally, columns)
        return self._remembered(("counts", most), columns, partial(self._by_column, tally))

    def groups(self, by: Sequence[str], measures: Mapping[str, tuple[Aggregate, str]] | None = None) -> pl.DataFrame:
        measures = measures or {}
        if all(function in merging.MERGEABLE for function, _ in measures.values()):
            pieces = self._grouped(by, measures)
        else:  # A median needs all values of its group at once, so memory grows with the largest group.
            frames = (self.load(part, [*by, *(column for _, column in measures.values())]).frame for part in self.parts)
            buckets = by_key(frames, by, len(self.parts), self.folder) if by and self.height else [pl.concat(frames)]
            pieces = (LocalTable(bucket, self.schema).groups(by, measures) for bucket in buckets)
        found = pl.concat(pieces)
        return found.sort(by, nulls_last=True) if by else found

    def _grouped(self, by: Sequence[str], measures: Mapping[str, tuple[Aggregate, str]]) -> Iterator[pl.DataFrame]:
        columns, wanted = [*by, *(column for _, column in measures.values())], merging.partial_measures(measures)
        partials = (self.load(part, columns).unsorted_groups(by, wanted) for part in self.parts)
        most = max(1_000, 2 * max(part.height for part in self.parts))
        return merging.merged_groups(partials, by, measures, most, len(self.parts) // 3 + 1, self.folder)

    def covariance(self, columns: Sequence[str]) -> Covariance:
        return merging.merged_covariance(self.load(part, columns).covariance(columns) for part in self.parts)

    def correlation_sums(self, moments: Mapping[str, Moments]) -> Array:
        return sum(self.load(part, list(moments)).correlation_sums(moments) for part in self.parts)  # type: ignore[return-value]

    def sample(self, most: int, columns: Sequence[str] | None = None) -> pl.DataFrame:
        rows = self._sampled(most, self.stored_columns if columns is None else columns)
        if rows.height < self.height:
            self.note(sample_note(rows.height, self.height))
        return rows

    def _sampled(self, most: int, columns: Sequence[str]) -> pl.DataFrame:
        chosen = in_sample(most, self.height, self.seed) if self.height > most else pl.lit(True)

        def ask(names: list[str]) -> dict[str, pl.Series]:
            picked = self._each([*names, ROW], lambda part: compact(part.frame.filter(chosen)[names]))
            return pl.concat(picked).head(most).rechunk().to_dict()

        names, rows = list(dict.fromkeys([*columns, ROW])), [part.chunks[ROW].serial for part in self.parts]
        if most > _REMEMBERED_ROWS:
            return pl.DataFrame(ask(names))
        return pl.DataFrame(self._remembered(("sample", most, self.seed, *rows), names, ask))

    def derive(self, values: Mapping[str, pl.Expr]) -> StreamedTable:
        read = [name for value in values.values() for name in value.meta.root_names()]
        schema = LocalTable(self.load(self.parts[0], read).frame.clear(), self.schema).derive(values).schema
        return replace(self, schema=schema, views=(*self.views, dict(values)))

    def where(self, condition: pl.Expr) -> StreamedTable:
        return replace(self, views=(*self.views, condition))

    def ranked(self, by: Sequence[str]) -> StreamedTable:
        table, scratch = self.settled(), Scratch(self.folder)
        parts, seen = [], None
        for part in table.parts:
            loaded = table.load(part, by)
            frame, sizes = loaded.ranked(by).frame, loaded.unsorted_groups(by, {})
            if seen is not None:
                earlier = frame.join(seen, by, "left", nulls_equal=True, maintain_order="left") if by else seen
                frame = frame.with_columns(pl.col(RANK) + earlier[ROWS].fill_null(0))
                sizes = pl.concat([seen, sizes])
            seen = sizes.group_by(by).sum() if by else sizes.sum()
            parts.append(Part(part.height, part.chunks | scratch.part(frame[[RANK]]).chunks))
        return replace(table, parts=parts)

    def settled(self) -> StreamedTable:
        """The same table with its derived columns and filters written out."""
        if not self.views:
            return self
        scratch = Scratch(self.folder)
        if any(isinstance(view, pl.Expr) for view in self.views):
            return replace(self, parts=list(self._each(self.stored_columns, lambda t: scratch.part(t.frame))), views=())
        derived = [name for view in self.views if not isinstance(view, pl.Expr) for name in view]
        new = self._each(derived, lambda part: scratch.part(part.frame).chunks)
        return replace(
            self, parts=[Part(p.height, p.chunks | n) for p, n in zip(self.parts, new, strict=True)], views=()
        )

    def described(self, schema: Schema) -> StreamedTable:
        return replace(self, schema=schema)

    def then(self, stage: Stage) -> StreamedTable:
        table = self.settled()
        parts, log = run_stage(stage, table.parts, partial(stage, audit=self.audit), self.folder, self.threads)
        return replace(table, parts=parts, schema=stage.schema, log=self.log + log)

    def batches(self) -> Iterator[pl.DataFrame]:
        return (self.load(part, [*self.schema.names, ROW]).frame for part in self.parts)
