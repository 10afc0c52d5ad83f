"""`profile`: what a table holds, and what is wrong with it."""

from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Unpack

import polars as pl

from assay.advisor.draft import Draft
from assay.advisor.propose import propose
from assay.api.inputs import warn_of_malformed
from assay.api.outputs import Output
from assay.api.result import Result
from assay.core.findings import Finding
from assay.core.names import plain
from assay.core.table import Table
from assay.core.wording import listing, percent, show
from assay.io import Data, Reading, ReadKeywords, ReadOptions
from assay.io.sources import check_output
from assay.profiling.columns import ColumnProfile, profile_columns
from assay.profiling.quality import Score, quality_scores
from assay.profiling.table import Correlations, confirmed_hierarchies, correlations, repeated_rows
from assay.recipe.sources import Engine, Resources, open_source
from assay.report import account
from assay.report.blocks import Block, Figures, Page, Section, Text
from assay.report.columns import column_cards, column_table, correlation_blocks, gap_blocks, overview
from assay.report.quality import score_blocks, score_grid

_CLOSE = 0.95


@dataclass(repr=False)
class Profile(Result):
    """Statistics, findings and quality scores.

    The statistics are of the values as they are meant, which is what `--goal clean` gives: amounts and dates are
    parsed, missing markers count as gaps, and near-certain misspellings are merged.
    """

    reading: Reading
    draft: Draft

    @property
    def table(self) -> Table:
        return self.draft.cleaned

    @property
    def findings(self) -> list[Finding]:
        return self.draft.findings

    @cached_property
    def profiles(self) -> list[ColumnProfile]:
        return profile_columns(self.table)

    @property
    def columns(self) -> pl.DataFrame:
        """One row a column: its kind, gaps, distinct values, statistics and outliers."""
        return column_table(self.profiles).with_columns(column=pl.Series([plain(n) for n in self.table.schema.names]))

    @cached_property
    def correlations(self) -> Correlations:
        return correlations(self.table)

    @cached_property
    def repeated_rows(self) -> int:
        return repeated_rows(self.table)

    @cached_property
    def quality(self) -> list[Score]:
        """The six quality scores, as read and as `prepare` would leave them."""
        return quality_scores(self.findings, self.draft.source, self.table)

    @cached_property
    def hierarchies(self) -> list[list[str]]:
        """Columns that nest, such as country, state and city; each list from coarse to fine."""
        return confirmed_hierarchies(self.table)

    @property
    def classes(self) -> dict[Any, int]:
        """The rows of each class, if the target has classes."""
        target = self.table.schema.target
        return dict(self.table.counts([target.name], 100)[target.name].rows()) if target and target.is_label else {}

    def brief(self) -> list[Block]:
        return [
            *account.reading_blocks(self.reading, self.table.height, len(self.profiles), most=8),
            Section("Columns", [overview(self.profiles, most=100)]),
            Section("Across columns", self._across()),
            Section("Findings", account.finding_lines(self.findings)),
            Section("Quality", [score_grid(self.quality, "cleaned")]),
        ]

    def page(self) -> Page:
        table, gaps = self.table, sum(profile.missing for profile in self.profiles)
        figures = {
            "rows": f"{table.height:,}",
            "columns": f"{len(self.profiles):,}",
            "cells missing": percent(gaps / max(1, table.height * len(self.profiles))),
            "repeated rows": f"{self.repeated_rows:,}",
            "findings": f"{len(self.findings):,}",
        }
        blocks: list[Block] = [
            Figures(figures),
            Section("Findings", account.finding_lines(self.findings) or [Text("Nothing was found.", "good")]),
            Section("Quality", score_blocks(self.quality, "cleaned")),
            Section("Reading", account.reading_blocks(self.reading, table.height, len(self.profiles))),
            Section("Columns", [overview(self.profiles, most=5_000), *column_cards(table, self.profiles)]),
            Section("Gaps", gap_blocks(table)),
            Section("Across columns", [*self._across(), *correlation_blocks(self.correlations)]),
        ]
        return Page(self.reading.source, "Profiled by assay. Nothing was changed.", blocks)

    def _across(self) -> list[Block]:
        total = sum(self.classes.values())
        lines = {
            "Classes:": [f"{show(value)} {rows:,} ({percent(rows / total)})" for value, rows in self.classes.items()],
            "Hierarchies:": [" > ".join(names) for names in self.hierarchies],
            "Closely correlated:": [f"{a} and {b} ({r:.3f})" for a, b, r in self.correlations.strongest(_CLOSE)],
        }
        return [Text(listing(items, 6, quote=False), lead=lead) for lead, items in lines.items() if items]

    def to_json(self) -> dict[str, Any]:
        columns = [
            {"name": row.pop("column"), **row, "span": profile.span, "commonest": profile.commonest}
            for row, profile in zip(self.columns.to_dicts(), self.profiles, strict=True)
        ]
        return {
            "reading": asdict(self.reading),
            "rows": self.table.height,
            "columns": columns,
            "repeated_rows": self.repeated_rows,
            "classes": self.classes,
            "correlations": [{"columns": [a, b], "r": r} for a, b, r in self.correlations.strongest(0.5)],
            "hierarchies": self.hierarchies,
            "quality": {
                s.dimension: {"before": s.before, "after": s.after, "evidence": s.evidence} for s in self.quality
            },
            "findings": [asdict(finding) for finding in self.findings],
        }


def profile(
    data: Data,
    *,
    target: str | None = None,
    report: Output = None,
    memory_limit: int | str | None = None,
    engine: Engine | None = None,
    master: str | None = None,
    seed: int = 0,
    **read: Unpack[ReadKeywords],
) -> Profile:
    """Describe a table and find what is wrong with it, changing nothing.

    >>> import polars as pl
    >>> found = profile(pl.DataFrame({"price": ["$1,200", "$300", None]}))
    >>> found.columns.select("kind", "missing", "mean").row(0)
    ('numeric', 1, 750.0)
    """
    if report is not None:
        check_output(Path(report), [data])
    resources = Resources(memory_limit, engine=engine, master=master)
    loaded, table = open_source(data, ReadOptions(**read), seed=seed, resources=resources, audit=False)
    warn_of_malformed(loaded.reading.source, loaded.malformed, loaded.malformed_count)
    result = Profile(loaded.reading, propose(table, target, "clean", replayed=False))
    if report is not None:
        result.save_report(report)
    return result
