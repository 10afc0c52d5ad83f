"""Character n-grams of words, hashed, and their latent semantic analysis (Deerwester and others, 1990).

The hash is part of the stored format: changing it changes what every saved recipe gives.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
BUCKETS = 1 << 20
SIZES = (3, 4)
VOCABULARY = 2_000
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Runs:
    """Lists of whole numbers, end to end."""

    items: Array
    lengths: Array

    def sums(self, table: Array) -> Array:
        """For each list, the sum of the rows of `table` that it names."""
        order = np.argsort(-self.lengths, kind="stable")
        starts = (np.cumsum(self.lengths) - self.lengths)[order]
        longer = len(order) - np.cumsum(np.bincount(self.lengths))[:-1]
        sums = np.zeros((len(order), table.shape[1]), table.dtype)
        for place, count in enumerate(longer):  # Longest first, so the lists that reach a place are the first few.
            sums[:count] += table.take(self.items[starts[:count] + place], axis=0)
        result = np.empty_like(sums)
        result[order] = sums
        return result

    def pairs(self, inner: "Runs") -> tuple[Array, Array]:
        """Where the items name lists of `inner`: the number of the outer list, and the item, of everything within."""
        lengths = inner.lengths[self.items]
        shifts = (np.cumsum(inner.lengths) - inner.lengths)[self.items] - (np.cumsum(lengths) - lengths)
        owners = np.repeat(np.repeat(np.arange(len(self.lengths)), self.lengths), lengths)
        return owners, inner.items[np.repeat(shifts, lengths) + np.arange(lengths.sum())]


def hashed_ngrams(words: list[str]) -> Runs:
    """The buckets of each word's n-grams, with a space before and after it. Words hold no spaces.

    >>> hashed_ngrams(["tea", "a"]).lengths.tolist()
    [5, 1]
    """
    letters = np.frombuffer(f" {'  '.join(words)} {' ' * max(SIZES)}".encode("utf-32-le"), "<u4").astype(np.uint64)
    widths = np.fromiter(map(len, words), np.int64, len(words)) + 2
    total = int(widths.sum())
    room = np.repeat(np.cumsum(widths), widths) - np.arange(total)
    state, buckets = np.zeros(total, np.uint64), []
    for size in range(1, max(SIZES) + 1):
        state = (state ^ (state >> np.uint64(29)) ^ letters[size - 1 : size - 1 + total]) * _MULTIPLIER
        if size in SIZES:
            buckets.append((state >> np.uint64(44)).astype(np.int32))
    inside = room[:, None] >= np.array(SIZES)
    return Runs(np.stack(buckets, axis=1)[inside], sum(np.maximum(widths - size + 1, 0) for size in SIZES) + 0 * widths)


def fit_topics(texts: Runs, words: Runs, components: int, seed: int) -> tuple[Array, Array]:
    """The most common buckets, sorted; and a row of weights for each, then one for all other buckets.

    A row is the bucket's inverse document frequency times its loadings, and last that frequency squared.
    """
    owners, buckets = texts.pairs(words)
    cells, counts = np.unique(buckets.astype(np.int64) << 32 | owners, return_counts=True)
    found, inverse, frequency = np.unique(cells >> 32, return_inverse=True, return_counts=True)
    total, owners = len(texts.lengths), cells & 0xFFFFFFFF
    rarity = np.log((1 + total) / (1 + frequency)) + 1
    values = counts * rarity[inverse]
    values /= np.sqrt(np.bincount(owners, values**2))[owners]

    kept = np.sort(np.argsort(-frequency, kind="stable")[:VOCABULARY])
    columns = np.full(len(found), len(kept))
    columns[kept] = np.arange(len(kept))
    matrix = np.zeros((total, len(kept) + 1), np.float32)
    matrix[owners, columns[inverse]] = values
    loadings = leading_directions(matrix[:, :-1], components, seed)

    weights = np.zeros((len(kept) + 1, loadings.shape[1] + 1), np.float32)
    weights[:-1, :-1] = loadings * rarity[kept, None]
    weights[:, -1] = np.append(rarity[kept], np.log((1 + total) / 2) + 1) ** 2
    return found[kept].astype(np.int32), weights


def leading_directions(matrix: Array, count: int, seed: int) -> Array:
    """The first right singular vectors, as columns, by subspace iteration (Halko, Martinsson and Tropp, 2011)."""
    if not matrix.size:
        return np.zeros((matrix.shape[1], 0))

    def orthonormal(vectors: Array) -> Array:
        """Through the small Gram matrix, which is far quicker than QR. Directions without variance are left out."""
        vectors = vectors.astype(np.float64)
        sizes, turns = np.linalg.eigh(vectors.T @ vectors)
        real = np.flatnonzero(sizes > 1e-10 * sizes[-1])[::-1]
        return np.asarray(vectors @ (turns[:, real] / np.sqrt(sizes[real])), np.float32)

    basis = np.random.default_rng(abs(seed)).standard_normal((matrix.shape[1], count + 10), np.float32)
    for _ in range(3):
        basis = orthonormal(matrix.T @ orthonormal(matrix @ basis))
    basis = basis[:, :count]
    return np.asarray(basis * np.sign(basis[np.abs(basis).argmax(axis=0), np.arange(basis.shape[1])]))


def topics(texts: Runs, words: Runs, buckets: Array, weights: Array) -> Array:
    """Each text's place in the reduced space. Its length is taken word by word, so each word is read only once."""
    rows = np.full(BUCKETS, len(buckets), np.int16)
    rows[buckets] = np.arange(len(buckets))
    sums = texts.sums(Runs(rows[words.items], words.lengths).sums(weights))
    return np.asarray(sums[:, :-1] / np.sqrt(np.maximum(sums[:, -1:], 1e-30)))
