"""What the linear classifiers share: their weights, and the predictions that follow from them."""

import numpy as np

from irisbench.arrays import Floats, Ints
from irisbench_plugins import inputs
lazy import irisbench_plugins.kernels.linear as kernels


def outputs(classes: int) -> int:
    """One for each class, or a lone one for two."""
    if classes < 2:
        raise ValueError("the training rows hold one class, and a linear model needs two or more")
    return 1 if classes == 2 else classes


def zero_weights(classes: int, columns: int) -> Floats:
    """A row for each output. The last column is the bias."""
    return np.zeros((outputs(classes), columns + 1))


class LinearModel:
    """Scores each class by a weighted sum of the features. Subclasses supply `fit`."""

    validates_parameters = True

    weights_: Floats

    @classmethod
    def warm_up(cls) -> None:
        X = np.array([[0.0], [1.0]])
        cls().fit(X, np.array([0, 1])).predict(X)  # type: ignore[attr-defined]

    @property
    def coef_(self) -> Floats:
        return self.weights_[:, :-1]

    @property
    def intercept_(self) -> Floats:
        return self.weights_[:, -1]

    def predict(self, X: Floats) -> Ints:
        return self._decide(X)[1]

    def decision_function(self, X: Floats) -> Floats:
        scores = self._decide(X)[0]
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def _decide(self, X: Floats) -> tuple[Floats, Ints]:
        return kernels.decide(self.weights_, inputs.query_rows(X, self.weights_.shape[1] - 1))


class LogisticModel(LinearModel):
    """A linear model whose scores are log odds."""

    def predict_proba(self, X: Floats) -> Floats:
        scores = self._decide(X)[0]
        if scores.shape[1] == 1:
            scores = scores * (0.0, 1.0)
        odds: Floats = np.exp(scores - scores.max(axis=1, keepdims=True))
        odds /= odds.sum(axis=1, keepdims=True)
        return odds
