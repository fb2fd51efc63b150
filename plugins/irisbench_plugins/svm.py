"""The `svm` classifier."""

import warnings
from functools import wraps
from typing import Any, ClassVar, Self

from sklearn.svm import SVC


class SVM(SVC):  # type: ignore[misc]
    """scikit-learn's support vector classifier."""

    search_space: ClassVar[dict[str, Any]] = {"C": {"log": [0.1, 300]}, "gamma": {"log": [1e-4, 1]}}

    @wraps(SVC.fit)  # so it is still checked and run as scikit-learn's own classes are
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        # `probability` is a parameter of `svm`, although scikit-learn deprecates it for `SVC`.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The `probability` parameter", FutureWarning)
            super().fit(X, y, sample_weight)
        return self
