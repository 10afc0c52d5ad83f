"""Finds that two columns code the same classes differently: M for Male, or 1, 2, 3 for A, B, C."""

from dataclasses import dataclass

import polars as pl

from assay.core.notation.booleans import ANSWERS
from assay.core.notation.units import is_currency, unit_key
from assay.integration.evidence import Agreement, filled
from assay.integration.forms import key_form, text_of
from assay.integration.names import is_id, is_lasting
from assay.integration.sources import Field

MOST_CODES = 60


@dataclass(frozen=True)
class Coding:
    codes: dict[str, str]
    pairs: int
    spare: int
    """The matched rows that confirm a code, beyond the one that showed it."""
    luck: float


def levels(field: Field) -> list[str]:
    """Its values as text, if they are few enough to be codes."""
    coded = field.is_text or field.is_whole or field.values.dtype == pl.Boolean
    if not coded or field.values.head(2_000).n_unique() > MOST_CODES + 1:
        return []
    found = text_of(field.values.drop_nulls().unique().sort())
    return found.to_list() if len(found) <= MOST_CODES else []


def by_spelling(target: Field, field: Field) -> dict[str, str]:
    """The codes that spell just one of the target's: another case, a currency's sign, an initial."""
    ours, theirs = levels(field), levels(target)
    if not (ours and theirs) or is_id(target.name) or (is_lasting(target.name) and target.uniqueness == 1):
        return {}
    forms = dict(zip(ours + theirs, key_form(pl.Series(ours + theirs, dtype=pl.String)).fill_null(""), strict=True))
    answers = all(code.lower() in ANSWERS for code in ours + theirs)

    def same(one: str, other: str) -> bool:
        if answers:
            return ANSWERS.get(one.lower(), one) == ANSWERS.get(other.lower(), other)
        if is_currency(one) and is_currency(other):
            return unit_key(one) == unit_key(other)
        return bool(forms[one] == forms[other] != "")

    def initial(one: str, other: str) -> bool:
        short, long = sorted((forms[one], forms[other]), key=len)
        return len(short) == 1 and short.isalpha() and len(long) > 2 and long.startswith(short)

    # Initials count only if one side has nothing else, and they account for all of this column.
    for alike in (same, initial):
        found = {code: [name for name in theirs if alike(code, name)] for code in ours if code not in theirs}
        codes = {code: names[0] for code, names in found.items() if len(names) == 1}
        distinct = len(set(codes.values())) == len(codes) and set(ours).isdisjoint(codes.values())
        if codes and distinct and (alike is same or len(codes) == len(ours) > 1):
            return codes
    return {}


def by_pairs(target: Field, field: Field) -> Coding | None:
    """The one-to-one translation that nearly all the matched rows follow. The two columns are aligned."""
    theirs, ours = map(text_of, filled(target, field))
    tally = pl.DataFrame({"code": ours, "name": theirs}).group_by("code", "name").len()
    best = tally.sort("len", "code", "name", descending=[True, False, False]).unique("code", keep="first")
    if not 2 <= best.height <= MOST_CODES or best["name"].n_unique() < best.height:
        return None
    following = int(best["len"].sum())
    if following < 0.8 * len(ours):
        return None
    chance = float(((best["len"] / following) ** 2).sum())
    tests, spare = len(ours) - best.height, following - best.height
    luck = Agreement(tests, spare / max(tests, 1), chance=chance).luck
    return Coding(dict(best.sort("code").select("code", "name").iter_rows()), len(ours), spare, luck)
