"""scikit-learn's `X` and `y` as Polars data, checked as scikit-learn expects."""

from typing import Any

import numpy as np
import polars as pl
from sklearn.utils.validation import column_or_1d, validate_data

from assay.core.errors import AssayError
from assay.core.names import unguard
from assay.io import read


def as_frame(estimator: Any, X: Any, *, reset: bool) -> pl.DataFrame:
    """`X` as a frame. Columns without names are x0, x1, ..., or those of the fit."""
    is_frame = isinstance(X, pl.DataFrame) or hasattr(X, "iloc")
    X = validate_data(estimator, X, reset=reset, skip_check_array=is_frame, dtype=None, ensure_all_finite=False)
    names = list(getattr(estimator, "feature_names_in_", [f"x{place}" for place in range(estimator.n_features_in_)]))
    if isinstance(X, pl.DataFrame):
        return X
    if is_frame:
        return _typed(X.reset_index(drop=True).set_axis(names, axis="columns"))
    return _typed(dict(zip(names, (list(column) if column.dtype == object else column for column in X.T), strict=True)))


def as_target(y: Any, rows: int) -> pl.Series:
    """`y` as a Series, with its name if it has one."""
    name = y.name if isinstance(getattr(y, "name", None), str) else ""
    if not isinstance(y, pl.Series):
        values = y.to_frame("y").reset_index(drop=True) if hasattr(y, "to_frame") else None
        y = _typed({"y": np.asarray(column_or_1d(y, warn=True)).tolist()} if values is None else values).to_series()
    if len(y) != rows:
        raise AssayError(f"X has {rows:,} rows, but y has {len(y):,}: inconsistent numbers of samples.")
    return y.alias(name)  # type: ignore[no-any-return]


def _typed(data: Any) -> pl.DataFrame:
    """A Polars frame that keeps declared levels, as Enums."""
    loaded = read(data)
    declared = {c.name: pl.Enum(c.levels) for c in loaded.schema if c.levels and c.dtype == pl.String}
    return unguard(loaded.frame.cast(declared))  # type: ignore[arg-type]
