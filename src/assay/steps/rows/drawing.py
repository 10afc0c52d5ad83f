"""Steps that sample and balance the training rows. Sizes are exact, and depend on the seed and the row order alone."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Literal, Self

import polars as pl
from pydantic import Field, model_validator

from assay.core.chance import uniform
from assay.core.effects import Batch, Reject, Reshape
from assay.core.errors import AssayError
from assay.core.names import HIDDEN, RANK
from assay.core.plots import Bars, Plot
from assay.core.schema import Schema
from assay.core.selectors import Names
from assay.core.step import Step
from assay.core.stored import Array, Frame
from assay.core.table import ROWS, Table
from assay.core.wording import count, show

_FIRST = f"{HIDDEN}first"
_MOST_GROWTH = 100_000_000
# Keeps these draws apart from others that use the same seed, such as the sample that a later step learns from.
_STREAM = 0x5A3B1E


def _chances(start: int, number: int, seed: int) -> Array:
    return pl.select(uniform(pl.int_range(start, start + number), seed + _STREAM)).to_series().to_numpy()


@dataclass(frozen=True)
class Draw:
    """Rows, or clusters, are numbered stratum by stratum. Of the `sizes[s]` in stratum s, `wanted[s]` are drawn."""

    groups: Frame
    """The keys of the strata or clusters, and `ROWS`."""
    sizes: list[int]
    wanted: list[int]
    replace: bool
    seed: int

    @property
    def repeats(self) -> bool:
        return self.replace or any(wanted > size for size, wanted in zip(self.sizes, self.wanted, strict=True))

    @cached_property
    def copies(self) -> Array:
        """How often each unit is drawn. Without `replace`, none is drawn again until all have been."""
        import numpy as np

        sizes, wanted = np.array(self.sizes, np.int64), np.array(self.wanted, np.int64)
        starts = np.cumsum(sizes) - sizes

        def places(used: int, draws: Array) -> Array:
            within = _chances(used, draws.sum(), self.seed) * np.repeat(sizes, draws)
            return np.repeat(starts, draws) + within.astype(np.int64)

        if self.replace:
            return np.bincount(places(0, wanted), minlength=sizes.sum())
        everyone, extra = np.divmod(wanted, sizes.clip(1))
        # Marking the smaller side, those drawn or those left, means that most draws hit a new unit.
        inverted = 2 * extra > sizes
        marks = np.where(inverted, sizes - extra, extra)
        marked, lacking, used = np.zeros(sizes.sum(), np.bool_), marks, 0
        while lacking.any():
            marked[places(used, lacking)] = True
            used, lacking = used + lacking.sum(), marks - np.add.reduceat(marked, starts, dtype=np.int64)
        return np.repeat(everyone.astype(np.uint32), sizes) + (marked ^ np.repeat(inverted, sizes))


class Drawing(Step):
    """Draws rows stratum by stratum. They stay in the table's order."""

    family = "rows"
    training_only = takes_empty = True

    def training_view(self, table: Table) -> Table:
        return table.ranked(self.select(table.schema))

    def drawn(self, groups: pl.DataFrame, sizes: list[int], wanted: list[int], replace: bool, seed: int) -> Draw:
        if sum(wanted) - sum(sizes) > _MOST_GROWTH:
            raise AssayError(f"this would add more than {_MOST_GROWTH:,} rows. Ask for fewer.")
        return Draw(groups, sizes, wanted, replace, seed)

    def units(self, state: Draw, batch: Batch) -> pl.Series:
        """The number of each row's unit."""
        first = _looked_up(pl.col(ROWS).cum_sum() - pl.col(ROWS), state, batch) if batch.columns else 0
        return batch.frame[RANK] + first

    def apply(self, state: Draw, batch: Batch) -> Reject | Reshape:
        import numpy as np

        copies = state.copies[self.units(state, batch).to_numpy()]
        if not state.repeats:
            return Reject(pl.Series(copies == 0), "not drawn", quality=False)
        return Reshape(batch.frame[np.repeat(np.arange(len(copies)), copies)], "rows drawn, some more than once")

    def sizes_after(self, state: Draw) -> list[int]:
        return state.wanted

    def learned(self, state: Draw) -> pl.DataFrame:
        keys = state.groups.drop(ROWS)
        names = [", ".join(show(value).strip('"') for value in key) for key in keys.rows()] if keys.width else ["all"]
        return pl.DataFrame({"group": names, "before": state.groups[ROWS], "after": self.sizes_after(state)})

    def plots(self, state: Draw) -> list[Plot]:
        top = self.learned(state).head(30)
        return [Bars("Rows drawn", top["group"].to_list(), {"rows": top["after"].to_list()})] * (top.height > 1)


def _looked_up(value: pl.Expr, state: Draw, batch: Batch) -> pl.Series:
    groups = state.groups.with_columns(value.cast(pl.Int64).alias(_FIRST))
    return batch.frame[batch.columns].join(groups, batch.columns, "left", nulls_equal=True, maintain_order="left")[
        _FIRST
    ]


class Sampling(Drawing):
    fraction: float | None = Field(None, gt=0, le=1000, description="The share to draw; above 1 only with `replace`.")
    size: int | None = Field(None, ge=1, description="The number to draw, instead of a fraction.")
    replace: bool = Field(False, description="Draw with replacement, so that a row may come several times.")

    @model_validator(mode="after")
    def _one_amount(self) -> Self:
        if (self.fraction is None) == (self.size is None):
            raise ValueError("give either `fraction` or `size`")
        if (self.fraction or 0) > 1 and not self.replace:
            raise ValueError("a fraction above 1 needs `replace: true`; write 10% as 0.1")
        return self

    def amount(self, table: Table, available: int, unit: str) -> int:
        wanted = self.size or max(1, int((self.fraction or 0) * available + 0.5))
        if wanted > available and not (self.replace and available):
            table.note(f"Took all {count(available, unit)}, as there are fewer than {wanted:,}.")
            return available
        return wanted

    def fit(self, table: Table, columns: list[str]) -> Draw:
        import numpy as np

        groups = table.groups(columns)
        sizes, total = groups[ROWS].to_numpy(), self.amount(table, table.height, "row")
        # Each stratum gets its whole share of rows; those with the largest remainders get one more.
        wanted, remainders = np.divmod(sizes * total, max(table.height, 1))
        wanted[np.lexsort((_chances(0, len(sizes), table.seed + 1), -remainders))[: total - wanted.sum()]] += 1
        if columns and (none := int((wanted == 0).sum())):
            table.note(f"{count(none, 'group')} too small for a share of even one row: not in the sample.")
        return self.drawn(groups, sizes.tolist(), wanted.tolist(), self.replace, table.seed)


class SampleRandom(Sampling):
    """Draws a simple random sample of the training rows."""

    takes_columns = False
    example: ClassVar[dict[str, Any]] = {"fraction": 0.5}

    def select(self, schema: Schema) -> list[str]:
        return []


class SampleStratified(Sampling):
    """Draws a sample of the training rows in which each group has the share that it has in the table."""

    by: Names = Field([], description="The columns whose values make the groups; without them, the target.")

    takes_columns = False
    example: ClassVar[dict[str, Any]] = {"fraction": 0.5}

    def select(self, schema: Schema) -> list[str]:
        return _classes(self.by, schema)


class SampleCluster(Sampling):
    """Draws whole groups of training rows, such as households. `fraction` and `size` count groups, not rows."""

    by: Names = Field(min_length=1, description="The columns whose values make the groups.")

    takes_columns = False
    example: ClassVar[dict[str, Any]] = {"by": ["size"], "size": 2}

    def select(self, schema: Schema) -> list[str]:
        return _classes(self.by, schema)

    def training_view(self, table: Table) -> Table:
        return table

    def fit(self, table: Table, columns: list[str]) -> Draw:
        groups = table.groups(columns)
        wanted = self.amount(table, groups.height, "group")
        return self.drawn(groups, [groups.height], [wanted], self.replace, table.seed)

    def units(self, state: Draw, batch: Batch) -> pl.Series:
        return _looked_up(pl.int_range(pl.len()), state, batch)

    def sizes_after(self, state: Draw) -> list[int]:
        return list((state.copies * state.groups[ROWS].to_numpy()).tolist())


class Balance(Drawing):
    """Evens out the classes of the training rows, by repeating rows of small classes or dropping rows of large ones."""

    method: Literal["over", "under"] = Field("over", description="over repeats rows and loses none; under drops rows.")
    ratio: float = Field(1, gt=0, le=1, description="The least size of any class, as a share of the largest.")
    by: Names = Field([], description="The columns whose values make the classes; without them, the target.")

    takes_columns = False
    example: ClassVar[dict[str, Any]] = {"method": "under", "by": ["region"]}

    def select(self, schema: Schema) -> list[str]:
        return _classes(self.by, schema)

    def fit(self, table: Table, columns: list[str]) -> Draw:
        groups = table.groups(columns)
        size, known = pl.col(ROWS), pl.all_horizontal(pl.col(name).is_not_null() for name in columns)
        if self.method == "over":
            wanted = size.clip(lower_bound=(size.filter(known).max() * self.ratio - 1e-9).ceil().cast(pl.Int64))
        else:
            wanted = size.clip(upper_bound=(size.filter(known).min() / self.ratio + 1e-9).cast(pl.Int64))
        sizes = groups.select(pl.when(known).then(wanted).otherwise(size)).to_series()
        return self.drawn(groups, groups[ROWS].to_list(), sizes.to_list(), False, table.seed)


def _classes(by: list[str], schema: Schema) -> list[str]:
    if not by and not (schema.target and schema.target.is_label):
        raise AssayError("this needs groups. Name their columns in `by`, or give a target that holds classes.")
    return list(dict.fromkeys(by)) or [schema.required_target().name]
