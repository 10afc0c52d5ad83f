"""Samples taken in one pass. Each method turns frames with `ROW` into frames of the chosen rows, in their order.

The rows chosen depend on the seed and the data, never on how the data was cut into frames.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import polars as pl

from assay.core.chance import uniform
from assay.core.compact import compact
from assay.core.errors import UsageError, warn
from assay.core.names import HIDDEN, ROW
from assay.core.schema import Column, Schema
from assay.sampling.keys import key_shares

DRAW, STRATUM, SEEN, QUOTA = (f"{HIDDEN}{name}" for name in ("draw", "stratum", "seen", "quota"))
_NO_STRATA = pl.DataFrame(schema={STRATUM: pl.Float64, SEEN: pl.Int64})


@dataclass(frozen=True)
class Design:
    """Which sample to take."""

    fraction: float | None = None
    size: int | None = None
    key: Sequence[str] = ()
    stratify: Sequence[str] = ()
    seed: int = 0

    def __post_init__(self) -> None:
        if (self.fraction is None) == (self.size is None):
            raise UsageError("give either --fraction or --size.")
        if self.fraction is not None and not 0 < self.fraction <= 1:
            raise UsageError(f"--fraction is a share above 0 and up to 1, such as 0.1, not {self.fraction:g}.")
        if self.size is not None and self.size < 1:
            raise UsageError(f"--size is at least 1, not {self.size}.")
        if self.key and self.stratify:
            raise UsageError("--key and --stratify do not go together: a key's fate cannot depend on other rows.")

    def among(self, frame: pl.DataFrame, source: str) -> "Design":
        """The design with its columns spelt as the source spells them."""
        names = [name for name in frame.columns if not name.startswith(HIDDEN)]
        find = Schema([Column(name, pl.String(), "nominal") for name in names], source).find
        return replace(self, key=list(map(find, self.key)), stratify=list(map(find, self.stratify)))

    def hidden(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Each row's draw and, if there are strata, its stratum."""
        return pl.DataFrame([self.draws(frame), *([self.strata(frame)] if self.stratify else [])])

    def strata(self, frame: pl.DataFrame) -> pl.Series:
        return key_shares(frame, self.stratify, self.seed).alias(STRATUM)

    def draws(self, frame: pl.DataFrame) -> pl.Series:
        """A number in [0, 1) for each row; rows with the smallest are chosen. All rows of a key share one."""
        if self.key:
            return key_shares(frame, self.key, self.seed).alias(DRAW)
        return frame.select(uniform(pl.col(ROW), self.seed).alias(DRAW)).to_series()


def sampled(frames: Iterable[pl.DataFrame], design: Design) -> Iterator[pl.DataFrame]:
    """The sample. A fraction comes out as the frames come in; a fixed size comes at the end."""
    if design.size is not None:
        yield (_stratified_reservoir if design.stratify else _reservoir)(frames, design, design.size)
    elif design.stratify:
        yield from _stratified_fraction(frames, design)
    else:
        yield from (frame.filter(design.draws(frame) < design.fraction) for frame in frames)


def _joined(held: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    return pl.concat([held, new], how="diagonal_relaxed")


def _reservoir(frames: Iterable[pl.DataFrame], design: Design, size: int) -> pl.DataFrame:
    """The rows with the smallest draws. When a key no longer fits whole, the limit falls to its draw for good."""
    held, limit = pl.DataFrame(), 1.0
    for frame in frames:
        held = _joined(held, frame.with_columns(design.draws(frame)).filter(pl.col(DRAW) < limit))
        if held.height > size:
            limit = held[DRAW].sort()[size]
        held = compact(held.filter(pl.col(DRAW) < limit))
    if held.is_empty() and limit < 1:
        warn_of_empty(size)
    return held.drop(DRAW)


def warn_of_empty(size: int) -> None:
    warn(f"The sample is empty: its first key alone has more than {size:,} rows. Raise --size.")


def _with_strata(frames: Iterable[pl.DataFrame], design: Design) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    """Each frame with its rows' strata and places in them, and the size of every stratum so far."""
    sizes = _NO_STRATA
    for frame in frames:
        frame = frame.with_columns(design.strata(frame))
        place = pl.col(SEEN).fill_null(0) + pl.int_range(pl.len()).over(STRATUM)
        frame = frame.join(sizes, STRATUM, "left", maintain_order="left").with_columns(place)
        sizes = pl.concat([sizes, frame.select(STRATUM, pl.col(SEEN) + 1)]).group_by(STRATUM).max()
        yield frame, sizes


def _stratified_fraction(frames: Iterable[pl.DataFrame], design: Design) -> Iterator[pl.DataFrame]:
    chosen = in_turn(pl.col(SEEN), design)
    return (frame.filter(chosen).drop(STRATUM, SEEN) for frame, _ in _with_strata(frames, design))


def in_turn(seen: pl.Expr, design: Design) -> pl.Expr:
    """A systematic sample of each stratum, by a row's place in it: `top` of every `bottom` rows, from a random start.

    Each short run of rows is first rotated at random, so that a rhythm in the data cannot fall in step with the sample.
    """
    top, bottom = max(Fraction(str(design.fraction)).limit_denominator(10**7), Fraction(1, 10**7)).as_integer_ratio()
    stratum = (pl.col(STRATUM) * 2.0**52).cast(pl.Int64)

    def below(limit: pl.Expr | int, subject: pl.Expr, seed: int) -> pl.Expr:
        return (uniform(subject + stratum, seed) * limit).cast(pl.Int64)

    within = seen % bottom % (bottom // top)
    length = (bottom - (seen - within) % bottom).clip(upper_bound=bottom // top)
    rotated = seen - within + (within + below(length, seen - within, 2 * design.seed)) % length
    return (rotated % bottom * top + below(bottom, seen // bottom, 2 * design.seed + 1)) % bottom < top


def _stratified_reservoir(frames: Iterable[pl.DataFrame], design: Design, size: int) -> pl.DataFrame:
    """Each stratum gets its share of `size`, by largest remainder, and fills it with its smallest draws.

    Shares are known only at the end. Three times the expected rows, and 30 of any stratum, are held meanwhile; that
    falls short with a chance below 1e-12.
    """
    held, sizes, place = pl.DataFrame(), _NO_STRATA, pl.col(DRAW).rank("ordinal").over(STRATUM)
    for frame, sizes in _with_strata(frames, design):
        held = _joined(held, frame.drop(SEEN).with_columns(design.draws(frame)))
        held = compact(held.filter((place <= 30) | (pl.col(DRAW) * sizes[SEEN].sum() < 3 * size)))
    held = held.join(quotas_of(sizes, size), STRATUM, maintain_order="left")
    return held.filter(place <= pl.col(QUOTA)).drop(DRAW, STRATUM, QUOTA)


def quotas_of(sizes: pl.DataFrame, size: int) -> pl.DataFrame:
    """Each stratum's share of `size`, given the rows that were seen of it."""
    total = max(1, int(sizes[SEEN].sum()))
    owed = pl.col(SEEN) * min(size, total)
    extra = pl.struct(-(owed % total), STRATUM).rank("ordinal") <= min(size, total) - (owed // total).sum()
    return sizes.select(STRATUM, (owed // total + extra).alias(QUOTA))
