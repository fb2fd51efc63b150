"""The `kmeans` classifier."""

from typing import Self

import numpy as np
lazy from sklearn import cluster

from irisbench.arrays import Floats, Ints
from irisbench_plugins import inputs

# From one start, scikit-learn's default, k-means often settles on a poor clustering.
STARTS = 10


class KMeans:
    """Clusters found without the labels, each then named by most of its training rows."""

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = inputs.seed(random_state)

    @staticmethod
    def warm_up() -> None:
        X = np.array([[0.0], [1.0]])
        KMeans().fit(X, np.array([0, 1])).predict(X)

    def fit(self, X: Floats, y: Ints) -> Self:
        X, y, classes = inputs.training_rows(X, y)
        self._clusters = cluster.KMeans(classes, n_init=STARTS, random_state=self.random_state)
        members = np.zeros((classes, classes), np.int64)
        np.add.at(members, (self._clusters.fit_predict(X), y), 1)
        self._names: Ints = members.argmax(axis=1)
        return self

    def predict(self, X: Floats) -> Ints:
        names: Ints = self._names[self._clusters.predict(X)]
        return names
