"""Finds from matched rows that two columns of numbers are on different scales."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from assay.integration.evidence import filled
from assay.integration.sources import Field

_RATIOS = {
    "kilograms and pounds": 1 / 0.45359237,
    "inches and centimetres": 2.54,
    "metres and inches": 1 / 0.0254,
    "metres and feet": 1 / 0.3048,
    "feet and centimetres": 30.48,
    "miles and kilometres": 1.609344,
    "ounces and grams": 28.349523125,
    "pounds and grams": 453.59237,
    "gallons and litres": 3.785411784,
    "square metres and square feet": 1 / 0.09290304,
} | {f"a factor of {factor:,}": factor for factor in (10, 12, 16, 24, 60, 100, 1_000, 3_600, 1_000_000)}
_KNOWN = [(what, ratio, 0.0) for what, ratio in _RATIOS.items()] + [("Celsius and Fahrenheit", 1.8, 32.0)]


@dataclass(frozen=True)
class Scale:
    factor: float
    offset: float
    what: str | None
    """None if the ratio is steady, but no known one: perhaps a rate of exchange."""


def find_scale(target: Field, field: Field) -> Scale | None:
    """What takes `field` to `target` in nearly all rows, to within their rounding. The two columns are aligned."""
    y, x = (values.cast(pl.Float64).to_numpy() for values in filled(target, field))
    usable = np.isfinite(x) & np.isfinite(y) & (x != 0) & (y != 0)
    x, y = x[usable], y[usable]
    if len(np.unique(x)) < 2:
        return None
    scales = [Scale(factor, offset, what) for what, factor, offset in _KNOWN]
    scales += [Scale(1 / scale.factor, -scale.offset / scale.factor + 0.0, scale.what) for scale in scales]

    def fit(scale: Scale) -> float:
        slack = target.rounding + field.rounding * abs(scale.factor)
        return float((np.abs(x * scale.factor + scale.offset - y) <= np.minimum(slack, 0.05 * np.abs(y))).mean())

    for scale in (max(scales, key=fit), Scale(float(f"{np.median(y / x):.6g}"), 0, None)):
        if fit(scale) >= 0.75 and fit(scale) > fit(Scale(1, 0, None)) + 0.5 and (scale.what or len(x) >= 3):
            return Scale(float(f"{scale.factor:.12g}"), float(f"{scale.offset:.12g}"), scale.what)
    return None


def far_apart(one: Field, other: Field) -> bool:
    """Whether the numbers of two columns are of such different sizes that their units may differ."""
    sizes = [f.values.cast(pl.Float64).abs().drop_nulls().to_numpy() for f in (one, other)]
    if min(map(len, sizes)) < 2:
        return False
    low, high = sorted(sizes, key=np.median)
    return bool(np.quantile(low, 0.9) < np.quantile(high, 0.1) and 1.5 * np.median(low) < np.median(high))
