"""A recipe being proposed."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import polars as pl

from assay.core.findings import Finding
from assay.core.notation.missing import is_marker
from assay.core.notation.tidying import plainly_tidy
from assay.core.step import Step
from assay.core.table import Table
from assay.recipe.fitter import Fitter

SAMPLE = 20_000
_FEW_LABELS = 30


def _plain(labels: Mapping[str, pl.Series]) -> dict[str, list[str]]:
    few = {name: values.to_list() for name, values in labels.items() if 0 < len(values) < _FEW_LABELS}
    return {name: values for name, values in few.items() if plainly_tidy(values) and not any(map(is_marker, values))}


class Draft(Fitter):
    """A fit that the advisor adds to. `table` is always the data after the steps that were applied so far."""

    def __init__(
        self,
        table: Table,
        target: str | None,
        keep: Collection[str] = (),
        labels: Mapping[str, pl.Series] | None = None,
    ) -> None:
        super().__init__(table, target)
        self.keep = [table.schema.find(name) for name in keep]
        """Columns that the user wants in the output, though they are ids."""
        self.findings: list[Finding] = []
        self._sampled: tuple[Table, pl.DataFrame] | None = None
        self._listed = None if labels is None else (self.table, _plain(labels))

    @property
    def sample(self) -> pl.DataFrame:
        """Up to `SAMPLE` rows of `table`, with `ROW`. Discover on these, then verify on the table's summaries."""
        if self._sampled is None or self._sampled[0] is not self.table:
            self._sampled = (self.table, self.table.sample(SAMPLE))
        return self._sampled[1]

    @property
    def plain_labels(self) -> dict[str, list[str]]:
        """In a short table, the values of the text columns that have few, none of them untidy or a missing marker.

        Queries cost more than rows there, and this one spares such columns most of theirs.
        """
        if self._listed is None or self._listed[0] is not self.table:
            names = [column.name for column in self.table.schema if column.dtype == pl.String]
            some = pl.all().unique().drop_nulls().head(_FEW_LABELS).implode()
            lists = self.sample[names].select(some) if names and self.table.height <= SAMPLE else ()
            self._listed = (self.table, _plain({values.name: values[0] for values in lists}))
        return self._listed[1]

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
