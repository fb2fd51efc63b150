"""The `boosting` classifier."""

from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier

from irisbench.arrays import Floats, Ints

_AUTOMATIC_STOP = 10_000  # rows, above which scikit-learn sets some aside to stop early
_FEWEST_VALUES = 5  # of a column, lest they all fall among those rows


class Boosting(HistGradientBoostingClassifier):  # type: ignore[misc]
    """scikit-learn's gradient-boosted trees, given gaps and categories as they are."""

    input = "raw"
    search_space: ClassVar[dict[str, Any]] = {
        "learning_rate": {"log": [0.02, 0.3]},
        "max_leaf_nodes": [4, 8, 16, 31, 63],
        "min_samples_leaf": [2, 5, 10, 20, 40],
        "l2_regularization": {"log": [1e-3, 10]},
        "max_features": {"uniform": [0.3, 1.0]},
    }

    early_stopping: bool | str

    def fit(
        self,
        X: Any,
        y: Ints,
        sample_weight: Floats | None = None,
        validation: tuple[Any, Ints] | None = None,
    ) -> Self:
        """`validation` rows decide when to stop, unless `early_stopping` is false."""
        self._validate_params()  # before any is used here
        stopping, held, fewest = self.early_stopping, {}, self.min_samples_leaf
        if validation is not None and stopping:
            held = {"X_val": validation[0], "y_val": validation[1]}
        elif len(X) > _AUTOMATIC_STOP if stopping == "auto" else stopping:
            X, y, sample_weight = _with_lone_rows_twice(X, y, sample_weight)
            fewest = max(fewest, _FEWEST_VALUES)
        X = _binnable(X, self.max_bins, fewest)
        self.early_stopping = True if held else stopping
        try:
            super().fit(X, y, sample_weight, **held)
        finally:
            self.early_stopping = stopping
        return self


def _binnable(X: Any, bins: int, fewest: int) -> Any:
    """A column keeps its commonest categories, and one of too few numbers to cut becomes constant.

    scikit-learn fails on a column in which it sees no number. Rows to predict need no such care:
    an unknown category counts as a gap there too.
    """
    is_scant = np.count_nonzero(pd.notna(X), axis=0) < fewest
    if not isinstance(X, pd.DataFrame):
        return np.where(is_scant, 0, X) if is_scant.any() else X
    X = X.copy(deep=False)
    for place, dtype in enumerate(X.dtypes):
        if is_scant[place] and pd.api.types.is_numeric_dtype(dtype):
            X.isetitem(place, 0.0)
        elif isinstance(dtype, pd.CategoricalDtype) and len(dtype.categories) > bins:
            column = X.iloc[:, place]
            counts = column.value_counts(sort=False).sort_values(ascending=False, kind="stable")
            X.isetitem(place, column.where(column.isin(counts.index[:bins])))
    return X


def _with_lone_rows_twice(X: Any, y: Ints, weights: Floats | None) -> tuple[Any, Ints, Any]:
    """The rows for early stopping are drawn class by class, which needs two rows of each."""
    _, first, sizes = np.unique(y, return_index=True, return_counts=True)
    if sizes.min() > 1:
        return X, y, weights
    rows = np.append(np.arange(len(y)), first[sizes == 1])
    return (
        np.take(X, rows, axis=0),
        np.take(y, rows),
        None if weights is None else np.take(weights, rows),
    )
