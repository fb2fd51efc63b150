"""The `logistic` classifier."""

import warnings
from collections.abc import Sequence
from math import isfinite, log
from typing import Any, ClassVar, Self

import numpy as np

from irisbench.arrays import Floats, Ints
from irisbench_plugins import class_weights, inputs
from irisbench_plugins.class_weights import ClassWeight
from irisbench_plugins.linear import LogisticModel, outputs
lazy import irisbench_plugins.optimum.search as search

_EQUAL = np.empty(0)  # the emphasis where every row counts once


class Logistic(LogisticModel):
    """Logistic regression with an L2 penalty, solved to its optimum."""

    self_contained = True
    invariances = ("row_order", "column_order", "class_names", "shift")
    search_space: ClassVar[dict[str, Any]] = {
        "C": [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 1000.0]
    }

    def __init__(self, C: float | None = 1.0, class_weight: ClassWeight = None) -> None:
        self.C = C if C is None else inputs.positive("C", C, "above 0, or null for no penalty")
        self.class_weight = class_weights.checked(class_weight, "balanced")

    def fit(self, X: Floats, y: Ints) -> Self:
        X, y, classes = inputs.training_rows(X, y)
        self._fit_alone(X, y, classes)
        return self

    @staticmethod
    def fit_together(models: Sequence[Logistic], X: Floats, y: Ints) -> None:
        """Those with equal class weights follow one path, each starting from the lower Cs."""
        X, y, classes = inputs.training_rows(X, y)
        paths: dict[str, list[Logistic]] = {}
        for model in models:
            if model.C is None:  # where it ends may depend on where it starts
                model._fit_alone(X, y, classes)
            else:
                paths.setdefault(repr(model.class_weight), []).append(model)
        for alike in paths.values():
            penalties = sorted({model._penalty for model in alike}, reverse=True)
            path, objectives = _optima(X, y, alike[0]._emphasis(y, classes), classes, penalties)
            for model in alike:
                at = penalties.index(model._penalty)
                model.weights_ = path[at].copy()
                if not isfinite(objectives[at]):
                    model._fit_alone(X, y, classes)

    @property
    def _penalty(self) -> float:
        return 0.0 if self.C is None else 1 / self.C

    def _emphasis(self, y: Ints, classes: int) -> Floats:
        if self.class_weight is None:
            return _EQUAL
        return class_weights.by_class(self.class_weight, y, classes)[y]

    def _fit_alone(self, X: Floats, y: Ints, classes: int) -> None:
        emphasis = self._emphasis(y, classes)
        path, objectives = _optima(X, y, emphasis, classes, [self._penalty])
        objective = objectives.item()
        if not isfinite(objective):
            raise ArithmeticError("the optimum was not reached. Scale the features, or lower C.")
        # One row on the wrong side would cost as much.
        if self.C is None and objective < log(2) * (emphasis.min() if len(emphasis) else 1):
            warnings.warn(
                "the classes are separable, so without a penalty the size of the coefficients is"
                " arbitrary. Give C a value.",
                RuntimeWarning,
                stacklevel=3,
            )
        self.weights_ = path[0]


def _optima(
    X: Floats, y: Ints, emphasis: Floats, classes: int, penalties: list[float]
) -> tuple[Floats, Floats]:
    path = np.zeros((len(penalties), outputs(classes), X.shape[1] + 1))
    return path, search.minimise(X, y, emphasis, np.array(penalties), path)
