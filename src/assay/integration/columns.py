"""Decides whether a column of a source is one of the result's, and what converts it."""

from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from assay.core.names import plain
from assay.core.notation.units import is_currency, unit_key
from assay.core.wording import listing
from assay.integration import codings
from assay.integration.conforming import converted, convertible, numbering
from assay.integration.evidence import Agreement, agreement, at, filled, is_dense, overlap
from assay.integration.names import ALIKE, SAME, is_id
from assay.integration.plan import ColumnPlan
from assay.integration.scales import far_apart, find_scale
from assay.integration.sources import Field

_SURE, _POSSIBLE = 1e-5, 0.01
"""Bounds on luck, for columns whose names say nothing."""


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
        if _obstacle(self.target, self.field):
            return self.field
        return converted(self.field, self.entry, self.target, self.field.name)


def as_written(target: Field, field: Field) -> Match:
    """A match with the changes of spelling that need no matched rows: those of numbered ids, and of codes."""
    match = Match(target, field, ColumnPlan(column=plain(field.name), into=plain(target.name)))
    if (target.is_text or field.is_text) and len(target.distinct) == target.values.filter(
        target.keys.is_not_null()
    ).n_unique():
        ours, theirs = numbering(field), numbering(target)
        coded = is_id(field.name) or is_id(target.name) or "zip" in field.words
        if ours and theirs and (ours != theirs or not field.is_text or not target.is_text):
            padding = Field("", pl.Series([ours[0]])).keys.equals(Field("", pl.Series([theirs[0]])).keys)
            respelt = match.said("", prefix=ours[0])
            if (coded or (padding and target.is_text)) and (padding or _one_series(ours[0], theirs[0])):
                kept = respelt.converted.values.n_unique() == field.values.n_unique()
                # Leading zeros are not thrown away unless the target's numbers are these very ids.
                if (kept or field.uniqueness < 0.9) and (target.is_text or is_id(target.name)):
                    return respelt if padding or overlap(target, respelt.converted) else match
    if target.likeness(field) and (codes := codings.by_spelling(target, field)):
        return match.said("", codes=codes)
    return match


def _one_series(one: str, other: str) -> bool:
    """Whether two prefixes may number the same things: C and CUST, or C and none, but not C and P."""
    short, long = sorted(("".join(filter(str.isalpha, prefix.lower())) for prefix in (one, other)), key=len)
    return long.startswith(short)


def judged(match: Match, pairs: pl.DataFrame, *, insist: bool = False) -> Match | None:
    """A match, a suggestion (which may only say why two namesakes stay apart), or None.

    `pairs` are the matched rows. With `insist`, namesakes are one however much they disagree.
    """
    named, target, field = match.named, match.target, match.field
    if obstacle := _obstacle(target, field):
        return match.said(obstacle, sure=False) if named else None
    one, other = at(target, pairs["left"]), at(match.converted, pairs["right"])
    found = agreement(one, other)
    if not found.pairs:
        return _without_pairs(match, named)
    units = f" It is converted from {field.unit} to {target.unit}." if other.slack else ""
    if named == SAME:
        enough = found.equal >= 0.5 and (found.equal > 0.8 or found.luck < 1 or found.pairs < 10)
    else:
        enough = found.equal >= (0.6 if named else 0.9) and found.luck < (0.2 if named else _SURE)
        enough |= named == ALIKE and found.equal == 1 and found.chance < 1
    # Two numberings in one order agree, whatever they count. So do a home and a delivery address, mostly.
    if enough and (
        named == SAME or found.equal >= 0.9 or not (target.words - field.words and field.words - target.words)
    ):
        return match.said(f"{found}.{units}", strength=found.equal)
    raw = at(field, pairs["right"])
    if translated := _rescaled(match, one, raw, named) or _recoded(match, one, raw, named, found):
        return translated
    if named == SAME:
        if insist or found.near >= 0.2 or (found.pairs < 3 and _without_pairs(match, named).entry.enabled):  # type: ignore[union-attr]
            return match.said(f"The names match, and {found}.{units}", strength=found.near)
        return match.said(f"The names match, but only {found}.", sure=False)
    likely = (found.near >= 0.5 and named) or (found.equal >= 0.5 and found.luck < _POSSIBLE)
    return match.said(f"{found}.", sure=False, strength=found.equal) if likely else None


def _obstacle(target: Field, field: Field) -> str | None:
    if target.unit and field.unit and convertible(field.unit, target.unit) is None:
        if is_currency(target.unit) and is_currency(field.unit):
            return f"It is in {field.unit}, not {target.unit}. To merge them, give the rate as `factor`."
        return f"It is in {field.unit}, which does not convert to {target.unit}."
    for measured, other in ((target, field), (field, target)):
        if measured.unit and other.is_text and other.values.count():
            return f"One is in {measured.unit}, and the other could not be read as numbers in one unit."
    return None


def _rescaled(match: Match, one: Field, other: Field, named: float) -> Match | None:
    if not (one.is_number and other.is_number) or (one.unit and other.unit) or not (scale := find_scale(one, other)):
        return None
    pairs, how = len(filled(one, other)[0]), {"factor": scale.factor, "offset": scale.offset}
    money = is_currency(one.unit) or is_currency(other.unit)
    if scale.what is None or (money and not scale.what.startswith("a factor of 10")):
        reason = "The matched rows differ by a steady ratio, which may be a rate of exchange."
        return match.said(reason, sure=False, strength=0.9, **how) if named else None
    sure = pairs >= 2 if named == SAME else bool(named) and pairs >= 3
    return match.said(f"{pairs:,} matched rows differ as by {scale.what}.", sure=sure, strength=0.9, **how)


def _recoded(match: Match, one: Field, other: Field, named: float, direct: Agreement) -> Match | None:
    ours, theirs = codings.levels(match.field), codings.levels(match.target)
    if not (ours and theirs) or one.unit or other.unit or not (coding := codings.by_pairs(one, other)):
        return None
    if any(is_currency(code) and unit_key(code) != unit_key(name) for code, name in coding.codes.items()):
        return None
    # With one vocabulary, a steady difference is more likely a change than a coding: all trials became members.
    own_words = len(set(ours) & set(theirs)) <= len(ours) / 2 and not (one.is_number and other.is_number)
    confirmed = coding.spare >= 2 if named == SAME and own_words else coding.luck < (_POSSIBLE if named else _SURE)
    sure = confirmed and (own_words or (named == SAME and set(ours) != set(theirs))) and direct.equal < 0.5
    short = any(max(map(len, side)) <= 3 for side in (ours, theirs))
    if not (sure or (named == SAME and own_words and short and not direct.equal) or coding.luck < _POSSIBLE):
        return None
    unknown = [code for code in ours if code not in coding.codes]
    reason = f"In {coding.pairs:,} matched rows, each code goes with one of the other's."
    warning = (
        f"no matched row shows the meaning of {listing(unknown)}, so it stays. Add it to `codes`." if unknown else ""
    )
    return match.said(reason, sure=sure, strength=0.8, codes=coding.codes, warning=warning * sure)


def _without_pairs(match: Match, named: float) -> Match | None:
    """With no matched rows, there are only the names and the sets of values."""
    target, field = match.target, match.converted
    coded = not (target.is_number and field.is_number) and not (is_dense(target) and is_dense(field))
    shared = overlap(target, field) if coded else 0
    if named != SAME:
        if shared >= 0.5 and min(len(target.distinct), len(field.distinct)) >= (2 if named else 4):
            apart = target.words - field.words and field.words - target.words
            return match.said("They hold the same values.", sure=bool(named and not apart), strength=shared)
        fits = named and target.is_number == field.is_number and target.is_date == field.is_date
        return match.said("The names are alike, but no row shows that they are one.", sure=False) if fits else None
    if not (target.values.count() and field.values.count()):
        return match.said("The names match.")
    ours, theirs = codings.levels(field), codings.levels(target)
    if not shared and ours and theirs and target.is_text != field.is_text and not is_id(field.name):
        guess = dict(zip(ours, theirs, strict=True)) if len(ours) == len(theirs) else {}
        if not any(character.isdigit() for code in (ours if field.is_text else theirs) for character in code):
            return match.said(
                "They are coded differently, and no row shows how. Check `codes`.", sure=False, codes=guess
            )
    warning = ""
    if target.is_number and field.is_number and not is_id(field.name) and not (target.unit and field.unit):
        unit = target.unit or field.unit
        if far_apart(target, field) and unit:
            return match.said(f"Only one is in {unit}, and the other's numbers are of another size.", sure=False)
        if far_apart(target, field):
            warning = "its numbers are of another size than those before. If its unit differs, set `factor`."
        elif unit:
            warning = f"only one side says that it is in {unit}, and the other is taken to be so too."
    converts = f" It is converted from {match.field.unit} to {target.unit}." if field.slack else ""
    return match.said(f"The names match.{converts}", strength=shared, warning=warning)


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
