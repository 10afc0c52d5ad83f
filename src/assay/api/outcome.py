"""The result of `prepare` and of `apply`."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import polars as pl

from assay.api.result import Result
from assay.core.errors import StrictError
from assay.core.findings import Finding
from assay.core.log import Notice
from assay.core.wording import count
from assay.recipe.applied import Applied
from assay.recipe.fitted import Fitted
from assay.recipe.recipe import Recipe
from assay.report import account
from assay.report.blocks import Block, Page, Section, Text


@dataclass(repr=False)
class Outcome(Result):
    """An output table, the recipe that made it, and an account of every change."""

    fitted: Fitted
    applied: Applied
    findings: Sequence[Finding] = ()
    replayed: bool = False
    output: Path | str | None = None
    folder: Path | None = None

    @property
    def frame(self) -> pl.DataFrame:
        """The output table."""
        return self.applied.frame

    @property
    def changes(self) -> pl.DataFrame:
        """Every cell that was filled, capped, corrected or blanked: `row`, `column`, `old`, `new`, `step`, `reason`."""
        return self.applied.changes

    @property
    def rejects(self) -> pl.DataFrame:
        """Every row that was set aside or listed, whole, with its line and reason."""
        return self.applied.rejects

    @property
    def notices(self) -> list[Notice]:
        """Unparsed values and, on replay, unseen levels, new gaps and drift."""
        return self.applied.notices

    @property
    def recipe(self) -> Recipe:
        """The steps with their reasons. Suggestions are among them, not enabled."""
        return self.fitted.recipe

    @property
    def set_aside(self) -> bool:
        """Whether a row was malformed or failed a quality step, or a value could not be read: what `--strict` asks."""
        return self.applied.faulty_rows > 0 or any(notice.kind == "blanked" for notice in self.notices)

    def check_strictly(self) -> None:
        if self.set_aside:
            raise StrictError("a row was set aside, or a value could not be read. See `rejects` and `changes`.", self)

    def brief(self) -> list[Block]:
        applied, source, steps = self.applied, self.applied.source, self.fitted.steps
        cells = dict(applied.change_counts.group_by("step").agg(pl.col("cells").sum()).iter_rows())
        blocks = account.reading_blocks(applied.reading, source.height, len(source.schema), most=8)
        if self.replayed:
            names = ", ".join(fitted.step.step for fitted in steps if not fitted.step.training_only)
            blocks.append(Text(names or "no steps", lead="Replayed:"))
        else:
            where = f"{self.folder / 'recipe.yaml'}" if self.folder else "the recipe"
            blocks += [
                Section("Applied", account.step_lines(steps, cells)),
                Section(f"Suggested, not applied (enable in {where})", account.suggestion_lines(self.recipe.steps)),
                Section("Noted", account.noted_lines(self.findings)),
            ]
        blocks += [
            Section("To check", account.notice_lines(self.notices, most=15)),
            Section("Rows set aside or listed", account.reject_lines(applied.first_rejects, applied.reject_count)),
        ]
        shape = f"{count(applied.table.height, 'row')} × {count(len(applied.schema), 'column')}"
        changed = f"{count(sum(cells.values()), 'cell')} changed"
        if self.output is None:
            return [*blocks, Section(f"Result: {shape}; {changed}", [account.preview(applied.head)])]
        return [
            *blocks,
            Text(""),
            Text(f"{shape}; {changed}. The account is in {self.folder}", "good", f"Wrote {self.output}:"),
        ]

    def page(self) -> Page:
        from assay.report.run import run_page

        return run_page(self.fitted, self.applied, self.findings, replayed=self.replayed)

    def to_json(self) -> dict[str, Any]:
        applied = self.applied
        return {
            "output": self.output,
            "run": self.folder,
            "replayed": self.replayed,
            "rows": applied.table.height,
            "columns": applied.schema.names,
            "target": self.recipe.target,
            "goal": self.recipe.goal,
            "reading": asdict(applied.reading),
            "steps": [step.spec() for step in self.recipe.steps],
            "findings": [asdict(finding) for finding in self.findings],
            "notices": [asdict(notice) for notice in self.notices],
            "changed_cells": applied.change_counts["cells"].sum(),
            "changes": applied.change_counts,
            "rejected_rows": applied.reject_count,
            "first_rejects": applied.first_rejects.select("line", "row", "step", "reason", "kept").head(10),
        }
