"""A plan as a list of matches to accept or decline."""

from dataclasses import dataclass

import polars as pl

from assay.integration.plan import ColumnPlan, DropPlan, PairPlan, Plan

MOST_OPEN_PAIRS = 200


@dataclass(frozen=True)
class Decision:
    """One entry of a plan, which `decide` changes in place."""

    source: str
    entry: ColumnPlan | PairPlan | DropPlan
    needed: bool = False
    """Rows are matched by it, so it cannot be declined."""

    @property
    def accepted(self) -> bool | None:
        """None for two records that nobody has decided on."""
        if isinstance(self.entry, PairPlan):
            return self.entry.same if self.entry.enabled else None
        return self.entry.enabled

    def decide(self, accepted: bool) -> None:
        if isinstance(self.entry, PairPlan):
            self.entry.enabled, self.entry.same = True, accepted
        else:
            self.entry.enabled = accepted


def column_decisions(plan: Plan) -> list[Decision]:
    """The columns of later sources, matched or not, and the columns to leave out. What was not made comes first."""
    found = [
        Decision(source.name, entry, entry.enabled and entry.into in (*source.key, *source.similar))
        for source in plan.sources[1:]
        for entry in source.columns
    ]
    return sorted([*found, *(Decision("", drop) for drop in plan.drop)], key=lambda decision: decision.entry.enabled)


def pair_decisions(plan: Plan) -> list[Decision]:
    return [Decision(source.name, pair) for source in plan.sources for pair in source.pairs]


def with_suggestions(plan: Plan, suggestions: pl.DataFrame) -> Plan:
    """The plan with the doubtful pairs that a replay of it found, as far as there is room for open ones."""
    plan = Plan.of(plan)
    for source in plan.sources:
        known = {(pair.this, pair.that) for pair in source.pairs}
        room = max(0, MOST_OPEN_PAIRS - sum(not pair.enabled for pair in source.pairs))
        found = suggestions.filter(source=source.name, kind="pair").head(len(known) + room)["this", "that", "reason"]
        new = [PairPlan(this=a, that=b, enabled=False, reason=why) for a, b, why in found.rows() if (a, b) not in known]
        source.pairs = [*source.pairs, *new[:room]]
    return plan
