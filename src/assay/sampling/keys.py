"""The stable hash of a key. It may never change: samples by key must agree across files, machines and versions."""

import hashlib
from collections.abc import Sequence

import polars as pl

_SEPARATOR = "\x1f"


def key_share(text: str, seed: int) -> float:
    """The first 52 bits of SHA-256 of "SEED:TEXT" in UTF-8, as a number in [0, 1).

    >>> key_share("alice", 0) == int(hashlib.sha256(b"0:alice").hexdigest()[:13], 16) / 16**13
    True
    """
    return (int.from_bytes(hashlib.sha256(f"{seed}:{text}".encode()).digest()[:7]) >> 4) / 2**52


def key_text(columns: Sequence[str]) -> pl.Expr:
    """A key as text, so that 42 in Parquet, 42.0 in JSON and " 42" in CSV are one key. A gap is the empty text."""
    texts = [pl.col(name).cast(pl.String).str.strip_chars().str.replace(r"^(-?\d+)\.0+$", "$1") for name in columns]
    return pl.concat_str([text.fill_null("") for text in texts], separator=_SEPARATOR)


def key_shares(frame: pl.DataFrame, columns: Sequence[str], seed: int) -> pl.Series:
    """`key_share` of each row, hashing each distinct key once."""
    texts = frame.select(key_text(columns)).to_series()
    keys = texts.unique()
    shares = pl.Series([key_share(key, seed) for key in keys.to_list()], dtype=pl.Float64)
    return texts.replace_strict(keys, shares, return_dtype=pl.Float64).cast(pl.Float64)
