"""Columns of codes: which they are, and those whose values do not all follow one pattern."""

import re

import polars as pl

from assay.core.findings import Finding
from assay.core.kinds import named_like_id
from assay.core.names import HIDDEN, plain
from assay.core.table import Table
from assay.core.wording import count, listing, percent, show

_CODE_NAME = re.compile(r"(?i:zip|post_?(al|code)|phone|fax|code|sku|isbn|(\b|_)(no|nr|num|number|key|plz|tel)\W*$)")
_LOOKED_AT = 2_000
_LONGEST = 24
_PATTERN = f"{HIDDEN}pattern"


def named_like_code(name: str) -> bool:
    """Whether the name says that the values are codes or ids.

    >>> [named_like_code(name) for name in ("ZipCode", "provider_number", "shop_id", "number_of_rooms", "casino")]
    [True, True, True, False, False]
    """
    return named_like_id(name) or _CODE_NAME.search(name) is not None


def is_number_code(values: pl.Series) -> bool:
    """Whether these are strings of digits that name things: of one length, and neither years nor round amounts."""
    text = values.drop_nulls().head(_LOOKED_AT).cast(pl.String)
    lengths = text.filter(text.str.contains(r"^[0-9]+$")).str.len_chars()
    if lengths.is_empty():
        return False
    length = lengths.sort()[len(lengths) // 2]
    if (lengths == length).sum() < 0.85 * len(text):
        return False
    if named_like_code(values.name):
        return bool(length >= 3)
    return bool(length >= 5 and text.str.contains(r"00$|^(19|20)\d\d[01]\d").sum() < 0.5 * len(text))


def find_mixed_patterns(table: Table, sample: pl.DataFrame, names: list[str]) -> list[Finding]:
    """Codes that are written in another pattern than most of their column, such as 9999 among 99999."""
    some = sample.select(names).gather_every(1 + sample.height // _LOOKED_AT)
    coded = some.select((pl.all().str.contains("[0-9]") & (pl.all().str.len_bytes() <= _LONGEST)).mean())
    found = (_mixed(table, some[c.name]) for c in coded if (c.item() or 0) >= 0.9)
    return [finding for finding in found if finding]


def _pattern(name: str) -> pl.Expr:
    return pl.col(name).str.replace_all(r"\p{L}", "A").str.replace_all("[0-9]", "9")


def _mixed(table: Table, some: pl.Series) -> Finding | None:
    name = some.name
    seen = some.drop_nulls().to_frame().select(_pattern(name).alias("value")).to_series().value_counts()
    usual, rows = seen.sort("count", "value", descending=[True, False]).row(0)
    # Names say that a column holds codes of one kind. Without that, only a pattern that nearly all follow shows it.
    if rows < (0.6 if _CODE_NAME.search(name) else 0.95) * some.count() or rows < 5 or len(usual) < 4:
        return None
    if re.fullmatch(r"9+[.,]9+", usual) or (len(usual) < 6 and re.fullmatch("9+-9+", usual)):
        return None  # Decimals and ranges are not codes.
    shape = "".join({"A": r"\p{L}", "9": "[0-9]"}.get(c, f"\\x{{{ord(c):x}}}") for c in usual)
    odd = table.where(~pl.col(name).str.contains(f"^{shape}$"))
    if not odd.height:
        return None
    others = odd.derive({_PATTERN: _pattern(name)}).counts([_PATTERN], 20)[_PATTERN]["value"].to_list()
    if "A" in usual and all(re.sub("9+", "9", other) == re.sub("9+", "9", usual) for other in others):
        return None  # A prefix and a running number, as in C99 and C100.
    present = table.height - table.missing([name])[name]
    message = (
        f"{percent(1 - odd.height / present)} of {plain(name)} has the pattern {show(usual)}, but "
        f"{count(odd.height, 'value')} {'has' if odd.height == 1 else 'have'} {listing(others, 2)}, "
        f"such as {listing(odd.counts([name], 2)[name]['value'])}."
    )
    return Finding("mixed_patterns", (name,), message, odd.height, "consistency")
