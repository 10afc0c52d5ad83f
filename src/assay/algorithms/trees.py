"""Decision trees as node arrays, so that they are stored without pickle and applied without scikit-learn."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from assay.algorithms.compiled import kernel
from assay.algorithms.threads import in_parallel

Array = NDArray[Any]
_BLOCK = 256
_ROWS_A_TASK = 32 * _BLOCK


def node_arrays(trees: Sequence[Any], leaf_values: Sequence[Array]) -> dict[str, Array]:
    """scikit-learn's `tree_` objects end to end. A leaf is its own child; `depths` and `roots` are by tree."""
    roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
    children = []
    for tree, root in zip(trees, roots, strict=True):
        pairs = np.stack([tree.children_left, tree.children_right], axis=1)
        children.append(root + np.where(pairs < 0, np.arange(tree.node_count)[:, None], pairs))
    # scikit-learn compares float32 values with float64 thresholds. Rounded down, float32 thresholds decide the same.
    exact = np.concatenate([tree.threshold for tree in trees]).clip(max=np.finfo(np.float32).max)
    near = exact.astype(np.float32)
    return {
        "roots": roots.astype(np.uint32),
        "depths": np.array([tree.max_depth for tree in trees], np.uint32),
        "children": np.concatenate(children).astype(np.uint32).ravel(),
        "features": np.concatenate([tree.feature for tree in trees]).clip(0).astype(np.uint32),
        "thresholds": np.where(near > exact, np.nextafter(near, np.float32(-np.inf)), near),
        "gaps_right": np.concatenate([tree.missing_go_to_left == 0 for tree in trees]),
        "values": np.concatenate(leaf_values).astype(np.float64),
    }


def consult(forest: dict[str, Array], rows: Array, classes: int = 0) -> Array:
    """For each row, the mean of its leaves' values; or with `classes`, the value that most trees give."""
    _check(forest, rows.shape[1], classes)
    rows = np.ascontiguousarray(rows, np.float32)
    tally = np.zeros((len(rows), max(classes, 1)))
    nodes = [forest[part] for part in ("roots", "depths", "children", "features", "thresholds", "gaps_right", "values")]

    def run(start: int) -> None:
        part = slice(start, start + _ROWS_A_TASK)
        _descend(rows[part], tally[part], classes > 0, *nodes)

    list(in_parallel(run, range(0, len(rows), _ROWS_A_TASK)))
    return tally.argmax(axis=1) if classes else tally[:, 0] / len(forest["roots"])


def _check(forest: dict[str, Array], width: int, classes: int) -> None:
    """The kernel does not check its indexes, and these come from a file."""
    size, values = len(forest["values"]), forest["values"]
    limits = {"roots": size, "depths": size, "children": size, "features": width}
    lengths = {"depths": len(forest["roots"]), "children": 2 * size}
    lengths |= dict.fromkeys(("features", "thresholds", "gaps_right"), size)
    if (
        any(forest[part].shape != (length,) for part, length in lengths.items())
        or any(forest[part].dtype != np.uint32 or forest[part].max() >= limit for part, limit in limits.items())
        or (classes and not 0 <= values.min() <= values.max() < classes)
    ):
        raise ValueError("the stored trees are damaged")


@kernel
def _descend(
    rows: Array,
    tally: Array,
    vote: bool,
    roots: Array,
    depths: Array,
    children: Array,
    features: Array,
    thresholds: Array,
    gaps_right: Array,
    values: Array,
) -> None:
    """A block of rows goes down a level at a time and without branches, so that the processor overlaps their steps."""
    nodes = np.empty(_BLOCK, np.uint32)
    for start in range(0, len(rows), _BLOCK):
        block = rows[start : start + _BLOCK]
        for tree in range(len(roots)):
            nodes[:] = roots[tree]
            for _ in range(depths[tree]):
                for row in range(len(block)):
                    node = nodes[row]
                    value = block[row, features[node]]
                    right = (value > thresholds[node]) | ((value != value) & gaps_right[node])
                    nodes[row] = children[np.uint32(2 * node + right)]
            for row in range(len(block)):
                if vote:
                    tally[start + row, int(values[nodes[row]])] += 1
                else:
                    tally[start + row, 0] += values[nodes[row]]
