"""`mark_missing`."""

from typing import Annotated, Any, ClassVar

import polars as pl
from pydantic import BeforeValidator, Field

from assay.core.cells import Typed, try_cell
from assay.core.effects import Batch, Repair
from assay.core.notation.missing import ANYWHERE
from assay.core.selectors import SCALARS
from assay.steps.parse.base import ParseStep


class MarkMissing(ParseStep):
    """Makes missing the markers and sentinel numbers that stand for a missing value."""

    values: Annotated[list[Typed], BeforeValidator(lambda v: v if isinstance(v, list | tuple) else [v])] = Field(
        sorted(ANYWHERE),
        description="What means missing; spaces around text do not count. By default ?, NULL, N/A and their like.",
    )

    accepts = SCALARS
    example: ClassVar[dict[str, Any]] = {"columns": ["visits"], "values": [-1]}

    def apply(self, state: None, batch: Batch) -> Repair:
        marked = {name: self._marked(name, batch.schema[name].dtype) for name in batch.columns}
        blanked = {name: pl.when(~where).then(name) for name, where in marked.items() if where is not None}
        return Repair(blanked, "stands for a missing value")

    def _marked(self, name: str, dtype: pl.DataType) -> pl.Expr | None:
        """Where the column holds a marker. One list may serve columns of several types; each takes what it can hold."""
        values = [value for value in self.values if isinstance(value, bool) or dtype != pl.Boolean]
        held = [cell for value in values if (cell := try_cell(value, dtype)) is not None]
        if dtype == pl.String:
            numbers = [float(value) for value in values if type(value) in (int, float)]  # type: ignore[arg-type]
            text = pl.col(name).str.strip_chars()
            marked = text.is_in([str(cell).strip() for cell in held])
            as_number = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
            padded = text.str.contains(r"^[-+]?0[0-9]|[0-9][.,][0-9]{3}$")
            return marked | (as_number.is_in(numbers) & ~padded).fill_null(False) if numbers else marked
        if dtype.is_integer():
            held = [cell for cell in held if isinstance(cell, int) and abs(cell) < 2**63]
        cells = pl.Series([float(cell) for cell in held] if dtype.is_float() else held)  # type: ignore[arg-type]
        return pl.col(name).is_in(cells.cast(dtype, strict=False).implode()) if held else None
