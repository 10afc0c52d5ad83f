"""Principal components."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def principal_axes(covariance: Array) -> tuple[Array, Array]:
    """Each component's share of the variance, largest first, and the loadings: components × columns.

    The largest loading of each component is positive, as in scikit-learn.

    >>> shares, loadings = principal_axes(np.array([[1.0, 0], [0, 3]]))
    >>> shares.tolist(), loadings.tolist()
    ([0.75, 0.25], [[0.0, 1.0], [1.0, 0.0]])
    """
    variances, axes = np.linalg.eigh(covariance)
    variances, axes = variances[::-1].clip(0), axes.T[::-1]
    largest = axes[np.arange(len(axes)), np.abs(axes).round(10).argmax(axis=1)]
    return variances / variances.sum(), axes * np.sign(largest)[:, None] + 0.0
