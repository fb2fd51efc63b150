"""The `logistic_minibatch` classifier."""

import warnings
from typing import Any, ClassVar, Self

import numpy as np

from irisbench.arrays import Floats, Ints
from irisbench_plugins import inputs
from irisbench_plugins.linear import LogisticModel, zero_weights
lazy from irisbench_plugins.kernels.linear import decide
lazy from irisbench_plugins.kernels.loss import log_loss
lazy from irisbench_plugins.kernels.minibatch import minibatch


class LogisticMinibatch(LogisticModel):
    """Two linear layers with dropout between them, trained by Adam in shuffled batches."""

    search_space: ClassVar[dict[str, Any]] = {
        "rate": {"log": [1e-3, 0.1]},
        "epochs": [20, 50, 100],
        "dropout": {"uniform": [0.0, 0.5]},
    }

    def __init__(
        self,
        rate: float = 0.01,
        epochs: int = 100,
        batch_size: int = 16,
        hidden: int = 16,
        dropout: float = 0.1,
        random_state: int = 0,
    ) -> None:
        self.rate = inputs.positive("rate", rate)
        self.epochs = inputs.count("epochs", epochs)
        self.batch_size = inputs.count("batch_size", batch_size)
        self.hidden = inputs.count("hidden", hidden)
        self.dropout = inputs.share("dropout", dropout)
        self.random_state = inputs.seed(random_state)

    def fit(self, X: Floats, y: Ints, validation: tuple[Floats, Ints] | None = None) -> Self:
        X, y, classes = inputs.training_rows(X, y)
        weights, losses = zero_weights(classes, X.shape[1]), np.empty(self.epochs)
        models = np.empty((1 if validation is None else self.epochs, classes, X.shape[1] + 1))
        settings = self.rate, self.batch_size, self.hidden, self.dropout, self.random_state
        minibatch(X, y, classes, *settings, models, losses)
        advice = f"at rate {self.rate}. Lower the rate, or scale the features."
        if not (np.isfinite(losses).all() and np.isfinite(models).all()):
            raise OverflowError(f"the descent diverged {advice}")
        if losses[-1] > 2 * np.log(classes):  # twice the loss of guessing
            warnings.warn(f"the loss ended high {advice}", RuntimeWarning, stacklevel=2)
        if len(weights) == 1:
            models = models[:, 1:] - models[:, :1]
        self.weights_, self.history_ = models[-1].copy(), {"loss": losses}
        if validation is not None:
            self.history_ |= _validation_curves(models, classes, *validation)
        return self


def _validation_curves(models: Floats, classes: int, X: Floats, y: Ints) -> dict[str, Floats]:
    X, y = inputs.query_rows(X, models.shape[2] - 1), np.ascontiguousarray(y, np.int64)
    if y.shape != (len(X),) or not len(y) or y.min() < 0 or y.max() >= classes:
        raise ValueError("validation must have rows, each with one of the training rows' classes")
    losses, right = np.empty(len(models)), np.empty(len(models))
    for epoch, weights in enumerate(models):
        scores, predicted = decide(weights, X)
        losses[epoch] = log_loss(scores.T.copy(), y)
        right[epoch] = np.count_nonzero(predicted == y)
    return {"validation_loss": losses / len(y), "validation_accuracy": right / len(y)}
