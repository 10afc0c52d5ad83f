"""Summaries of a whole table from those of its parts."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import chain
from pathlib import Path

import polars as pl

from assay.core.names import HIDDEN
from assay.core.table import ROWS, Aggregate, Covariance, Moments, has_spread
from assay.engines.streaming.scratch import by_key

MERGEABLE = ("count", "sum", "mean", "min", "max")
_KNOWN = f"{HIDDEN}known_"


def merged_moments(parts: Iterable[Moments]) -> Moments:
    """By the pairwise update of Chan, Golub and LeVeque (1979), in a form that squares nothing large."""

    def pair(a: Moments, b: Moments) -> Moments:
        n = a.count + b.count
        weights = ((a.count - 1) / (n - 1), (b.count - 1) / (n - 1), a.count * b.count / n / (n - 1))
        std = math.hypot(*(x * math.sqrt(w) for x, w in zip((a.std, b.std, b.mean - a.mean), weights, strict=True)))
        low, high = min(a.min, b.min), max(a.max, b.max)
        return Moments(n, a.mean + (b.mean - a.mean) * (b.count / n), std if has_spread(low, high) else 0.0, low, high)

    filled = [part for part in parts if part.count]
    return reduce(pair, filled) if filled else Moments(0, 0.0, 0.0, 0.0, 0.0)


def merged_covariance(parts: Iterable[Covariance]) -> Covariance:
    def pair(a: Covariance, b: Covariance) -> Covariance:
        if not (a.count and b.count):
            return a if a.count else b
        n, step = a.count + b.count, b.means - a.means
        scatter = a.matrix * (a.count - 1) + b.matrix * (b.count - 1) + step[:, None] * step * (a.count * b.count / n)
        return Covariance(n, a.means + step * (b.count / n), scatter / (n - 1))

    return reduce(pair, parts)


def partial_measures(measures: Mapping[str, tuple[Aggregate, str]]) -> dict[str, tuple[Aggregate, str]]:
    """What each part must measure for `merged_groups`: a mean is a sum and a count."""
    counts: dict[str, tuple[Aggregate, str]] = {
        _KNOWN + n: ("count", c) for n, (f, c) in measures.items() if f == "mean"
    }
    return {name: ("sum" if f == "mean" else f, column) for name, (f, column) in measures.items()} | counts


def merged_groups(
    partials: Iterator[pl.DataFrame],
    by: Sequence[str],
    measures: Mapping[str, tuple[Aggregate, str]],
    most_rows: int,
    buckets: int,
    folder: Path | None,
) -> Iterator[pl.DataFrame]:
    """Every group once, in frames of bounded size. More than `most_rows` groups go by way of the disk."""
    ways = {ROWS: "sum"} | {n: f if f in ("min", "max") else "sum" for n, (f, _) in partial_measures(measures).items()}
    merges = [getattr(pl.col(name), way)() for name, way in ways.items()]

    def merge(frames: list[pl.DataFrame]) -> pl.DataFrame:
        both = pl.concat(frames).lazy()
        return (both.group_by(by).agg(merges) if by else both.select(merges)).collect(engine="in-memory")

    def finish(frame: pl.DataFrame) -> pl.DataFrame:
        means = [name for name, (function, _) in measures.items() if function == "mean"]
        frame = frame.with_columns((pl.col(name) / pl.col(_KNOWN + name)).fill_nan(None) for name in means)
        return frame[[*by, ROWS, *measures]]

    held: list[pl.DataFrame] = []
    for partial in partials:
        held.append(partial)
        if sum(frame.height for frame in held) > most_rows and (held := [merge(held)])[0].height > most_rows // 2:
            yield from (finish(merge([bucket])) for bucket in by_key(chain(held, partials), by, buckets, folder))
            return
    yield finish(merge(held))
