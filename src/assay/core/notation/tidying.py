"""Differences of spelling that carry no meaning: spaces, Unicode forms and HTML entities."""

import html
import html.entities
import re
from collections.abc import Sequence

import polars as pl

from assay.core.notation.texts import described, is_ascii

# Only with the semicolon: "R&D" and "?a=1&copy=2" hold no entity.
ENTITY = r"&(?:[A-Za-z][A-Za-z0-9]{1,30}|#[0-9]{1,7}|#[xX][0-9A-Fa-f]{1,6});"
_PLAIN = re.compile("[!-:<-~]+(?: [!-:<-~]+)*")  # Words in ASCII, without the semicolon of an entity.
_INVISIBLE = "[\u200b\u2060\ufeff\u00ad]"


def tidied(text: pl.Series, *, spaces: bool = True, unicode: bool = True, entities: bool = True) -> pl.Series:
    """The text with entities decoded, in Unicode form NFC, trimmed and singly spaced. Line breaks inside it stay.

    >>> tidied(pl.Series([" Fish  &amp; chips", " "])).to_list()
    ['Fish & chips', None]
    """
    name = text.name
    if entities and (coded := text.str.contains(ENTITY).fill_null(False)).any():
        decoded = described(text.set(~coded, None), _decoded, pl.Schema({"text": pl.String()}))["text"]
        text = decoded.zip_with(coded, text)
    if unicode and not is_ascii(text):
        text = text.str.replace_all(_INVISIBLE, "").str.normalize("NFC")
    if spaces:
        text = text.str.strip_chars().str.replace_all(r"[^\S\r\n]{2,}|[^\S\r\n ]", " ")
        text = text.set((text == "").fill_null(False), None)
    return text.alias(name)


def plainly_tidy(labels: Sequence[str]) -> bool:
    """A quick proof that `tidied` would change none of these, and that no two differ only in case.

    >>> plainly_tidy(["dark red", "blue"]), plainly_tidy(["Red", "red"]), plainly_tidy(["red "])
    (True, False, False)
    """
    return all(map(_PLAIN.fullmatch, labels)) and len(set(map(str.lower, labels))) == len(labels)


def _decoded(text: str) -> tuple[str]:
    return (re.sub(ENTITY, lambda found: _entity(found[0]), text),)


def _entity(written: str) -> str:
    # `unescape` also takes a known start of an unknown name, which would turn "&notes;" into "¬es;".
    return html.unescape(written) if written[1] == "#" or written[1:] in html.entities.html5 else written


def usual_spellings(counts: pl.DataFrame, by: Sequence[str] = ()) -> pl.DataFrame:
    """For each group of values in a tally that differ only in case: the usual `value`, with its `count`.

    `spellings` is the size of the group, and `cells` its total. A tie goes to a spelling of mixed case.
    """
    value = pl.col("value")
    merged = counts.drop_nulls("value").group_by(*by, "value").agg(pl.col("count").sum())
    one_case = (value == value.str.to_uppercase()) | (value == value.str.to_lowercase())
    ranked = merged.sort("count", one_case, "value", descending=[True, False, False])
    return ranked.group_by(*by, key=value.str.to_lowercase(), maintain_order=True).agg(
        pl.col("value", "count").first(), spellings=pl.len(), cells=pl.col("count").sum()
    )
