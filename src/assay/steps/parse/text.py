"""`clean_text`."""

from typing import Any, ClassVar, Literal

import polars as pl
from pydantic import Field

from assay.core.effects import Batch, Repair
from assay.core.notation.booleans import CODINGS
from assay.core.notation.texts import per_distinct
from assay.core.notation.tidying import tidied, usual_spellings
from assay.core.selectors import STRINGS
from assay.core.table import Table
from assay.core.tallies import stacked
from assay.steps.parse.base import ParseStep

MOST_SPELLINGS = 1_000
"""Beyond this many labels, only those that had variants in training are remembered."""
_SPELT_OUT = CODINGS[:3]
"""Without t and f, or 1 and 0, which often mean something else."""


class CleanText(ParseStep):
    """Trims and collapses spaces, normalises Unicode, decodes HTML entities, and merges variants of letter case.

    In later files it also restores the leading zeros of codes of one length, and a column's own words for yes and no.
    """

    case: Literal["merge", "keep", "lower", "upper"] = Field(
        "merge", description="With merge, values that differ only in case take their most frequent spelling."
    )
    spaces: bool = Field(True, description="Trim, and collapse runs of spaces. A blank value becomes missing.")
    unicode: bool = Field(True, description="Compose accents (NFC), and drop invisible characters.")
    entities: bool = Field(True, description="Decode HTML entities such as &amp;.")

    accepts = STRINGS
    example: ClassVar[dict[str, Any]] = {"columns": ["note"]}

    def fit(self, table: Table, columns: list[str]) -> dict[str, list[str]]:
        """The spellings that variants of case go to."""
        if self.case != "merge":
            return {name: [] for name in columns}
        counts = stacked(table.counts(columns))
        usual = usual_spellings(counts.with_columns(self._tidied(counts["value"])), by=["column"])
        kept = usual.filter((pl.len().over("column") <= MOST_SPELLINGS) | (pl.col("spellings") > 1))
        found = dict(kept.group_by("column").agg("value").iter_rows())
        return {name: found.get(name, []) for name in columns}

    def apply(self, state: dict[str, list[str]], batch: Batch) -> Repair:
        def cleaned(name: str) -> pl.Series:
            return per_distinct(batch.frame[name], lambda text: self._cased(self._tidied(text), state[name]))

        # Most columns hold only known spellings, which are tidy, unless one still has an entity that was coded twice.
        known = [name for name in batch.columns if state[name] and not any("&" in text for text in state[name])]
        tidy = batch.frame.select(pl.col(name).is_in(state[name]).all() for name in known)
        untidy = [name for name in batch.columns if name not in tidy or not tidy[name].item()]
        return Repair({name: cleaned(name) for name in untidy}, "differs only in spacing, case or encoding")

    def _tidied(self, text: pl.Series) -> pl.Series:
        return tidied(text, spaces=self.spaces, unicode=self.unicode, entities=self.entities)

    def _cased(self, text: pl.Series, spellings: list[str]) -> pl.Series:
        if self.case in ("lower", "upper"):
            return text.str.to_lowercase() if self.case == "lower" else text.str.to_uppercase()
        if not spellings:
            return text
        usual = _as_resaved(spellings) | dict(zip(pl.Series(spellings).str.to_lowercase(), spellings, strict=True))
        return text.str.to_lowercase().replace_strict(usual, default=text)


def _as_resaved(spellings: list[str]) -> dict[str, str]:
    """What a spreadsheet or another export makes of these labels: codes without their zeros, and yes or no anew."""
    if all(text.isascii() and text.isdigit() and len(text) == len(spellings[0]) for text in spellings):
        return {text.lstrip("0") or "0": text for text in spellings}
    known = {text.lower(): text for text in spellings}
    coding = next((pair for pair in _SPELT_OUT if set(pair) == set(known)), None)
    return {pair[answer]: known[coding[answer]] for pair in _SPELT_OUT for answer in (0, 1)} if coding else {}
