"""Least squares and naive Bayes on rows with gaps.

`rows` holds numbers and the codes of labels, with NaN for gaps. `levels` counts each column's levels: 0 for a number.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
_BINS = 10


def with_indicators(rows: Array, levels: list[int]) -> Array:
    """Each label as one column a level."""
    if not any(levels):
        return rows
    parts = [
        np.where(np.isnan(column), np.nan, column == np.arange(count)) if count else column
        for column, count in zip(rows.T[:, :, None], levels, strict=True)
    ]
    return np.hstack(parts)


def by_column(weights: Array, levels: list[int]) -> Array:
    """Weights of the columns of `with_indicators`, added up for each original column."""
    return np.bincount(np.repeat(np.arange(len(levels)), np.maximum(levels, 1)), weights)


def fit_linear(rows: Array, levels: list[int], truth: Array) -> tuple[dict[str, Array], Array]:
    """The least-squares model of smallest norm, and the spread of each column's share of the estimate."""
    values = with_indicators(rows, levels)
    gaps = np.isnan(values)
    values = np.where(gaps, 0, values)
    means = values.sum(axis=0) / np.maximum(len(values) - gaps.sum(axis=0), 1)
    values -= means
    values[gaps] = 0
    gram = values.T @ values
    sizes = np.sqrt(np.diag(gram))
    units = np.where(sizes > 1e-12 * np.abs(means) * np.sqrt(len(values)), sizes, np.inf)
    moments = values.T @ (truth - truth.mean())
    slopes = np.linalg.lstsq(gram / np.outer(units, units), moments / units, rcond=1e-11)[0] / units
    model = {"means": means, "slopes": slopes, "mean": truth.mean(keepdims=True)}
    return model, np.sqrt(by_column((slopes * sizes) ** 2, levels) / len(values))


def linear(model: dict[str, Array], rows: Array, levels: list[int]) -> Array:
    """Column by column, so that a row's estimate is the same in any batch."""
    estimate, start = np.repeat(model["mean"], len(rows)), 0
    for column, count in zip(rows.T, levels, strict=True):
        means, slopes = (model[part][start : start + max(count, 1)] for part in ("means", "slopes"))
        if count:
            estimate += np.append(slopes - slopes @ means, 0)[_states(column, count, means)]
        else:
            estimate += np.nan_to_num((column - means) * slopes)
        start += max(count, 1)
    return estimate


def _cuts(values: Array) -> Array:
    """Midway between neighbouring values, into bins of about equal frequency that hold three values or more."""
    known = np.sort(values[~np.isnan(values)])
    bins = min(_BINS, max(2, len(known) // 3))
    places = np.arange(1, bins) * len(known) // bins
    places = np.unique(np.searchsorted(known, known[places[places > 0] - 1], side="right"))
    places = np.where(places < len(known), places, np.searchsorted(known, known[-1:]) if len(known) else 0)
    places = np.unique(places[places > 0])
    return np.asarray((known[places - 1] + known[places]) / 2)


def _states(column: Array, count: int, cuts: Array) -> Array:
    """Each value's level or bin; one more than the last for a gap."""
    gaps = np.isnan(column)
    if count:
        return np.where(gaps, count, column).astype(np.intp)
    return sum((column >= cut for cut in cuts), gaps * np.int8(len(cuts) + 1)).astype(np.intp)


def fit_bayes(rows: Array, levels: list[int], truth: Array, classes: int) -> tuple[dict[str, Array], Array]:
    """Log probabilities with Laplace's correction, and the information in bits that each column gives."""
    outcomes = truth.astype(np.intp) if classes else _states(truth, 0, _cuts(truth))
    sizes = np.bincount(outcomes, minlength=classes)
    model, information = {"prior": np.log(np.maximum(sizes, 1e-300))}, []
    if not classes:
        model["means"] = np.bincount(outcomes, truth) / np.maximum(sizes, 1)
    for place, (column, count) in enumerate(zip(rows.T, levels, strict=True)):
        cuts = model[f"cuts {place}"] = np.empty(0) if count else _cuts(column)
        states = count or len(cuts) + 1
        cells = _states(column, count, cuts) * len(sizes) + outcomes
        counts = np.bincount(cells, minlength=(states + 1) * len(sizes)).reshape(states + 1, -1)[:-1]
        logs = np.log((counts + 1) / (counts.sum(axis=0) + states))
        model[f"logs {place}"] = np.vstack([logs, np.zeros(len(sizes))])
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0))[counts > 0] / max(counts.sum(), 1)
        information.append((counts[counts > 0] * np.log2(counts[counts > 0] / expected)).sum() / len(rows))
    return model, np.array(information)


def bayes(model: dict[str, Array], rows: Array, levels: list[int]) -> Array:
    """The most probable class, or the expected number."""
    logs = np.tile(model["prior"], (len(rows), 1))
    for place, (column, count) in enumerate(zip(rows.T, levels, strict=True)):
        logs += model[f"logs {place}"].take(_states(column, count, model[f"cuts {place}"]), axis=0)
    if "means" not in model:
        return np.asarray(logs.argmax(axis=1))
    odds = np.exp(logs - logs.max(axis=1, keepdims=True))
    return np.asarray((odds * model["means"]).sum(axis=1) / odds.sum(axis=1))
