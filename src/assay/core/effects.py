"""What a fitted step does to a batch. A step only describes its effect; the runner carries it out and audits it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from assay.core.names import RANK
from assay.core.schema import Column, Schema

Values = pl.Expr | pl.Series
"""A column's values for the batch. Their type must follow from the state and the input types, never from the data."""


@dataclass(frozen=True)
class Batch:
    """Some rows of a table. `frame` also holds the hidden `ROW` column."""

    frame: pl.DataFrame
    schema: Schema
    columns: list[str]
    """The step's columns."""
    training: bool
    """Only in training may a step read the target, unless the user named it."""
    seed: int

    @property
    def place(self) -> pl.Expr:
        """For ordered steps, on sorted rows: a number that rises by one from each row of a group to the next."""
        return pl.col(RANK) if RANK in self.frame.columns else pl.int_range(pl.len(), dtype=pl.Int64)


@dataclass(frozen=True)
class Watch:
    """Cells of the input that the user should hear about, such as unseen levels. They are counted by value."""

    column: str
    where: Values
    kind: str = "unseen"
    message: str = "not seen in training"


@dataclass(frozen=True)
class Repair:
    """New values for existing columns. Every cell that differs is logged."""

    values: Mapping[str, Values]
    reason: str | Mapping[str, str | Values]
    """One reason, or for each column a reason or a column of reasons."""
    watch: Sequence[Watch] = ()


@dataclass(frozen=True)
class Output:
    """A column that a transform makes. `about` sets fields of its `Column`, such as kind, levels, unit and origin."""

    name: str
    values: Values
    about: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Transform:
    """A change of notation or scale, or new columns. It is logged by formula, except for cells that it blanks.

    A name in `add` is made unique if it collides. An added column takes the place of its `origin` if that is dropped,
    and otherwise goes last. NaN in any output becomes missing. Replay may leave out the last of `add`.
    """

    formula: str
    replace: Sequence[Output] = ()
    add: Sequence[Output] = ()
    drop: Sequence[str] = ()
    blanked: str = "has no value after this step"
    """Why a cell of `replace` that had a value is now missing."""
    watch: Sequence[Watch] = ()


@dataclass(frozen=True)
class Reject:
    """Rows to set aside. Where `where` is null, the row stays."""

    where: Values
    reason: str | Values
    quality: bool = True
    """Rows that fail a quality step are listed but kept on replay. Otherwise the step shapes the table: they go."""
    watch: Sequence[Watch] = ()


@dataclass(frozen=True)
class Reshape:
    """A new table. It must hold `ROW`: for a row made from several, the first of their source rows."""

    frame: pl.DataFrame
    formula: str
    columns: Sequence[Column] = ()
    """Descriptions of new columns. Others keep their namesake's, or get what their type suggests."""
    watch: Sequence[Watch] = ()


Effect = Repair | Transform | Reject | Reshape
