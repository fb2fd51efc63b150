"""The `perceptron` classifier."""

from typing import Any, ClassVar, Self

import numpy as np

from irisbench.arrays import Floats, Ints
from irisbench_plugins import inputs
from irisbench_plugins.linear import LinearModel, zero_weights
lazy import irisbench_plugins.kernels.perceptron as kernels


class Perceptron(LinearModel):
    """Rosenblatt's perceptron, one against the rest for more than two classes."""

    self_contained = True
    invariances = ("column_order",)
    search_space: ClassVar[dict[str, Any]] = {"epochs": [5, 10, 20, 50, 100, 200]}

    def __init__(
        self, rate: float = 0.01, epochs: int = 50, shuffle: bool = True, random_state: int = 0
    ) -> None:
        self.rate = inputs.positive("rate", rate)
        self.epochs = inputs.count("epochs", epochs)
        self.shuffle = inputs.flag("shuffle", shuffle)
        self.random_state = inputs.seed(random_state)

    def fit(self, X: Floats, y: Ints) -> Self:
        X, y, classes = inputs.training_rows(X, y)
        weights, mistakes = zero_weights(classes, X.shape[1]), np.zeros(self.epochs, np.int64)
        if not kernels.train(X, y, self.rate, self.shuffle, self.random_state, weights, mistakes):
            raise OverflowError("the net input overflowed. Scale the features, or lower the rate.")
        self.weights_, self.history_ = weights, {"mistakes": mistakes}
        return self
