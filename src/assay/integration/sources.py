"""A source as typed columns, each with its unit."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from assay.advisor.propose import propose
from assay.core.names import ROW, plain
from assay.core.notation.texts import as_text
from assay.integration import names
from assay.integration.forms import key_form
from assay.io import Loaded
from assay.recipe.sources import as_table

_CODE = r"^\s*(\S+@\S+|\pL+[-_ #]?\d{2,}\w*|[0-9a-fA-F-]{16,})\s*$"
NUMBERED = r"^\s*([^0-9]*?)([0-9]{1,18})\s*$"


@dataclass(frozen=True, eq=False)
class Field:
    """One column, of a source or of the sources merged so far."""

    name: str
    values: pl.Series
    unit: str | None = None
    subject: Collection[str] = ()
    """Words for what its table is about."""
    slack: float = 0
    """For converted numbers, how far rounding in the source may have moved them."""
    stands_for: str | None = None
    """The other side's column that it was made to be compared with."""

    @property
    def is_text(self) -> bool:
        return self.values.dtype == pl.String

    @property
    def is_number(self) -> bool:
        return self.values.dtype.is_numeric()

    @property
    def is_date(self) -> bool:
        return self.values.dtype in (pl.Date, pl.Datetime)

    @cached_property
    def is_whole(self) -> bool:
        return self.values.dtype.is_integer() or (self.is_number and (self.values.cast(pl.Float64) % 1 == 0).all())

    @cached_property
    def keys(self) -> pl.Series:
        return key_form(self.values)

    @cached_property
    def distinct(self) -> pl.Series:
        return self.keys.drop_nulls().unique()

    @property
    def is_telling(self) -> bool:
        """Whether it has so many different values that sharing one means something."""
        return self.uniqueness > 0.6 or len(self.distinct) > 100

    @cached_property
    def identifies(self) -> bool:
        """Whether it is made to identify: by its name, or by holding codes or addresses of e-mail."""
        if self.unit or not self.words.isdisjoint({"zip", "phone"}):
            return False
        some = self.values.drop_nulls().head(200)
        return names.is_id(self.name) or (self.is_text and some.str.contains(_CODE).sum() > 0.8 * len(some))

    @cached_property
    def uniqueness(self) -> float:
        """Distinct values as a share of all values."""
        return len(self.distinct) / max(self.keys.count(), 1)

    @cached_property
    def rounding(self) -> float:
        """Half of the last digit that its numbers are written to."""
        decimals = as_text(self.values.drop_nulls().head(2_000)).str.extract(r"\.(\d+)$").str.len_bytes().to_list()
        return self.slack or float(0.5 * 10 ** -max(filter(None, decimals), default=0))

    @cached_property
    def numbering(self) -> tuple[str, int] | None:
        """The prefix and the least number of digits, if nearly all values are that prefix and a number.

        >>> Field("id", pl.Series(["C-007", "C-1234"])).numbering
        ('C-', 3)
        """
        if not self.is_text:
            return ("", 1) if self.is_whole else None
        parts = self.values.drop_nulls().head(5_000).str.extract_groups(NUMBERED).struct.unnest()
        prefixes, digits = parts.drop_nulls()
        usual = prefixes.mode().sort().head(1)
        if usual.is_empty() or key_form(prefixes).eq_missing(key_form(usual)).sum() < 0.8 * parts.height:
            return None
        padded = digits.filter(digits.str.starts_with("0")).str.len_bytes()
        return usual[0], padded.mode().sort()[0] if len(padded) else 1

    @cached_property
    def words(self) -> frozenset[str]:
        return names.words(self.name, self.is_number)

    def likeness(self, other: "Field") -> float:
        """How alike the two names are."""
        if names.words(self.stands_for or self.name) == names.words(other.stands_for or other.name):
            return names.SAME
        found = names.likeness(self.words, other.words, (self.subject, other.subject))
        # The `min` of `temp_min` is a unit only beside another unit.
        lone_unit = any(a.words != names.words(a.name) and not b.unit for a, b in ((self, other), (other, self)))
        return min(found, names.ALIKE) if lone_unit else found


Fields = dict[str, Field]


@dataclass(frozen=True)
class Source:
    name: str
    fields: Fields
    rows: pl.Series
    """The 1-based source row of each row."""
    loaded: Loaded
    changes: pl.DataFrame
    """The cells that parsing blanked or corrected."""
    notices: list[str]


def parsed_source(name: str, loaded: Loaded, seed: int) -> Source:
    """A table with its amounts, dates, answers and missing markers parsed, as `prepare` would."""
    table = propose(as_table(loaded, seed), None, "parse").table
    frame, log = table.collect()
    ids = [c for c in frame.drop(ROW) if names.is_id(c.name) and c.drop_nulls().is_unique().all()]
    own = names.words(ids[0].name) - {"id"} if ids else frozenset()
    subject = names.words(name) | own
    fields = {
        c.name: Field(c.name, frame[c.name], c.unit or (names.unit_in(c.name) if c.is_number else None), subject)
        for c in table.schema
    }
    notices = [f'{name}: column "{plain(notice.column)}": {notice}.' for notice in log.notices]
    return Source(name, fields, frame[ROW], loaded, pl.concat(log.change_frames()), notices)
