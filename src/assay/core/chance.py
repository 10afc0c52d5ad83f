"""Random numbers that depend only on a seed and a row, so that every batch size, engine and version agrees."""

import polars as pl

_GOLDEN = 0x9E3779B97F4A7C15


def scrambled(number: pl.Expr, seed: int) -> pl.Expr:
    """Output `number` of SplitMix64 (Steele, Lea and Flood, 2014), for whole numbers modulo 2⁶⁴."""

    def word(value: int) -> pl.Expr:
        return pl.lit(value % 2**64, pl.UInt64)

    def stirred(value: pl.Expr, shift: int) -> pl.Expr:
        return value.xor(value // word(1 << shift))

    state = number.cast(pl.UInt64, wrap_numerical=True) * word(_GOLDEN) + word(seed * 0xD1342543DE82EF95)
    state = stirred(state, 30) * word(0xBF58476D1CE4E5B9)
    return stirred(stirred(state, 27) * word(0x94D049BB133111EB), 31)


def uniform(number: pl.Expr, seed: int) -> pl.Expr:
    """A number in [0, 1) for each row number."""
    return (scrambled(number, seed) // pl.lit(1 << 11, pl.UInt64)).cast(pl.Float64) / float(1 << 53)
