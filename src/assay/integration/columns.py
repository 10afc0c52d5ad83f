"""Decides whether a column of a source is one of the result's, and what converts it."""

import polars as pl

from assay.core.notation.units import is_currency, unit_key
from assay.integration import codings
from assay.integration.evidence import Agreement, agreement, at, filled, is_dense, overlap
from assay.integration.matches import Match, obstacle
from assay.integration.names import SAME, is_id
from assay.integration.scales import far_apart, find_scale
from assay.integration.sources import Field

_SURE, _POSSIBLE = 1e-5, 0.01
"""Bounds on luck, for columns whose names say nothing."""


def judged(match: Match, pairs: pl.DataFrame, *, insist: bool = False) -> Match | None:
    """A match, a suggestion (which may only say why two namesakes stay apart), or None.

    `pairs` are the matched rows. With `insist`, namesakes are one however much they disagree.
    """
    named = match.named
    if reason := obstacle(match.target, match.field):
        return match.said(reason, sure=False) if named else None
    if pairs.is_empty():
        return _without_pairs(match)
    one, other = at(match.target, pairs["left"]), at(match.converted, pairs["right"])
    found = agreement(one, other)
    if not found.pairs:
        return _without_pairs(match)
    if _convincing(match, found):
        return match.said(f"{found}.{_conversion(match)}", strength=found.equal)
    raw = at(match.field, pairs["right"])
    if translated := _rescaled(match, one, raw, named) or _recoded(match, one, raw, named, found):
        return translated
    if named == SAME:
        if insist or found.near >= 0.2 or (found.pairs < 3 and _namesakes(match).entry.enabled):
            return match.said(f"The names match, and {found}.{_conversion(match)}", strength=found.near)
        return match.said(f"The names match, but only {found}.", sure=False)
    likely = found.near >= 0.5 if named else found.equal >= 0.85 and found.luck < _POSSIBLE
    return match.said(f"{found}.", sure=False, strength=found.equal) if likely else None


def _convincing(match: Match, found: Agreement) -> bool:
    """The less the names say, the more must agree: a price and a sale price mostly do, and are two columns."""
    if match.named == SAME:
        return found.equal > 0.8 or (found.equal >= 0.5 and (found.luck < 1 or found.pairs < 10))
    if not match.named:
        contrasted = not match.target.words.isdisjoint(match.field.words)
        return found.equal >= (1 if contrasted or found.chance > 0.1 else 0.95) and found.luck < _SURE
    return (found.equal == 1 and found.chance < 1) or (
        found.equal >= (0.6 if not _qualified(match) else 0.9 if match.field.is_text else 0.98) and found.luck < 0.2
    )


def _qualified(match: Match) -> bool:
    """Whether one name is the other and a word that sets it apart, and that is not just what a table is about."""
    short, long = sorted((match.target.words, match.field.words), key=len)
    return short < long and not long - short <= {"customer", *match.target.subject, *match.field.subject}


def _conversion(match: Match) -> str:
    return f" It is converted from {match.field.unit} to {match.target.unit}." if match.converted.slack else ""


def _rescaled(match: Match, one: Field, other: Field, named: float) -> Match | None:
    if not (one.is_number and other.is_number) or (one.unit and other.unit) or not (scale := find_scale(one, other)):
        return None
    pairs, match = len(filled(one, other)[0]), match.said("", factor=scale.factor, offset=scale.offset)
    money = is_currency(one.unit) or is_currency(other.unit)
    if scale.what is None or (money and not scale.what.startswith("a factor of 10")):
        reason = "The matched rows differ by a steady ratio, which may be a rate of exchange."
        return match.said(reason, sure=False, strength=0.9) if named else None
    if not named and pairs < 5:
        return None
    # A round factor may be a rate or a count, but nothing else is 2.2046 times a weight.
    sure = pairs >= 2 if named == SAME else pairs >= 3 if named else pairs >= 20 and "factor" not in scale.what
    return match.said(f"{pairs:,} matched rows differ as by {scale.what}.", sure=sure, strength=0.9)


def _recoded(match: Match, one: Field, other: Field, named: float, direct: Agreement) -> Match | None:
    ours, theirs = codings.levels(match.field), codings.levels(match.target)
    if not (ours and theirs) or one.unit or other.unit or not (coding := codings.by_pairs(one, other)):
        return None
    if any(is_currency(code) and unit_key(code) != unit_key(name) for code, name in coding.codes.items()):
        return None
    short = [max(map(len, side)) <= 3 for side in (ours, theirs)]
    # With one vocabulary, a steady difference is more likely a change than a coding: all trials became members.
    own_words = len(set(ours) & set(theirs)) <= len(ours) / 2 and not (one.is_number and other.is_number)
    in_order = list(coding.codes.values()) == sorted(coding.codes.values()) and coding.pairs >= 3 and not direct.equal
    evident = coding.spare >= 2 or (in_order and coding.spare + len(coding.codes) == coding.pairs and any(short))
    confirmed = evident if named == SAME and own_words else coding.luck < (_POSSIBLE if named else _SURE)
    sure = confirmed and (own_words or (named == SAME and set(ours) != set(theirs))) and direct.equal < 0.5
    # Under another name, it may be another fact that goes with the first, as a capital does with its state.
    sure &= bool(named) or (all(short) and coding.spare + len(coding.codes) >= 0.98 * coding.pairs)
    if not (sure or (named == SAME and own_words and any(short) and not direct.equal) or coding.luck < _POSSIBLE):
        return None
    reason = f"In {coding.pairs:,} matched rows, each code goes with one of the other's."
    return match.said(reason, sure=sure, strength=0.8, codes=coding.codes)


def _without_pairs(match: Match) -> Match | None:
    """With no matched rows, there are only the names and the sets of values."""
    if match.named == SAME:
        return _namesakes(match)
    target, field = match.target, match.converted
    if target.is_number != field.is_number or target.is_date != field.is_date:
        return None
    if match.named and (field.slack or (is_currency(target.unit) and field.unit)) and not _qualified(match):
        return match.said(f"The names are alike.{_conversion(match)}")
    if not target.is_number and min(len(target.distinct), len(field.distinct)) >= (2 if match.named else 4):
        shared = overlap(target, field)
        if shared >= 0.5 and not (is_dense(target) and is_dense(field)):
            sure = bool(match.named) and not _qualified(match)
            return match.said("They hold the same values.", sure=sure, strength=shared)
    return match.said("The names are alike, but no row shows that they are one.", sure=False) if match.named else None


def _namesakes(match: Match) -> Match:
    """Namesakes with no matched rows are one, unless their values speak against it."""
    target, field, warning = match.target, match.converted, ""
    if target.is_text != field.is_text and not is_id(field.name):
        ours, theirs = codings.levels(field), codings.levels(target)
        if ours and theirs and not any(map(str.isdigit, "".join(ours if field.is_text else theirs))):
            guess = dict(zip(ours, theirs, strict=True)) if len(ours) == len(theirs) else {}
            return match.said("The codes differ, and no row shows how. Check `codes`.", sure=False, codes=guess)
    if target.is_number and field.is_number and not is_id(field.name) and not (target.unit and field.unit):
        unit, apart = target.unit or field.unit, far_apart(target, field)
        if apart and unit:
            return match.said(f"Only one is in {unit}, and the other's numbers are of another size.", sure=False)
        if apart:
            warning = "its numbers are of another size than those before. If its unit differs, set `factor`."
        elif unit and target.values.count() and field.values.count():
            warning = f"only one side says that it is in {unit}, and the other is taken to be so too."
    return match.said(f"The names match.{_conversion(match)}", warning=warning)
