"""Decides what the rows of a source are matched on, and what its grain is."""

from dataclasses import dataclass, field, replace
from itertools import combinations, product

from assay.core.errors import AssayError, UsageError, located
from assay.core.names import loose, plain
from assay.core.wording import count
from assay.integration.candidates import NEARLY_UNIQUE, Candidate, identifies, is_finer, is_telling
from assay.integration.columns import Match, as_written, judged, one_to_one
from assay.integration.conforming import find
from assay.integration.evidence import NO_PAIRS, is_dense, overlap, overlapping
from assay.integration.names import SAME, is_id, is_lasting, is_period, words
from assay.integration.plan import Grain
from assay.integration.sources import Field, Fields

_MOST_PARTS = 7


@dataclass
class Choice:
    key: list[Match] = field(default_factory=list)
    similar: list[Match] = field(default_factory=list)
    grain: Grain = "same"
    reason: str = ""
    doubt: str = ""
    """On a key that was passed over."""


class Chooser:
    """Two tables, and the columns that they seem to share before any row is matched."""

    def __init__(self, left: Fields, right: Fields) -> None:
        self.left, self.right = left, right
        common, ids = overlapping(left, right), {name for name in (*left, *right) if is_id(name)}
        self.possible = [
            match
            for a, b in product(left.values(), right.values())
            if a.likeness(b) or (a.name in ids and b.name in ids) or (a.name, b.name) in common
            if (match := as_written(a, b)).named or identifies(match) or is_telling(match)
        ]
        shared = {m.target.name: m for m in one_to_one(list(filter(None, map(_shared, self.possible))))}
        self.shared = [shared[name] for name in left if name in shared and shared[name].entry.enabled]
        self.alike = len(self.shared) >= 0.75 * max(len(left), len(right))
        """Whether the two have much the same columns, so that they may be parts of one table."""
        self._doubts: list[str] = []

    def given(self, keys: list[str], places: tuple[str, str]) -> Choice:
        """The user's key. Each part is a name in either table, or several names with `=` between."""
        return self._keyed(Candidate([self._named(key, places) for key in keys]), "The key was given.")

    def _named(self, key: str, places: tuple[str, str]) -> Match:
        names = [key] if _called([key], self.left | self.right) else key.split("=")
        ours, theirs = _called(names, self.left), _called(names, self.right)
        if ours and theirs:
            return as_written(ours[0], theirs[-1])
        if not (ours or theirs):
            with located("--key"):
                find(self.left | self.right, names[0])
        near = [m for m in self.possible if m.target in ours or m.field in theirs]
        scored = [(m.named, overlap(m.target, m.converted), m) for m in near]
        best = sorted((s for s in scored if s[0] == SAME or s[1] >= 0.5), key=lambda s: s[:2], reverse=True)
        if not best or (len(best) > 1 and best[0][:2] == best[1][:2]):
            raise UsageError(
                f'no column of {places[bool(ours)]} is clearly the key "{key}". Name both, as in --key "{key}=OTHER".'
            )
        return best[0][2]

    def choose(self) -> Choice:
        """An id if there is one, and otherwise the values. Failing both, the rows are added below the others."""
        choice = self._by_id() or self._by_values()
        if choice is None and not self.shared:
            raise AssayError(
                self._doubts[0]
                if self._doubts
                else "it shares no column with the sources before it, by name or by content. "
                'If they have a key, name it, as in --key "id=Customer no".'
            )
        choice = choice or Choice(reason="No column identifies its rows, so they are added below the others.")
        return replace(choice, doubt=self._doubts[0]) if self._doubts and not choice.key else choice

    def _by_id(self) -> Choice | None:
        ids = [m for m in self.possible if identifies(m) and (m.named == SAME or overlap(m.target, m.converted))]
        found = [Candidate([m]) for m in ids if m.named or max(m.target.uniqueness, m.field.uniqueness) > 0.3]
        found.sort(key=lambda c: (c.rank, min(c.uniqueness) >= NEARLY_UNIQUE, c.overlap), reverse=True)
        # Parts of one table have their own numbers for their rows, and may well share a customer.
        apart = [c for c in found if c.named_id and c.match.named == SAME and min(c.uniqueness) >= NEARLY_UNIQUE]
        own = next((c for c in apart if not c.overlap), None)
        for candidate in (c for c in found if c.overlap):
            match, checks = candidate.match, candidate.checks(self.shared)
            if own and self.alike and not (own.is_bare and match.target.words == {"email"}):
                continue
            if doubt := candidate.doubt(checks, found, self.alike):
                ours, theirs = plain(match.field.name), plain(match.target.name)
                said = f'"{ours}" may be the key "{theirs}", but {doubt}. '
                if match.named or not self.shared:
                    self._doubts.append(f'{said}If it is, pass --key "{"=".join(dict.fromkeys([theirs, ours]))}".')
                continue
            if min(candidate.uniqueness) < 1 and (longer := self._composite(match)) and longer.is_one_to_one:
                candidate, checks = longer, longer.checks(self.shared)
            repeats = min(candidate.uniqueness) < 1 or len(candidate.matches) > 1
            if self.alike and repeats and sum(agreed.equal >= 0.5 for _, agreed in checks) < len(checks) / 2:
                continue
            if self.alike and max(candidate.uniqueness) < 0.5:
                continue
            return self._keyed(candidate, f"They share {count(candidate.pairs.height, 'key')}.", candidate.named_id)
        if own and (self.alike or not self._by_values()):
            return self._keyed(own, "They share no key, so its rows are added below the others.")
        return None

    def _by_values(self) -> Choice | None:
        """By similarity where records have names, and otherwise on the columns that tell rows apart."""
        similar = self._comparable([])
        named, lasting = any(map(_names_rows, similar)), sum(is_lasting(m.target.name) for m in similar)
        if key := self._composite(None):
            # Two people may have one name, so a name is a key only if nothing else can be compared.
            by_name = lasting and min(key.uniqueness) > 0.5 and (named or lasting > 1)
            confirmed = not self.alike or all(agreed.equal >= 0.5 for _, agreed in key.checks(self.shared))
            if len(similar) <= len(key.matches) if by_name else confirmed:
                reason = f"They share {count(key.pairs.height, 'value')} of it."
                return self._keyed(key, reason, decides=not named)
        if named or lasting > 1:
            return Choice(similar=similar, reason="It has no key in common with the sources before it.")
        return None

    def _composite(self, first: Match | None) -> Candidate | None:
        """The fewest shared labels, dates and periods that, with `first`, tell apart the rows of both sides, or one."""
        parts = [m for m in self.shared if _is_part(m, beside_id=first is not None) and not (first and m.meets(first))]
        parts = sorted(parts, key=lambda m: -len(m.target.distinct))[:_MOST_PARTS]
        one_sided = None
        for some in (some for size in (1, 2, 3) for some in combinations(parts, size)):
            candidate = Candidate([*([first] if first else []), *some])
            if max(candidate.uniqueness) >= 0.98 and candidate.overlap > 0:
                if candidate.is_one_to_one:
                    return candidate
                one_sided = one_sided or (None if self.alike else candidate)
        return one_sided

    def _comparable(self, key: list[Match]) -> list[Match]:
        def compares(match: Match) -> bool:
            target, other = match.target, match.converted
            if any(map(match.meets, key)) or other.slack or _numbers_rows(match) or "updated" in target.words:
                return False
            if (target.is_date and other.is_date) or (target.is_text and other.is_text and is_telling(match)):
                return True
            return overlap(target, other) >= 0.3 or (self.alike and target.is_number and other.is_number)

        return list(filter(compares, self.shared))

    def _keyed(self, candidate: Candidate, reason: str, decides: bool = True) -> Choice:
        names = {m.target.name for m in self.shared}, {m.field.name for m in self.shared}
        many = [is_finer(*side) for side in zip(candidate.keys, (self.left, self.right), names, strict=True)]
        key = [match.said("It is the key.") for match in candidate.matches]
        if any(many):
            return Choice(key, [], "finer" if many[1] else "coarser", reason)
        similar = self._comparable(key)
        if not decides:
            return Choice(key, key + similar, "same", reason)
        named = any(m.target.is_text and (is_lasting(m.target.name) or identifies(m)) for m in similar)
        return Choice(key, similar if named else [], "same", reason)


def _shared(match: Match) -> Match | None:
    """Before rows are matched, many values in common count as much as a name."""
    found = judged(match, NO_PAIRS)
    if found is None or found.entry.enabled or not found.target.is_text or is_dense(found.target):
        return found
    if is_telling(found) and overlap(found.target, found.converted) >= (0.2 if found.named else 0.5):
        return found.said("They hold the same values.", strength=found.strength - found.named)
    return found


def _called(names: list[str], fields: Fields) -> list[Field]:
    """The columns that have these names: exactly, or but for case and spacing, or in other words."""
    for form in (plain, loose, words):
        if found := [f for name in names for f in fields.values() if form(f.name) == form(name)]:
            return found
    return []


def _names_rows(match: Match) -> bool:
    """Whether it is text that mostly tells one row from another, and so could be a name."""
    sides = match.target, match.converted
    if not all(side.is_text and side.uniqueness > 0.5 for side in sides):
        return False
    return (
        is_lasting(match.target.name)
        or (match.target.distinct.str.len_chars() >= 4).sum() > len(match.target.distinct) / 2
    )


def _numbers_rows(match: Match) -> bool:
    """Whether it is each source's own numbering of its rows, which says nothing of likeness."""
    unique = min(match.target.uniqueness, match.field.uniqueness) >= NEARLY_UNIQUE
    return (
        is_id(match.target.name) and unique and (is_dense(match.target) or not overlap(match.target, match.converted))
    )


def _is_part(match: Match, *, beside_id: bool) -> bool:
    target = match.target
    if target.is_date:
        return "updated" not in target.words and not (beside_id and is_lasting(target.name))
    if is_id(target.name) or is_period(target.name):
        return (target.is_text or target.is_whole) and not _numbers_rows(match)
    return not beside_id and (target.is_text or (target.is_whole and "zip" in target.words))
