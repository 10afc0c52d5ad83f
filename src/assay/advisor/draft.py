"""A recipe being proposed."""

from collections.abc import Collection
from dataclasses import replace

import polars as pl

from assay.core.findings import Finding
from assay.core.step import Step
from assay.core.table import Table
from assay.recipe.fitter import Fitter

SAMPLE = 20_000


class Draft(Fitter):
    """A fit that the advisor adds to. `table` is always the data after the steps that were applied so far."""

    def __init__(self, table: Table, target: str | None, keep: Collection[str] = ()) -> None:
        super().__init__(table, target)
        self.keep = [table.schema.find(name) for name in keep]
        """Columns that the user wants in the output, though they are ids."""
        self.findings: list[Finding] = []
        self._sampled: tuple[Table, pl.DataFrame] | None = None

    @property
    def sample(self) -> pl.DataFrame:
        """Up to `SAMPLE` rows of `table`, with `ROW`. Discover on these, then verify on the table's summaries."""
        if self._sampled is None or self._sampled[0] is not self.table:
            self._sampled = (self.table, self.table.sample(SAMPLE))
        return self._sampled[1]

    def apply(self, step: Step, *findings: Finding) -> None:
        """Add a step that is near certain, with the findings behind it. They are its reason unless it has one."""
        self._propose(step, findings, enabled=True)

    def suggest(self, step: Step, *findings: Finding) -> None:
        """Add a doubtful step, disabled."""
        self._propose(step, findings, enabled=False)

    def note(self, finding: Finding) -> None:
        """Record a finding that no step deals with."""
        self.findings.append(finding)

    def _propose(self, step: Step, findings: Collection[Finding], enabled: bool) -> None:
        reason = step.reason or " ".join(finding.message for finding in findings)
        self.add(step.model_copy(update={"reason": reason} | ({} if enabled else {"enabled": False})))
        self.findings += [replace(f, status="applied" if enabled else "suggested", step=step.step) for f in findings]
