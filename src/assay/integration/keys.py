"""Decides what the rows of a source are matched on, and what its grain is."""

from dataclasses import dataclass, field, replace
from itertools import combinations, product

from assay.core.errors import AssayError, UsageError, located
from assay.core.names import loose, plain
from assay.core.wording import count, listing
from assay.integration.candidates import NEARLY_UNIQUE, Candidate, confirm, identifies, is_finer, is_telling
from assay.integration.columns import judged
from assay.integration.conforming import find
from assay.integration.evidence import NO_PAIRS, is_dense, overlap, overlapping, word_overlap
from assay.integration.matches import Match, as_written, one_to_one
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
    """On a key that was passed over, or that nothing confirms."""


class Chooser:
    """Two tables, and the columns that they seem to share before any row is matched."""

    def __init__(self, left: Fields, right: Fields) -> None:
        self.left, self.right = left, right
        named = {(a.name, b.name): a.likeness(b) for a, b in product(left.values(), right.values())}
        ids = {name for name in (*left, *right) if is_id(name)}
        # A column that has a namesake is not looked for by its content.
        taken = [{pair[side] for pair, likeness in named.items() if likeness == SAME} - ids for side in (0, 1)]
        common = overlapping(
            *({n: f for n, f in side.items() if n not in t} for side, t in zip((left, right), taken, strict=True))
        )
        self.possible = [
            as_written(left[a], right[b], as_key=True)
            for (a, b), likeness in named.items()
            if likeness or (a in ids and b in ids) or (a, b) in common
            if likeness
            or any(f.identifies for f in (left[a], right[b]))
            or (left[a].is_telling and right[b].is_telling)
        ]
        shared = {m.target.name: m for m in one_to_one(list(filter(None, map(_shared, self.possible))))}
        self.shared = [shared[name] for name in left if name in shared and shared[name].entry.enabled]
        self.alike = len(self.shared) >= 0.75 * max(len(left), len(right))
        """Whether the two have much the same columns, so that they may be parts of one table."""
        self._doubts: list[str] = []

    def given(self, keys: list[str], places: tuple[str, str], *, optional: bool) -> Choice:
        """The user's key. Each part is a name in either table, or several names with `=` between.

        If it is `optional`, a source that lacks it is matched as it would be without.
        """
        try:
            return self._keyed(Candidate([self._named(key, places) for key in keys]), "The key was given.")
        except UsageError:
            if not optional:
                raise
        choice = self.choose()
        return replace(choice, doubt=f"it could not be matched on {listing(keys)}. {choice.doubt}".strip())

    def _named(self, key: str, places: tuple[str, str]) -> Match:
        names = [key] if _called([key], self.left | self.right) else key.split("=")
        ours, theirs = _called(names, self.left), _called(names, self.right)
        if ours and theirs:
            return as_written(ours[0], theirs[-1], as_key=True)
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
        if choice is None and 2 * len(self.shared) < min(len(self.left), len(self.right)) + (not self.shared):
            what = f"only {listing(m.field.name for m in self.shared)}" if self.shared else "no column"
            unrelated = f"it shares {what} with the sources before it, so its rows can be neither matched nor added. "
            raise AssayError(
                f'{unrelated}If they have a key, name it, as in --key "id=Customer no".'
                if not self._doubts
                else self._doubts[0]
            )
        choice = choice or Choice(reason="No column identifies its rows, so they are added below the others.")
        return replace(choice, doubt=self._doubts[0]) if self._doubts and not choice.key else choice

    def _by_id(self) -> Choice | None:
        ids = [m for m in self.possible if identifies(m) and (m.named == SAME or overlap(m.target, m.converted))]
        found = [Candidate([m]) for m in ids if m.named or max(m.target.uniqueness, m.field.uniqueness) > 0.3]
        found.sort(key=lambda c: (c.rank, min(c.uniqueness) >= NEARLY_UNIQUE, c.overlap), reverse=True)
        apart = [c for c in found if c.named_id and c.match.named == SAME and min(c.uniqueness) >= NEARLY_UNIQUE]
        own = next((c for c in apart if not c.overlap), None)
        for candidate in (c for c in found if c.overlap):
            # Parts of one table have their own numbers for their rows, and may well share a customer.
            parts = own and self.alike and not (own.is_bare and candidate.is_email)
            if not parts and (choice := self._tried(candidate, found)):
                return choice
        if own and (self.alike or not self._by_values()):
            return self._keyed(own, "They share no key, so its rows are added below the others.")
        return None

    def _tried(self, candidate: Candidate, rivals: list[Candidate]) -> Choice | None:
        match, checks = candidate.match, candidate.checks(self.shared)
        ours, theirs = plain(match.field.name), plain(match.target.name)
        option = f'--key "{"=".join(dict.fromkeys([theirs, ours]))}"'
        if not (candidate.named_id or candidate.is_email) and min(candidate.uniqueness) > 0.5:
            # Any other code may be shared, as a cabin is by a family. Where there are names, it is just evidence.
            named = any(is_lasting(other.target.name) and _names_rows(other) for other, _ in checks)
            if named or not _mostly_filled(match):
                return None
        if doubt := candidate.doubt(checks, rivals, self.alike):
            if candidate.named_id and (match.named or (not self.shared and is_id(ours) and is_id(theirs))):
                self._doubts.append(f'"{ours}" may be the key "{theirs}", but {doubt}. If it is, pass {option}.')
            return None
        longer = self._composite(match) if min(candidate.uniqueness) < 1 else None
        if longer and (longer.is_one_to_one or (max(candidate.uniqueness) < NEARLY_UNIQUE and longer.overlap >= 0.5)):
            candidate, checks = longer, longer.checks(self.shared)
        repeats = min(candidate.uniqueness) < 1 or len(candidate.matches) > 1
        differing = sum(agreed.equal >= 0.5 for _, agreed in checks) < len(checks) / 2
        if self.alike and repeats and (differing or max(candidate.uniqueness) < 0.5):
            return None  # Events in one table's parts: payments of January, and of February.
        choice = self._keyed(candidate, f"They share {count(candidate.pairs.height, 'key')}.", candidate.named_id)
        if (candidate.is_bare or match.named != SAME) and is_dense(match.target) and not confirm(checks):
            choice.doubt = (
                f'rows are matched on "{ours}", but no other column confirms it. If it is the key, pass {option}.'
            )
        return choice

    def _by_values(self) -> Choice | None:
        """By similarity where records have names, and otherwise on the columns that tell rows apart."""
        similar = self._comparable([])
        named, lasting = any(map(_names_rows, similar)), sum(is_lasting(m.target.name) for m in similar)
        if key := self._composite(None):
            # Two people may have one name, so a name is a key only if nothing else can be compared.
            worded = lasting or any(m.target.is_text for m in key.matches)
            by_name = worded and min(key.uniqueness) > 0.5 and (named or lasting > 1)
            confirmed = not self.alike or all(agreed.equal >= 0.5 for _, agreed in key.checks(self.shared))
            if len(similar) <= len(key.matches) if by_name else confirmed:
                reason = f"They share {count(key.pairs.height, 'value')} of it."
                looked_up = key.uniqueness[0] < key.uniqueness[1] == 1 and not lasting and not self.alike
                choice = self._keyed(key, reason, decides=looked_up or not named)
                choice.doubt = self._rival(key.match) if not key.match.named else ""
                return choice
        if named or lasting > 1:
            return Choice(similar=similar, reason="It has no key in common with the sources before it.")
        return None

    def _rival(self, match: Match) -> str:
        """A warning if another column holds the values of a key that has only its values to go by."""
        rivals = [
            f for f in self.left.values() if f.is_text and f is not match.target and overlap(f, match.field) > 0.8
        ]
        if not rivals:
            return ""
        ours, theirs, rival = (plain(side.name) for side in (match.field, match.target, rivals[0]))
        return f'"{ours}" is matched with "{theirs}", but it fits "{rival}" too. For that, pass --key "{rival}={ours}".'

    def _composite(self, first: Match | None) -> Candidate | None:
        """The fewest shared labels, dates and periods that, with `first`, tell apart the rows of both sides, or one."""
        parts = [m for m in self.shared if _is_part(m, beside_id=first is not None) and not (first and m.meets(first))]
        parts = sorted(parts, key=lambda m: -len(m.target.distinct))[:_MOST_PARTS]
        one_sided = None
        for some in (some for size in (1, 2, 3) for some in combinations(parts, size)):
            candidate = Candidate([*([first] if first else []), *some])
            if max(candidate.uniqueness) >= 0.98 and candidate.overlap > 0:
                if candidate.is_one_to_one and not first and candidate.is_coincidence:
                    continue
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
    alike = found.named and found.field.is_text and word_overlap(found.target, found.field) >= 0.3
    if is_telling(found) and (alike or overlap(found.target, found.converted) >= (0.2 if found.named else 0.5)):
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


def _mostly_filled(match: Match) -> bool:
    return all(2 * side.values.null_count() <= len(side.values) for side in (match.target, match.field))


def _is_part(match: Match, *, beside_id: bool) -> bool:
    target = match.target
    if not _mostly_filled(match):
        return False
    if target.is_date:
        return "updated" not in target.words and not (beside_id and is_lasting(target.name))
    if is_id(target.name) or is_period(target.name):
        return (target.is_text or target.is_whole) and not _numbers_rows(match)
    return not beside_id and (target.is_text or (target.is_whole and "zip" in target.words))
