"""Columns that may be the key, and what speaks for and against them."""

from functools import cached_property

import polars as pl

from assay.core.names import plain
from assay.integration.evidence import MOST_PAIRS, Agreement, agreement, at, is_dense
from assay.integration.linking import keys_of, varying
from assay.integration.matches import Match
from assay.integration.names import SAME, is_id
from assay.integration.sources import Field, Fields

NEARLY_UNIQUE = 0.75
Checks = list[tuple[Match, Agreement]]


class Candidate:
    """One or more matched columns, tried as the key."""

    def __init__(self, matches: list[Match]) -> None:
        self.matches, self.match = matches, matches[0]
        self.keys = keys_of([m.target for m in matches], [m.converted for m in matches], "finer")
        self._distinct = [keys.drop_nulls().n_unique() for keys in self.keys]
        self.uniqueness = [found / max(keys.count(), 1) for found, keys in zip(self._distinct, self.keys, strict=True)]

    @cached_property
    def pairs(self) -> pl.DataFrame:
        """The first row on either side of each key that they share."""
        left, right = (keys.to_frame("key").with_row_index("left").drop_nulls() for keys in self.keys)
        firsts = [side.filter(pl.col("key").is_first_distinct()) for side in (left, right.rename({"left": "right"}))]
        return firsts[0].join(firsts[1], on="key", maintain_order="left").drop("key")

    @property
    def overlap(self) -> float:
        return self.pairs.height / max(min(self._distinct), 1)

    @property
    def is_one_to_one(self) -> bool:
        return min(self.uniqueness) >= 0.98

    @property
    def is_coincidence(self) -> bool:
        """Whether the sides share values hardly more often than each repeats them: namesakes in two large lists."""
        repeats = sum(keys.count() - found for keys, found in zip(self.keys, self._distinct, strict=True))
        return self.overlap < 0.1 and self.pairs.height <= 3 * repeats

    @property
    def named_id(self) -> bool:
        return is_id(self.match.target.name) or is_id(self.match.field.name)

    @property
    def is_email(self) -> bool:
        return self.match.target.distinct.str.contains("@", literal=True).any()

    @property
    def is_bare(self) -> bool:
        """Whether both are called just `id`, which does not say what they number."""
        return self.match.target.words == self.match.field.words == {"id"}

    @property
    def rank(self) -> float:
        """Namesakes first, and of those `customer_id` before a bare `id`, and that before an address of e-mail."""
        return self.match.named * (2 + self.named_id + 0.5 * (self.named_id and not self.is_bare))

    def checks(self, shared: list[Match]) -> Checks:
        """How the other shared columns compare on the rows that this key pairs."""
        pairs = self.pairs.head(MOST_PAIRS)
        others = [match for match in shared if not any(match.meets(own) for own in self.matches)]
        found = [(m, agreement(at(m.target, pairs["left"]), at(m.converted, pairs["right"]))) for m in others]
        return [(match, agreed) for match, agreed in found if agreed.pairs]

    def doubt(self, checks: Checks, rivals: list["Candidate"], alike: bool) -> str:
        """Why it may not be the key, if anything speaks against it. Any two numberings from 1 share their values."""
        match = self.match
        if confirm(checks):
            return ""
        dense = is_dense(match.target) or is_dense(match.field)
        against = [m for m, a in checks if a.near < 0.3 and m.target.is_text and m.field.is_text and is_telling(m)]
        if dense and against and (self.is_bare or match.named != SAME or self.pairs.height >= 3):
            return f'the rows that it pairs differ in "{plain(against[0].target.name)}"'
        unrelated = len(checks) >= 2 and all(a.luck > 0.05 and a.equal < 0.5 for _, a in checks)
        if dense and self.is_bare and alike and unrelated:
            return "the rows that it pairs agree in nothing else"
        if dense and any(map(self._rivalled_by, rivals)):
            return "another column fits as well"
        both_ids = is_id(match.field.name) and is_id(match.target.name)
        counted = all(_counts_rows(field) for field in (match.target, match.field)) and len({*self._distinct}) > 1
        if match.named != SAME and (self.overlap < 0.3 or counted or (dense and not (match.named and both_ids))):
            return "no other column confirms that"
        return ""

    def _rivalled_by(self, other: "Candidate") -> bool:
        """Whether a column of the key could as well go with another: `id` with `id`, or with `owner_id`."""
        if other is self or not other.rank or other.overlap < self.overlap or not self.match.meets(other.match):
            return False
        return self.is_bare or (other.rank >= self.rank and self.match.target.words != self.match.field.words)


def confirm(checks: Checks) -> bool:
    """Whether some other column agrees on the paired rows by more than chance."""
    return any(a.near >= 0.5 and (a.luck < 0.05 or (a.equal and is_telling(m))) for m, a in checks)


def _counts_rows(field: Field) -> bool:
    return field.is_number and len(field.values) > 10 and (field.values.diff().slice(1) == 1).all()


def is_telling(match: Match) -> bool:
    return match.target.is_telling and match.field.is_telling


def identifies(match: Match) -> bool:
    fields = match.target, match.field
    return all(field.is_text or field.is_whole for field in fields) and any(field.identifies for field in fields)


def is_finer(keys: pl.Series, fields: Fields, shared: set[str]) -> bool:
    """Whether the rows of one key are several things, such as orders, and not one thing written twice."""
    entities = keys.drop_nulls().n_unique()
    if entities == keys.count() or not (extra := len(varying(keys, fields))):
        return False
    own = {name: field for name, field in fields.items() if name not in shared}
    if any(is_id(name) and field.uniqueness == 1 for name, field in own.items()):
        return True
    if any(field.is_date and "updated" in field.words for field in fields.values()):
        return False
    measures = {name: field for name, field in own.items() if field.is_number or field.is_date}
    share = extra / (entities + extra)
    return share >= 0.4 or (share >= 0.1 and bool(measures) and len(varying(keys, measures)) > 0)
