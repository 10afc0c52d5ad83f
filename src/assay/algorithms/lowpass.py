"""A low-pass filter with no delay: a Hamming-windowed sinc, applied around each value."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
_MOST_DIRECT = 500


@lru_cache(maxsize=8)
def _weights(cutoff: float, reach: int) -> Array:
    weights = np.sinc(cutoff * np.arange(-reach, reach + 1)) * np.hamming(2 * reach + 1)
    return np.asarray(weights / weights.sum())


def lowpass(values: Array, cutoff: float, reach: int) -> Array:
    """The series without what is faster than `cutoff`, a share of the Nyquist frequency, from `reach` values a side.

    Gaps are bridged by straight lines while filtering, and stay gaps. The series is turned about each of its ends,
    so that a trend runs on unbent.
    """
    known = np.flatnonzero(np.isfinite(values))
    if len(known) < 3:
        return values
    first, end = known[0], known[-1] + 1
    whole = len(known) == len(values)
    series = values if whole else np.interp(np.arange(first, end), known, values[known])
    # Filtering the distance from one value keeps a constant series exactly constant.
    padded = np.pad(series - series[0], reach, "reflect", reflect_type="odd")
    if reach <= _MOST_DIRECT:
        smooth = np.convolve(padded, _weights(cutoff, reach), "valid") + series[0]
    else:
        from scipy.signal import oaconvolve

        smooth = oaconvolve(padded, _weights(cutoff, reach), "valid") + series[0]
    if whole:
        return np.asarray(smooth)
    result = values.copy()
    result[known] = smooth[known - first]
    return result
