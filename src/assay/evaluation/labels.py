"""Class labels: which spellings are one class, which label a user means, and the cost of confusing two."""

import math
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal, InvalidOperation
from typing import Any

import numpy as np
import polars as pl

from assay.algorithms.metrics import Floats
from assay.algorithms.splits import Indexes
from assay.core.errors import AssayError, UsageError, did_you_mean, warn
from assay.core.names import plain
from assay.core.wording import listing, show

MOST_CLASSES = 1_000
Costs = Mapping[Any, Any] | Sequence[str] | str
"""`{(true, predicted): cost}`, `{true: {predicted: cost}}`, or texts like "true:predicted=cost"."""
_WORDS = ({"yes": 1, "y": 1, "no": 0, "n": 0}, {"true": 1, "t": 1, "false": 0, "f": 0}, {"1": 1, "0": 0})
_GAPS = ("na", "n.a.", "nan")
_BINARY = {word: truth for family in _WORDS for word, truth in family.items()}


def label_text(label: object) -> str:
    """A label as a heading or a JSON key."""
    if isinstance(label, float) and label.is_integer():
        return str(int(label))
    return "(missing)" if label is None else str(label).lower() if isinstance(label, bool) else str(label)


def classes_of(values: pl.Series, levels: Sequence[object] | None = None) -> tuple[list[Any], pl.Series]:
    """The classes of a column, in declared or sorted order, and the column with each class spelt its commonest way."""
    tally = values.drop_nulls().rename("value").value_counts().sort("count", "value", descending=[True, False])
    if tally.height > MOST_CLASSES:
        raise AssayError(
            f'column "{plain(values.name)}" has {tally.height:,} different values, and at most {MOST_CLASSES:,} '
            "can be classes. Name another column, or group its values first."
        )
    found = tally["value"].to_list()
    if values.dtype == pl.String and not levels:
        keys, commonest = _spelling_keys(found), dict[object, str]()
        spelt = [commonest.setdefault(key, label) for key, label in zip(keys, found, strict=True)]
        if spelt != found:
            values, found = values.replace(found, spelt), list(commonest.values())
    place = {level: number for number, level in enumerate(levels or ())}
    return sorted(found, key=lambda label: (place.get(label, len(place)), label)), values


def doubt_gaps(target: str, labels: Sequence[object]) -> None:
    """Warn of a class such as "NA", which is a region in one file and a gap in the next."""
    for label in labels:
        if isinstance(label, str) and _folded(label) in _GAPS:
            warn(
                f'{show(label)} counts as a class of "{plain(target)}". If it stands for a gap, blank it first, with '
                f"the step `{{step: mark_missing, columns: [{show(plain(target))}], values: [{show(label)}]}}`."
            )


def _spelling_keys(labels: list[str]) -> Sequence[object]:
    folded = [_folded(label) for label in labels]
    # Each family of words must show both of its sides: T, F and N are three classes.
    sides = [{family[text] for text in folded if text in family} for family in _WORDS]
    if all(text in _BINARY for text in folded) and all(len(side) != 1 for side in sides):
        return [_BINARY[text] for text in folded]
    # Among several single letters, "a" and "A" may well be two classes.
    letters = len(set(folded)) > 2 and all(len(text) == 1 for text in folded)
    return [label.strip() for label in labels] if letters else folded


def coded(values: pl.Series, labels: Sequence[object]) -> Indexes:
    """The place of each value among the labels, or -1."""
    distinct, place = values.unique(), {label: number for number, label in enumerate(labels)}
    places = [place.get(value, -1) for value in distinct]
    return np.asarray(values.replace_strict(distinct, places, return_dtype=pl.Int64).to_numpy(), np.intp)


def matching(typed: object, labels: Sequence[object]) -> int | None:
    """The place of the label that a value stands for, whatever its type, case or spacing.

    >>> matching("1.0", [0, 1]), matching(True, ["no", "yes"]), matching(" Sick", ["sick"]), matching(2, [0, 1])
    (1, 1, 0, None)
    """
    for key in (label_text, _folded, _number, lambda value: _BINARY.get(_folded(value))):
        if (wanted := key(typed)) is not None:
            places = [place for place, label in enumerate(labels) if label is not None and key(label) == wanted]
            if len(places) == 1:
                return places[0]
    return None


def find_label(typed: object, labels: Sequence[object]) -> int:
    """`matching`, for a label that the user named."""
    if (place := matching(typed, labels)) is None:
        names = [label_text(label) for label in labels if label is not None]
        hint = did_you_mean(str(typed), names) or f" The classes are {listing(names, 10)}."
        raise AssayError(f"there is no class {show(str(typed))}.{hint}")
    return place


def usual_positive(labels: Sequence[object], truth: Indexes) -> int | None:
    """Of two classes, the one that says yes, or else the rarer."""
    sizes = np.bincount(truth)
    if len(present := np.flatnonzero(sizes).tolist()) != 2:
        return None
    yes = [place for place in present if _BINARY.get(_folded(labels[place])) == 1]
    return int(yes[0] if yes else min(reversed(present), key=sizes.__getitem__))


def cost_matrix(costs: Costs, labels: Sequence[object]) -> Floats:
    """Costs by true and predicted class. Unless they are given, an error costs 1 and a right answer 0."""
    matrix = 1 - np.eye(len(labels))
    for pair, cost in _entries(costs):
        amount = _number(cost)
        if amount is None or not math.isfinite(amount):
            raise UsageError(f"the cost of {show(pair)} is {show(cost)}, which is not a number.")
        true, predicted = _halves(pair, labels) if isinstance(pair, str) else pair
        matrix[find_label(true, labels), find_label(predicted, labels)] = amount
    return matrix


def _entries(costs: Costs) -> Iterable[tuple[Any, object]]:
    if not isinstance(costs, Mapping):
        for text in [costs] if isinstance(costs, str) else costs:
            pair, _, cost = str(text).rpartition("=")
            yield pair or str(text), cost if pair else None
        return
    for key, entry in costs.items():
        if isinstance(entry, Mapping):
            yield from (((key, predicted), cost) for predicted, cost in entry.items())
        else:
            yield key if isinstance(key, tuple) and len(key) == 2 else str(key), entry


def _halves(pair: str, labels: Sequence[object]) -> tuple[str, str]:
    """A label may hold a colon itself, so each colon is tried."""
    halves = [(pair[:at], pair[at + 1 :]) for at, letter in enumerate(pair) if letter == ":"]
    if not halves:
        raise UsageError(f"a cost is written TRUE:PREDICTED=COST, such as sick:well=5, not {show(pair)}.")
    return next((both for both in halves if all(matching(half, labels) is not None for half in both)), halves[0])


def _folded(value: object) -> str:
    return " ".join(label_text(value).split()).casefold()


def _number(value: object) -> Decimal | None:
    try:
        number = Decimal(str(value))
    except InvalidOperation:
        return None
    return None if number.is_nan() else number
