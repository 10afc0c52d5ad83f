"""Times of day that are written with a colon, and their zones."""

import polars as pl

from assay.core.notation.days import SECOND
from assay.core.notation.texts import coded

# Names that stand for several zones, such as CST, IST and BST, are left out.
_ZONES = {"z": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9}
_ZONES |= {"est": -5, "edt": -4, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
CLOCK = (
    r"(?i-u)(?<hour>[0-9]{1,2}):(?<minute>[0-9]{2})(?::(?<second>[0-9]{2})(?:[.,](?<fraction>[0-9]{1,9}))?)?"
    r"(?: *(?<half>[ap]|noon)(?:\.? ?m\.?|\b))?"
    rf"(?: *(?<zone>{'|'.join(_ZONES)})\b)?(?: ?(?<sign>[-+])(?<hours>[0-9]{{2}})(?::?(?<minutes>[0-9]{{2}}))?\b)?"
)


def read_clocks(text: pl.Series) -> pl.DataFrame:
    """For texts that match `CLOCK`: `clock`, the nanoseconds since midnight if it is valid, and the zone's `offset`."""

    def number(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Int64)

    hour, half = number("hour"), pl.col("half").str.to_lowercase()
    minute, second = number("minute"), number("second").fill_null(0)
    named = pl.col("zone").str.to_lowercase().replace_strict(_ZONES, default=None, return_dtype=pl.Int64)
    shift = (number("hours") * 60 + number("minutes").fill_null(0)) * pl.when(pl.col("sign") == "-").then(-1).otherwise(
        1
    )
    valid = (hour < 24) & (minute < 60) & (second < 60) & ((half == "a") & (hour > 12)).fill_null(False).not_()
    valid &= shift.abs().fill_null(0) <= 14 * 60
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half != "a").cast(pl.Int64))
    fraction = pl.col("fraction").str.pad_end(9, "0").cast(pl.Int64).fill_null(0)
    distinct, places = coded(text)
    clocks = (distinct.str.extract_groups(CLOCK).struct.unnest()).select(
        clock=pl.when(valid).then(((hour * 60 + minute) * 60 + second) * SECOND + fraction),
        offset=pl.coalesce(shift, named * 60) * 60 * SECOND,
    )
    return pl.DataFrame([column.gather(places) for column in clocks])
