"""Any classifier as one of scikit-learn's, so that it can be part of an ensemble."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if

from irisbench.arrays import as_matrix
from irisbench.signatures import parameters


class Adapter(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Its parameters are `cls` and those of that class."""

    def __init__(self, cls: Any, **params: Any) -> None:
        self.cls, self._params = cls, params

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {"cls": self.cls} | self._params

    def set_params(self, **params: Any) -> Self:
        for name in params.keys() - parameters(self.cls).keys():
            raise ValueError(f"{self.cls.__name__} has no parameter '{name}'.")
        self._params = self._params | params
        return self

    def fit(self, X: Any, y: Any) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.n_features_in_ = X.shape[1]
        self.model_ = self.cls(**self._params)
        self.model_.fit(as_matrix(X), codes)
        return self

    def predict(self, X: Any) -> Any:
        return self.classes_[np.asarray(self.model_.predict(as_matrix(X)), int)]

    @available_if(lambda self: hasattr(self.cls, "predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Any:
        return self.model_.predict_proba(as_matrix(X))

    @available_if(lambda self: hasattr(self.cls, "decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Any:
        return self.model_.decision_function(as_matrix(X))

    @property
    def coef_(self) -> Any:
        return self.model_.coef_
