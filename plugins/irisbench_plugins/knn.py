"""The `knn` classifier."""

from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from irisbench.arrays import Floats, Ints
from irisbench_plugins import inputs
from irisbench_plugins.recall import LastAnswer
lazy import irisbench_plugins.kernels.neighbours as kernels
lazy import irisbench_plugins.nearest as search


class _Training(NamedTuple):
    X: Floats
    y: Ints
    classes: int
    k: int  # the neighbours that a search finds
    last: LastAnswer[Ints]


class KNN:
    """The vote of the k nearest training rows, by exact Euclidean distance."""

    validates_parameters = True
    self_contained = True
    shared_parameters = ("k",)
    invariances = ("row_order", "column_order", "class_names", "shift", "scale")
    search_space: ClassVar[dict[str, Any]] = {"k": [1, 3, 5, 7, 9, 11, 15, 21]}

    _training: _Training

    def __init__(self, k: int = 3) -> None:
        self.k = inputs.count("k", k)

    @staticmethod
    def warm_up() -> None:
        X = np.array([[0.0], [1.0]])
        KNN(k=1).fit(X, np.array([0, 1])).predict(X)

    def fit(self, X: Floats, y: Ints) -> Self:
        KNN.fit_together((self,), X, y)
        return self

    @staticmethod
    def fit_together(models: Sequence[KNN], X: Floats, y: Ints) -> None:
        """One search, at the largest k, serves them all for as long as they get the same rows."""
        X, y, classes = inputs.training_rows(X, y)
        k = max([model.k for model in models])
        if k > len(X):
            raise ValueError(
                f"k is {k}, but there are only {len(X)} training rows."
                " Lower k, train on more rows, or leave this cell out with `exclude`."
            )
        shared = _Training(X, y, classes, k, LastAnswer())
        for model in models:
            model._training = shared

    def predict(self, X: Floats) -> Ints:
        return self._vote(X)[1]

    def predict_proba(self, X: Floats) -> Floats:
        return self._vote(X)[0] / self.k

    def _vote(self, X: Floats) -> tuple[Floats, Ints]:
        train, y, classes, k, last = self._training
        queries = inputs.query_rows(X, train.shape[1])
        nearest = last.to(queries, lambda rows: search.nearest_rows(train, rows, k))
        return kernels.vote(nearest, min(self.k, k), y, classes)
