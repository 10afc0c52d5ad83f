"""The result of `prepare` and of `apply`."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import polars as pl

from assay.api.result import Result
from assay.core.findings import Finding
from assay.core.log import Notice
from assay.recipe.applied import Applied
from assay.recipe.fitted import Fitted
from assay.recipe.recipe import Recipe
from assay.report.blocks import Block, Text


@dataclass(repr=False)
class Outcome(Result):
    """An output table, the recipe that made it, and an account of every change."""

    fitted: Fitted
    applied: Applied
    findings: Sequence[Finding] = ()
    output: Path | None = None

    @property
    def frame(self) -> pl.DataFrame:
        return self.applied.frame

    @property
    def changes(self) -> pl.DataFrame:
        return self.applied.changes

    @property
    def rejects(self) -> pl.DataFrame:
        return self.applied.rejects

    @property
    def notices(self) -> list[Notice]:
        return self.applied.notices

    @property
    def recipe(self) -> Recipe:
        return self.fitted.recipe

    def brief(self) -> list[Block]:
        reading = self.applied.loaded.reading
        return [
            Text(f"{reading}"),
            *(Text(f"{s.spec()}") for s in self.recipe.steps),
            *(Text(f"{f}") for f in self.findings if f.status == "noted"),
            *(Text(f"{n.column} {n}") for n in self.notices),
            *(Text(f"{r}") for r in self.rejects.head(10).select("line", "reason").rows()),
        ]

    def to_json(self) -> dict[str, Any]:
        return {"findings": [asdict(f) for f in self.findings]}
