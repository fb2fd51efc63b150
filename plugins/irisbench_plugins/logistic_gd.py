"""The `logistic_gd` classifier."""

import warnings
from typing import Any, ClassVar, Self

import numpy as np

from irisbench.arrays import Floats, Ints
from irisbench_plugins import inputs
from irisbench_plugins.linear import LogisticModel, zero_weights
lazy from irisbench_plugins.kernels.descent import full_batch


class LogisticGD(LogisticModel):
    """Logistic regression by full-batch gradient descent, with no penalty."""

    invariances = ("row_order", "column_order", "class_names")
    search_space: ClassVar[dict[str, Any]] = {
        "rate": [0.003, 0.01, 0.03, 0.1],
        "iterations": [100, 1000, 10_000],
    }

    def __init__(self, rate: float = 0.01, iterations: int = 10_000) -> None:
        self.rate = inputs.positive("rate", rate)
        self.iterations = inputs.count("iterations", iterations)

    def fit(self, X: Floats, y: Ints) -> Self:
        X, y, classes = inputs.training_rows(X, y)
        weights, losses = zero_weights(classes, X.shape[1]), np.empty(self.iterations)
        full_batch(X, y, self.rate, weights, losses)
        advice = f"at rate {self.rate}. Lower the rate, or scale the features."
        if not (np.isfinite(losses).all() and np.isfinite(weights).all()):
            raise OverflowError(f"the descent diverged {advice}")
        if np.any(losses[1:] > losses[:-1] + 1e-9):
            warnings.warn(f"the loss rose {advice}", RuntimeWarning, stacklevel=2)
        self.weights_, self.history_ = weights, {"loss": losses}
        return self
