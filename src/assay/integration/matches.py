"""A column of a source beside the column of the result that it may go into."""

from dataclasses import dataclass, replace
from functools import cached_property

from assay.core.names import plain
from assay.core.notation.units import is_currency
from assay.integration import codings
from assay.integration.conforming import converted, convertible
from assay.integration.evidence import overlap
from assay.integration.names import is_id
from assay.integration.plan import ColumnPlan
from assay.integration.sources import Field


@dataclass(frozen=True)
class Match:
    target: Field
    field: Field
    entry: ColumnPlan
    strength: float = 0
    warning: str = ""

    def said(
        self, reason: str, *, sure: bool = True, strength: float = 0, warning: str = "", **more: object
    ) -> "Match":
        entry = self.entry.model_copy(update={"reason": reason, "enabled": sure, **more})
        return replace(self, entry=entry, strength=self.named + strength, warning=warning)

    @cached_property
    def named(self) -> float:
        """How alike the two names are."""
        return self.target.likeness(self.field)

    def meets(self, other: "Match") -> bool:
        """Whether the two matches claim one column."""
        return self.target.name == other.target.name or self.field.name == other.field.name

    @cached_property
    def converted(self) -> Field:
        """The column in the terms of its target, as far as it converts."""
        if obstacle(self.target, self.field):
            return self.field
        return converted(self.field, self.entry, self.target, self.field.name)


def obstacle(target: Field, field: Field) -> str | None:
    """Why the units of two columns keep them apart, if they do."""
    if target.unit and field.unit and convertible(field.unit, target.unit) is None:
        if is_currency(target.unit) and is_currency(field.unit):
            return f"It is in {field.unit}, not {target.unit}. To merge them, give the rate as `factor`."
        return f"It is in {field.unit}, which does not convert to {target.unit}."
    for measured, other in ((target, field), (field, target)):
        if measured.unit and other.is_text and other.values.count():
            return f"One is in {measured.unit}, and the other could not be read as numbers in one unit."
    return None


def as_written(target: Field, field: Field, *, as_key: bool = False) -> Match:
    """A match with the changes of spelling that need no matched rows: those of numbered ids, and of codes.

    Only `as_key` may an id change its prefix, as from 7 to C-007.
    """
    match = Match(target, field, ColumnPlan(column=plain(field.name), into=plain(target.name)))
    if respelt := _renumbered(match, as_key):
        return respelt
    if match.named and (codes := codings.by_spelling(target, field)):
        return match.said("", codes=codes)
    return match


def _renumbered(match: Match, as_key: bool) -> Match | None:
    target, field = match.target, match.field
    if not (target.is_text or (field.is_text and is_id(target.name))):  # A postal code keeps its leading zeros.
        return None
    ours, theirs = field.numbering, target.numbering
    if not (ours and theirs) or (ours == theirs and field.is_text and target.is_text):
        return None
    short, long = sorted(("".join(filter(str.isalpha, prefix.lower())) for prefix, _ in (ours, theirs)), key=len)
    # C may be CUST, or be left out, but it is not P.
    if short != long and not (as_key and long.startswith(short) and (is_id(field.name) or is_id(target.name))):
        return None
    if len(target.distinct) < target.values.filter(target.keys.is_not_null()).n_unique():
        return None
    respelt = match.said("", prefix=ours[0])
    if respelt.converted.values.n_unique() < field.values.n_unique() and field.uniqueness >= 0.9:
        return None
    return respelt if short == long or overlap(target, respelt.converted) else None


def one_to_one(matches: list[Match]) -> list[Match]:
    """The best matches such that each column is in one at most. Sure ones come first; a tie is only suggested."""
    chosen: list[Match] = []
    taken: set[tuple[bool, str]] = set()

    def rank(match: Match) -> tuple[bool, bool, float]:
        return match.entry.enabled, match.field.name == match.target.name, match.strength

    def sides(match: Match) -> set[tuple[bool, str]]:
        return {(True, match.target.name), (False, match.field.name)}

    ordered = sorted(matches, key=rank, reverse=True)
    for place, match in enumerate(ordered):
        if taken.isdisjoint(sides(match)):
            rivals = (m for m in ordered[place + 1 :] if rank(m) == rank(match) and taken.isdisjoint(sides(m)))
            if match.entry.enabled and any(sides(rival) & sides(match) for rival in rivals):
                match = match.said(f"{match.entry.reason} Another column fits as well.", sure=False)
            chosen.append(match)
            taken |= sides(match)
    return chosen
