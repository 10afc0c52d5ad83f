"""Target encoding (Micci-Barreca, 2001), cross-fitted so that no training row sees its own target."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import polars as pl
from pydantic import Field

from assay.core.chance import scrambled
from assay.core.effects import Batch, Output, Transform, Watch
from assay.core.errors import AssayError
from assay.core.names import HIDDEN, RANK, plain
from assay.core.schema import Column, Schema
from assay.core.step import Step
from assay.core.stored import Array, Frame, TrainingArray
from assay.core.table import Aggregate, Table
from assay.steps.encode.labels import UNCODED, level_text, stacked
from assay.steps.indicators import made_from, refuse_target
from assay.steps.levels import UNSEEN, ordered_levels, position

MOST_CLASSES = 30
_FOLD, _KNOWN, _STRATUM, _PLACE = (HIDDEN + name for name in ("fold", "known", "stratum", "place"))


@dataclass(frozen=True)
class Means:
    """`values` has a row for each level, then one for gaps and one for unseen levels; and a column for each output."""

    levels: Frame
    values: Array
    smooth: float
    held_out: TrainingArray = None  # type: ignore[assignment]
    """`values` as learned without each fold in turn. Only training needs them, so they are not stored."""


@dataclass(frozen=True)
class Encodings:
    """`classes` names the outputs if there are several."""

    classes: list[str]
    columns: dict[str, Means]


class EncodeTarget(Step):
    """Replaces each level with its mean target, or its share of the positive class, shrunk toward the overall value.

    More than two classes give `<column>_<class>` for each. A training row is encoded from the other folds only.
    An unseen level gets the overall value.
    """

    folds: int = Field(5, ge=2, le=100, description="The number of stratified folds in training.")
    smooth: float | None = Field(
        None,
        ge=0,
        allow_inf_nan=False,
        description="How many rows the overall value counts for. By default, the variance within levels over that "
        "between them.",
    )
    missing: Literal["keep", "level"] = Field("keep", description="A gap stays a gap, or is encoded like a level.")
    max_levels: int | None = Field(
        None, ge=1, description="Only this many of the most frequent levels get their own mean; the rest share one."
    )

    family = "encode"
    accepts = UNCODED
    example: ClassVar[dict[str, Any]] = {"columns": ["city", "size"]}

    def differs_in_training(self, schema: Schema) -> bool:
        return True

    def training_view(self, table: Table) -> Table:
        target = table.schema.required_target()
        if target.is_label:
            return table.ranked([target.name])
        if not target.is_number:
            raise AssayError(f'the target "{plain(target.name)}" is {target.kind}, and this needs classes or numbers.')
        deciles = table.quantiles([target.name], [tenth / 10 for tenth in range(1, 10)])[target.name]
        stratum = pl.sum_horizontal(pl.col(target.name).is_null(), *(pl.col(target.name) > cut for cut in deciles))
        return table.derive({_STRATUM: stratum}).ranked([_STRATUM])

    def _fold(self, seed: int) -> pl.Expr:
        """Each run of `folds` rows of a stratum has one in every fold, from a random start."""
        start = scrambled(pl.col(RANK) // self.folds, seed) % self.folds
        return ((pl.col(RANK) + start.cast(pl.Int64)) % self.folds).alias(_FOLD)

    def fit(self, table: Table, columns: list[str]) -> Encodings:
        target = table.schema.required_target()
        refuse_target(columns, table.schema)
        classes, outcomes, centre, unit = _outcomes(table, target)
        names = [f"{HIDDEN}{number}" for number in range(len(outcomes))]
        view = table.derive({_FOLD: self._fold(table.seed), **dict(zip(names, outcomes, strict=True))})
        scatter = sum(moments.std**2 * (moments.count - 1) for moments in view.moments(names).values())
        measures: dict[str, tuple[Aggregate, str]] = {_KNOWN: ("count", names[0])}
        measures |= {name: ("sum", name) for name in names}
        encoded = {}
        for name in columns:
            levels, groups = self._groups(view, table.schema[name], measures)
            tally = self._tally(groups, len(levels), list(measures))
            whole = tally.sum(axis=0)
            smooth = _weight_of_prior(whole, scatter) if self.smooth is None else self.smooth
            values, held_out = (_shrunk(part, smooth) * unit + centre for part in (whole, whole - tally))
            encoded[name] = Means(levels.to_frame(), values, smooth, held_out)
        return Encodings(classes, encoded)

    def _groups(
        self, view: Table, column: Column, measures: dict[str, tuple[Aggregate, str]]
    ) -> tuple[pl.Series, pl.DataFrame]:
        """The levels, and the measures by fold and by place among the levels."""
        name = column.name
        if self.max_levels is None:
            groups = view.groups([name, _FOLD], measures)
            levels = groups[name].drop_nulls().unique(maintain_order=True).rename("level")
            return levels, groups.with_columns(position(column, levels).alias(_PLACE))
        levels = view.counts([name], self.max_levels)[name]["value"].sort().rename("level")
        return levels, view.derive({_PLACE: position(column, levels)}).groups([_PLACE, _FOLD], measures)

    def _tally(self, groups: pl.DataFrame, levels: int, measures: list[str]) -> Array:
        """By fold and level: the number of rows, then the sum of each outcome."""
        import numpy as np

        tally = np.zeros((self.folds, levels + 2, len(measures)))
        place = groups[_PLACE].fill_null(levels)
        tally[groups[_FOLD].to_numpy(), place.to_numpy()] = groups[measures].to_numpy()
        return tally

    def apply(self, state: Encodings, batch: Batch) -> Transform:
        places = batch.frame.select(position(batch.schema[n], m.levels["level"]) for n, m in state.columns.items())
        folds = batch.frame.select(self._fold(batch.seed)).to_series().to_numpy() if batch.training else None
        outputs, watch = [], []
        for name, means in state.columns.items():
            place = places[name].fill_null(means.levels.height).to_numpy()
            values = means.values[place] if folds is None else means.held_out[folds, place]
            if self.missing == "keep":
                values[place == means.levels.height] = float("nan")
            series = [pl.Series(column) for column in values.T]
            if state.classes:
                outputs += [made_from(name, label, part) for label, part in zip(state.classes, series, strict=True)]
            else:
                outputs.append(Output(name, series[0], {"kind": "numeric"}))
            if means.levels.height != self.max_levels:  # Otherwise an unseen level cannot be told from a rare one.
                watch.append(Watch(name, places[name] == UNSEEN))
        formula = "(sum of the level's targets + smooth * overall mean) / (its rows + smooth)"
        if state.classes:
            return Transform(formula, add=outputs, drop=list(state.columns), watch=watch)
        return Transform(formula, replace=outputs, watch=watch)

    def learned(self, state: Encodings) -> pl.DataFrame:
        names = [f"share of {label}" for label in state.classes] or ["value"]
        return stacked(
            {
                name: means.levels.hstack(pl.DataFrame(dict(zip(names, means.values[:-2].T, strict=True))))
                for name, means in state.columns.items()
            }
        )


def _outcomes(table: Table, target: Column) -> tuple[list[str], list[pl.Expr], float, float]:
    """What to average, missing where the target is: the classes' names, the values, and their centre and unit."""
    values = pl.col(target.name)
    if target.is_label:
        seen = table.counts([target.name], MOST_CLASSES + 1)[target.name]["value"]
        if len(seen) > MOST_CLASSES:
            table.note(f"Only the {MOST_CLASSES} most frequent classes get a column.")
        classes = ordered_levels(target.but(levels=None), seen.head(MOST_CLASSES)).to_list()
        classes = classes if len(classes) > 2 else classes[-1:]
        if classes:
            names = [level_text(level) for level in classes] if len(classes) > 1 else []
            return names, [(values == level).cast(pl.Float64) for level in classes], 0.0, 1.0
    elif (moments := table.moments([target.name])[target.name]).count:
        number, unit = values.cast(pl.Float64), moments.std or 1.0
        return [], [pl.when(number.is_finite()).then((number - moments.mean) / unit)], moments.mean, unit
    raise AssayError(f'the target "{plain(target.name)}" has no values to learn from.')


def _shrunk(tally: Array, smooth: float) -> Array:
    import numpy as np

    rows, sums = tally[..., :1], tally[..., 1:]
    prior = sums.sum(axis=-2, keepdims=True) / np.maximum(rows.sum(axis=-2, keepdims=True), 1)
    return np.asarray(np.where(rows > 0, (sums + smooth * prior) / np.maximum(rows + smooth, 1), prior))


def _weight_of_prior(tally: Array, scatter: float) -> float:
    """Variance within levels over variance between them, from a one-way analysis of variance; between 1 and 100."""
    tally = tally[tally[:, 0] > 0]
    rows, sums, levels = tally[:, :1], tally[:, 1:], len(tally)
    total = rows.sum()
    if not 1 < levels < total:
        return 100.0
    explained = (rows * (sums / rows - sums.sum(axis=0) / total) ** 2).sum()
    within = (scatter - explained) / (total - levels)
    between = (explained - (levels - 1) * within) / (total - (rows**2).sum() / total)
    return float(min(max(within / between, 1), 100)) if between > 0 else 100.0
