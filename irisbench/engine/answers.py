"""Ask a fitted classifier for its answers, and trust none of them unchecked."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from irisbench.arrays import Floats, Ints

_SUM_TOLERANCE = 1e-4  # wide enough for float32


class BadAnswer(Exception):
    """A classifier returned something that cannot be scored."""


def predictions(model: Any, X: Any, present: Ints) -> Ints:
    """The problem's class codes. `present` holds those that the model was trained on."""
    answer = _array("predict", model.predict(X), (X.shape[0],))
    if answer.dtype.kind in "iub":
        codes = answer.astype(np.int64, copy=False)
    else:
        codes = _finite("predict", answer).clip(-1, len(present)).astype(np.int64)
        codes[codes != answer] = -1
    # As unsigned, a negative code is huge: one pass checks both ends.
    worst = codes.view(np.uint64).argmax()
    if not 0 <= codes[worst] < len(present):
        raise BadAnswer(
            f"predict returned the unknown label {answer[worst]}. "
            f"The labels that it was trained on are 0 to {len(present) - 1}."
        )
    in_problem: Ints = present.take(codes)
    return in_problem


def has_probabilities(model: Any) -> bool:
    is_hard_vote = getattr(model, "voting", None) == "hard" and hasattr(model, "le_")
    return hasattr(model, "predict_proba") or is_hard_vote


def _vote_shares(model: Any, X: Any) -> Floats:
    """Of scikit-learn's VotingClassifier, which offers none for a hard vote."""
    weights = [1] * len(model.estimators) if model.weights is None else model.weights
    used = [w for w, (_, part) in zip(weights, model.estimators, strict=True) if part != "drop"]
    return np.asarray(np.average(np.eye(len(model.classes_))[model.transform(X)], 1, used))


def probabilities(model: Any, X: Any, present: Ints, n_classes: int) -> Floats | None:
    if not has_probabilities(model):
        return None
    given = model.predict_proba(X) if hasattr(model, "predict_proba") else _vote_shares(model, X)
    given = _array("predict_proba", given, (X.shape[0], len(present)))
    answer = _finite("predict_proba", given)
    if answer.min() < -1e-9 or np.abs(answer.sum(axis=1) - 1).max() > _SUM_TOLERANCE:
        raise BadAnswer(
            "predict_proba returned bad probabilities: each must be from 0 to 1, "
            "and each row must sum to 1."
        )
    every = np.zeros((X.shape[0], n_classes))
    every[:, present] = answer.clip(0, 1)
    return every


def scores(model: Any, X: Any, present: Ints, n_classes: int) -> Floats | None:
    """What a metric that needs scores gets. Decision values come first, as they never saturate."""
    if n_classes > 2:
        return probabilities(model, X, present, n_classes)
    if len(present) == 2 and hasattr(model, "decision_function"):
        return decision_values(model, X, present, n_classes)
    both = probabilities(model, X, present, n_classes)
    return None if both is None else both[:, 1]


def decision_values(model: Any, X: Any, present: Ints, n_classes: int) -> Floats:
    """The positive class's of two, or else each class's: minus infinity for one not trained on."""
    given, rows = model.decision_function(X), X.shape[0]
    if len(present) > 2:
        if getattr(model, "decision_function_shape", None) == "ovo":
            raise BadAnswer(
                "a threshold needs a score for each class. Remove decision_function_shape."
            )
        values = _finite(
            "decision_function", _array("decision_function", given, (rows, len(present)))
        )
    else:
        if np.shape(given) == (rows, 2):  # a value for each class
            given = np.diff(given, axis=1)
        values = _finite("decision_function", _array("decision_function", given, (rows,)))
        if n_classes == 2:
            return values
        values = np.c_[-values, values] / 2
    every = np.full((rows, n_classes), -np.inf)
    every[:, present] = values
    return every


def history(model: Any) -> dict[str, Floats]:
    given = getattr(model, "history_", None)
    if given is None or not isinstance(given, Mapping):
        return {}
    try:
        return {str(name): np.array(values, float).ravel() for name, values in given.items()}
    except TypeError, ValueError:
        raise BadAnswer("history_ must map each name to a list of numbers.") from None


def weights(model: Any, n_columns: int, n_present: int) -> tuple[Floats, Floats] | None:
    """`coef_` and `intercept_`, where they are a row for each class, or one row for two."""
    coefficients = getattr(model, "coef_", None)
    if coefficients is None:
        return None
    try:
        flat = np.array(coefficients, float)
        intercept = np.array(getattr(model, "intercept_", 0.0), float).ravel()
    except TypeError, ValueError:
        return None
    lines = flat.size // n_columns
    is_linear = flat.shape[-1:] == (n_columns,) and lines in (n_present, n_present == 2)
    # One-vs-one models have a row for each pair, and three classes have three pairs.
    if not is_linear or (lines > 1 and hasattr(model, "decision_function_shape")):
        return None
    if len(intercept) != lines:
        return (flat.ravel(), intercept.repeat(lines)) if len(intercept) == 1 else None
    return flat.ravel(), intercept


def _array(method: str, given: Any, shape: tuple[int, ...]) -> Any:
    answer = np.asarray(given)
    if answer.shape == shape:
        return answer
    if answer.shape == (*shape, 1):
        return answer[..., 0]
    found = "None" if given is None else f"shape {answer.shape}"
    raise BadAnswer(
        f"{method} returned the wrong length or shape: {found} for {shape[0]} rows, "
        f"where {shape} was expected."
    )


def _finite(method: str, answer: Any) -> Floats:
    if answer.dtype.kind not in "iubf":
        for value in answer.ravel().tolist():
            if not isinstance(value, int | float | np.number):
                raise BadAnswer(f"{method} returned the unknown label or value {value!r}.")
    numbers: Floats = answer.astype(float)
    if not np.isfinite(numbers).all():
        raise BadAnswer(f"{method} returned NaN or infinity.")
    return numbers
