"""Amounts whose currency stands in a column of its own."""

import polars as pl

from assay.core.notation.units import is_currency, unit_key
from assay.integration.names import is_id, is_period
from assay.integration.sources import Field, Fields

_NO_MONEY = {"age", "quantity", "count", "zip", "phone"}


def currencies(fields: Fields) -> Field | None:
    """The column that names each row's currency, with each currency in one spelling."""
    for field in fields.values():
        if field.is_text and (some := field.values.drop_nulls().head(20)).len() and all(map(is_currency, some)):
            spellings = field.values.drop_nulls().unique().to_list()
            return Field(field.name, field.values.replace({word: unit_key(word) for word in spellings}))
    return None


def may_be_money(field: Field) -> bool:
    if field.unit or not field.is_number:
        return is_currency(field.unit)
    return not (is_id(field.name) or is_period(field.name)) and _NO_MONEY.isdisjoint(field.words)


def differ(amounts: tuple[Field, Field], columns: tuple[Field | None, Field | None], pairs: pl.DataFrame) -> bool:
    """Whether merging two columns would take one currency for another, by their units or their sides' `columns`."""
    sides = [
        pl.Series([unit_key(amount.unit)]) if amount.unit else column.values if column else None
        for amount, column in zip(amounts, columns, strict=True)
    ]
    if sides[0] is None or sides[1] is None:
        return False
    if amounts[0].unit or amounts[1].unit:
        return pl.concat([sides[0], sides[1]]).drop_nulls().n_unique() > 1
    return bool((sides[0].gather(pairs["left"]) != sides[1].gather(pairs["right"])).any())


def mixed(fields: Fields, groups: pl.Series) -> bool:
    """Whether some group of rows is in several currencies, so that its amounts have no sum."""
    if (column := currencies(fields)) is None:
        return False
    rows = pl.DataFrame({"group": groups, "currency": column.values}).drop_nulls()
    return rows.n_unique() > rows["group"].n_unique()
