"""Free text, and labels with very many levels, as a few numbers."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import polars as pl
from pydantic import Field

from assay.core.effects import Batch, Transform
from assay.core.selectors import STRINGS, Accepts
from assay.core.step import Step
from assay.core.stored import Array
from assay.core.table import Table
from assay.core.wording import listing
from assay.steps.indicators import made_from, refuse_target

if TYPE_CHECKING:
    from assay.algorithms.ngrams import Runs

SAMPLE = 3_000
LONGEST = 10_000
"""Characters of a value that are read."""
_BYTES_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class Topics:
    """The result of `fit_topics`, with the training text that lies farthest along each component."""

    buckets: Array
    weights: Array
    typical: list[str]


class EncodeText(Step):
    """Replaces text with `<column>_1`, `<column>_2` and so on, in which texts that are spelt alike lie close together.

    It hashes the runs of three and four characters in each word, weights them by rarity, and keeps the directions in
    which the training texts differ most. Letter case is ignored, and so is all after 10,000 characters.
    """

    components: int = Field(30, ge=1, le=500, description="How many columns to make, if the texts vary enough.")
    missing: Literal["keep", "level"] = Field(
        "keep", description="A gap stays a gap, or is like empty text: all zeros."
    )
    keep: bool = Field(False, description="Keep the text too, for another step to encode.")

    family = "encode"
    accepts = Accepts(STRINGS.what, STRINGS.able, lambda c: c.kind == "text")
    example: ClassVar[dict[str, Any]] = {"columns": ["note"], "components": 3}

    def fit(self, table: Table, columns: list[str]) -> dict[str, Topics]:
        from assay.algorithms.ngrams import fit_topics, topics

        refuse_target(columns, table.schema)
        state = {}
        for name in columns:
            sparse = table.missing([name])[name] > table.height / 2
            texts = (table.where(pl.col(name).is_not_null()) if sparse else table).sample(SAMPLE, [name])[name]
            texts = texts.drop_nulls()
            words = _words(texts)
            buckets, weights = fit_topics(*words, self.components, table.seed)
            farthest = topics(*words, buckets, weights).argmax(axis=0) if len(texts) else []
            state[name] = Topics(buckets, weights, [texts[int(row)][:60] for row in farthest])
        if blank := [name for name, found in state.items() if not found.typical]:
            table.note(f"No words to learn from, so no columns are made: {listing(blank)}.")
        return state

    def apply(self, state: dict[str, Topics], batch: Batch) -> Transform:
        outputs = []
        for name, found in state.items():
            texts = batch.frame[name].cast(pl.String)
            placed = _placed(texts if self.missing == "keep" else texts.fill_null(""), found)
            outputs += [made_from(name, number, values) for number, values in enumerate(placed, 1)]
        return Transform("hashed character n-grams, reduced", add=outputs, drop=[] if self.keep else list(state))

    def learned(self, state: dict[str, Topics]) -> pl.DataFrame:
        rows = [(name, number, text) for name, found in state.items() for number, text in enumerate(found.typical, 1)]
        return pl.DataFrame(rows, ["column", "component", "highest"], orient="row") if rows else pl.DataFrame()


def _numbered(values: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The different values, and the place of each value among them."""
    different = values.drop_nulls().unique()
    return different, values.cast(pl.Enum(different)).to_physical()


def _words(texts: pl.Series) -> tuple[Runs, Runs]:
    """The words of each text, and the n-grams of each word."""
    from assay.algorithms.ngrams import Runs, hashed_ngrams

    lists = texts.str.head(LONGEST).str.to_lowercase().str.extract_all(r"\S{1,60}")
    lengths = lists.list.len()
    words, places = _numbered(lists.filter(lengths > 0).explode().drop_nulls())
    return Runs(places.to_numpy(), lengths.cast(pl.Int64).to_numpy()), hashed_ngrams(words.to_list())


def _placed(values: pl.Series, found: Topics) -> pl.DataFrame:
    """The components of each value. Each different text is read once, a limited amount of text at a time."""
    import numpy as np

    from assay.algorithms.ngrams import topics
    from assay.algorithms.threads import in_parallel

    texts, places = _numbered(values)
    size = (texts.str.len_bytes().cast(pl.Int64).clip(0, LONGEST) + 20).cum_sum()
    ends = [0, *(size // _BYTES_AT_ONCE).rle().struct.field("len").cum_sum()]
    result = np.empty((len(found.typical), len(texts)), np.float32)

    def place(part: slice) -> None:
        result[:, part] = topics(*_words(texts[part]), found.buckets, found.weights).T

    list(in_parallel(place, map(slice, ends, ends[1:])))
    return pl.DataFrame({str(number): row for number, row in enumerate(result)}).select(pl.all().gather(places))
