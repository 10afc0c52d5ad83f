"""Mends a column from the other rows that have the same key."""

from dataclasses import dataclass
from typing import Any, ClassVar

import polars as pl
from pydantic import Field

from assay.algorithms.dependency import Mend, disagrees, mendable, slips_of, standings, strays, usual_values
from assay.algorithms.slips import GRADES, Grade
from assay.core.effects import Batch, Repair, Values, Watch
from assay.core.names import plain
from assay.core.selectors import Accepts, Names
from assay.core.stored import Frame
from assay.core.table import Table
from assay.core.tallies import key_names, tally
from assay.core.wording import listing
from assay.steps.repair.base import Inferred, Keep, described, quoted, scattered


@dataclass(frozen=True)
class Lookup:
    """The usual value of each key, and the standing of each value."""

    usual: Frame
    values: Frame


class RepairDependency(Inferred):
    """Mends and fills values from the other rows with the same key, where most of those rows agree."""

    given: Names = Field(min_length=1, description="The key: columns that together determine the others.")
    mend: Mend = Field(
        "all",
        description="Which values to replace by their key's usual one: all; similar ones; typos, which are similar "
        "and rare; or none.",
    )
    up_to: Grade = Field(
        "any", description="What counts as similar: a grade of merge_spellings, or any, which takes in wrong digits."
    )
    fill: bool = Field(True, description="Also fill gaps.")
    agreement: float = Field(0.5, ge=0.5, lt=1, description="The usual value has more than this share of a key's rows.")
    keep: Keep = Field([])

    accepts = Accepts("single values", lambda c: c.kind != "other", lambda c: c.is_label)
    example: ClassVar[dict[str, Any]] = {"columns": ["city"], "given": ["zip"]}
    columnwise = True

    def fit(self, table: Table, columns: list[str]) -> dict[str, Lookup]:
        state = {}
        for name in columns:
            votes = tally(table, self.given, name)
            usual = usual_values(votes, key_names(self.given), self.agreement).sort(key_names(self.given))
            if usual.height:
                state[name] = Lookup(usual, standings(votes, usual).sort("value"))
        return state

    def apply(self, state: dict[str, Lookup], batch: Batch) -> Repair:
        values: dict[str, Values] = {}
        reasons: dict[str, Values] = {}
        watch = []
        keys = dict(zip(self.given, key_names(self.given), strict=True))
        for name in (name for name in batch.columns if name in state):
            found = self._breaches(state[name], batch.frame, keys, name)
            changed, left = found.filter("replaced"), found.filter(~pl.col("replaced"))
            why = pl.format(
                "{} of {} training rows with {} have {}",
                *("support", "voters", described(keys.items()), quoted(pl.col("usual"))),
            )
            height = batch.frame.height
            values[name] = pl.coalesce(scattered(changed["usual"], changed["place"], height), name)
            reasons[name] = scattered(changed.select(why).to_series(), changed["place"], height)
            if not batch.training:
                message = f"unlike the usual one for their {listing(self.given, quote=False)}, and left as they are"
                watch.append(Watch(name, scattered(~left["replaced"], left["place"], height), "dependency", message))
        return Repair(values, reasons, watch)

    def _breaches(self, lookup: Lookup, frame: pl.DataFrame, keys: dict[str, str], name: str) -> pl.DataFrame:
        """The rows that differ from their key's usual value, with their `place` and whether they are `replaced`."""
        rows = frame.select(*(pl.col(key).alias(held) for key, held in keys.items()), value=name)
        # Whole numbers may come back as floats, and a column with no values has no type.
        fitted = lookup.usual.schema | {"value": lookup.usual.schema["usual"]}
        types = pl.Schema({held: fitted[held] if dtype == pl.Null else dtype for held, dtype in rows.schema.items()})
        rows, value = rows.cast(types).with_row_index("place"), types.pop("value")
        usual = lookup.usual.cast(pl.Schema({**types, "usual": value}), strict=False)
        gap = pl.col("value").is_null()
        found = rows.lazy().join(usual.lazy(), on=list(types)).filter(disagrees() | (gap & self.fill)).collect()
        pairs = strays(found.select("value", "usual").drop_nulls().unique(), lookup.values.cast({"value": value}))
        chosen = pairs.with_columns(
            replaced=mendable(pairs, slips_of(pairs), self.mend, GRADES.index(self.up_to), self.keep)
        )
        found = found.join(chosen, on=["value", "usual"], how="left")
        return found.with_columns(replaced=gap | pl.col("replaced")).sort("place")

    def learned(self, state: dict[str, Lookup]) -> pl.DataFrame:
        key = described(zip(self.given, key_names(self.given), strict=True))
        listed = [
            lookup.usual.select(
                column=pl.lit(plain(name)), key=key, usual=pl.col("usual").cast(pl.String), rows="support", of="voters"
            )
            for name, lookup in state.items()
        ]
        return pl.concat(listed) if listed else pl.DataFrame()
