"""What steps that make new columns from old ones have in common."""

from collections.abc import Iterable

import polars as pl

from assay.core.effects import Output, Values
from assay.core.errors import AssayError
from assay.core.names import plain
from assay.core.schema import Schema


def made_from(origin: str, suffix: object, values: Values, **about: object) -> Output:
    """The new column `<origin>_<suffix>`."""
    return Output(f"{plain(origin)}_{suffix}", values, {"origin": origin, **about})


def indicator(origin: str, suffix: object, where: Values) -> Output:
    """The new column `<origin>_<suffix>`, which is 1 where a condition holds and else 0."""
    return made_from(origin, suffix, where.cast(pl.Int8), kind="binary")


def refuse_target(names: Iterable[str], schema: Schema) -> None:
    """Stop a step from making features out of the target."""
    if (target := schema.target) and target.name in names:
        raise AssayError(
            f'"{plain(target.name)}" is the target. Features made from it would give it away, '
            "and new rows do not have it. Leave it out of this step."
        )
