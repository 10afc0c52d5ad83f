"""Steps that turn labels into indicators or codes."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal, Self

import polars as pl
from pydantic import BeforeValidator, Field, model_validator

from assay.core.cells import Typed, try_cell
from assay.core.effects import Batch, Output, Transform, Watch
from assay.core.errors import AssayError
from assay.core.names import plain
from assay.core.schema import Column
from assay.core.selectors import LABELS, Accepts
from assay.core.step import Step
from assay.core.stored import Frame
from assay.core.table import Table
from assay.core.wording import listing
from assay.steps.indicators import indicator, refuse_target
from assay.steps.levels import UNSEEN, ordered_levels, position

UNCODED = Accepts("labels", LABELS.able, lambda c: c.is_label and not (c.kind == "binary" and c.is_number))
"""Labels. Indicators are numbers already, so they are taken only when named."""


def level_text(level: object) -> str:
    """A level as it is written in a column's name or a recipe."""
    if isinstance(level, float) and level.is_integer() and abs(level) < 1e15:
        return str(int(level))
    return str(level).lower() if isinstance(level, bool) else str(level)


def stacked(tables: dict[str, pl.DataFrame]) -> pl.DataFrame:
    """Each column's table of levels, one under another."""
    parts = [t.select(pl.lit(plain(n)).alias("column"), pl.all()).cast({"level": pl.String}) for n, t in tables.items()]
    return pl.concat([part for part in parts if part.height] or [pl.DataFrame()], how="vertical_relaxed")


@dataclass(frozen=True)
class Indicators:
    """`level` and `count` of every level in training. The first `own` get a column each, and the rest share one."""

    levels: Frame
    own: int
    gaps: bool
    """Whether gaps get a column."""


class EncodeOnehot(Step):
    """Replaces a column with one indicator a level, `<column>_<level>`. An unseen level is all zeros."""

    max_levels: int = Field(
        1000, ge=1, description="Only this many of the most frequent levels get a column; the rest share `_other`."
    )
    min_count: int = Field(0, ge=0, description="Levels with fewer training rows than this share `_other`.")
    missing: Literal["keep", "level"] = Field(
        "keep",
        description="A gap stays a gap in every indicator, or is a level: `<column>_missing` if training had gaps, "
        "and all zeros if not.",
    )

    family = "encode"
    accepts = UNCODED
    example: ClassVar[dict[str, Any]] = {"columns": ["city", "size"], "min_count": 2}

    def fit(self, table: Table, columns: list[str]) -> dict[str, Indicators]:
        refuse_target(columns, table.schema)
        gaps, state = table.missing(columns), {}
        for name, counts in table.counts(columns).items():
            own = min(self.max_levels, int((counts["count"] >= self.min_count).sum()))
            common, rare = counts["value"].head(own), counts["value"].slice(own).rename("level")
            levels = ordered_levels(table.schema[name], common)
            if self.min_count or len(rare) or len(levels) > self.max_levels:  # No column for what was only declared.
                levels = levels.filter(levels.is_in(common.implode()))
            if len(rare):
                table.note(f'The {len(rare):,} rarest of {counts.height:,} levels of "{name}" share one column.')
            every = pl.concat([levels, rare]).to_frame()
            every = every.join(counts.rename({"value": "level"}), "level", "left", maintain_order="left")
            every = every.with_columns(pl.col("count").fill_null(0))
            state[name] = Indicators(every, len(levels), self.missing == "level" and gaps[name] > 0)
        return state

    def apply(self, state: dict[str, Indicators], batch: Batch) -> Transform:
        places = batch.frame.select(position(batch.schema[name], kept.levels["level"]) for name, kept in state.items())
        outputs, watch = [], []
        for name, kept in state.items():
            place = places[name] if self.missing == "keep" else places[name].fill_null(UNSEEN)
            own = kept.levels["level"].head(kept.own)
            outputs += [indicator(name, level_text(level), place == number) for number, level in enumerate(own)]
            if kept.own < kept.levels.height:
                outputs.append(indicator(name, "other", place >= kept.own))
            if kept.gaps:
                outputs.append(indicator(name, "missing", places[name].is_null()))
            watch.append(Watch(name, places[name] == UNSEEN))
        return Transform("1 if the row has this level, else 0", add=outputs, drop=list(state), watch=watch)

    def learned(self, state: dict[str, Indicators]) -> pl.DataFrame:
        return stacked({n: k.levels.with_columns(own_column=pl.int_range(pl.len()) < k.own) for n, k in state.items()})


def _text_keys(codes: Any) -> Any:
    return {level_text(level): code for level, code in codes.items()} if isinstance(codes, dict) else codes


class EncodeOrdinal(Step):
    """Replaces each label with its code: its place, from 0, in the given, declared or sorted order.

    No and yes become 0 and 1. An unseen level becomes missing.
    """

    levels: list[Typed] | None = Field(None, min_length=1, description="The levels, lowest first.")
    codes: Annotated[dict[str, int | float], BeforeValidator(_text_keys)] | None = Field(
        None, min_length=1, description="The number of each level, instead of `levels`."
    )

    family = "encode"
    accepts = UNCODED
    columnwise = True
    example: ClassVar[dict[str, Any]] = {"columns": ["size"], "levels": ["small", "medium", "large"]}

    @model_validator(mode="after")
    def _one_order(self) -> Self:
        if self.levels and self.codes:
            raise ValueError("give levels or codes, not both")
        if self.levels and len(set(self.levels)) < len(self.levels):
            raise ValueError("levels must not repeat")
        return self

    def fit(self, table: Table, columns: list[str]) -> dict[str, Frame]:
        return {
            name: self._codes(table.schema[name], counts["value"]) for name, counts in table.counts(columns).items()
        }

    def _codes(self, column: Column, seen: pl.Series) -> pl.DataFrame:
        given: list[tuple[Typed, float]] = [*(self.codes or {}).items()]
        given += [(level, code) for code, level in enumerate(self.levels or [])]
        if not given:
            return ordered_levels(column, seen).to_frame().with_columns(code=pl.int_range(pl.len()))
        codes = {cell: code for level, code in given if (cell := try_cell(level, column.dtype)) is not None}
        if unlisted := [value for value in seen if value not in codes]:
            raise AssayError(
                f'column "{plain(column.name)}" holds {listing(unlisted)}, '
                f"which `{'levels' if self.levels else 'codes'}` does not list. Add them, or recode them first."
            )
        whole = all(isinstance(code, int) for code in codes.values())
        levels = pl.Series(list(codes), strict=False) if codes else seen
        return pl.DataFrame(
            {"level": levels, "code": pl.Series(list(codes.values()), dtype=pl.Int64 if whole else pl.Float64)}
        )

    def apply(self, state: dict[str, pl.DataFrame], batch: Batch) -> Transform:
        places = batch.frame.select(position(batch.schema[name], state[name]["level"]) for name in batch.columns)
        outputs, watch = [], []
        for name in batch.columns:
            codes, unseen = state[name]["code"], places[name] == UNSEEN
            kind = "nominal" if batch.schema[name].role == "target" and not self.codes else "numeric"
            kind = "binary" if len(codes) == 2 and sorted(codes) == [0, 1] else kind
            # `UNSEEN` counts from the end, where it finds a gap.
            outputs.append(Output(name, codes.extend_constant(None, 1).gather(places[name]), {"kind": kind}))
            watch.append(Watch(name, unseen))
        return Transform("the level's code", replace=outputs, blanked="the level has no code", watch=watch)

    def learned(self, state: dict[str, pl.DataFrame]) -> pl.DataFrame:
        return stacked(state)
