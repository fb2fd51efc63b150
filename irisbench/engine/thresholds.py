"""From a classifier's scores on held-out rows to a rule for its decisions."""

from collections.abc import Callable
from dataclasses import dataclass
from math import floor
from typing import Any, NamedTuple

import numpy as np
lazy from scipy.optimize import minimize
lazy from scipy.special import expit, logit

from irisbench.arrays import Floats, Ints
from irisbench.engine.answers import has_probabilities
from irisbench.suite.thresholds import Rule

_LEARNABLE = 5  # rows of a class
_MAX_LOG_ODDS = 20  # beyond this, a probability has too few digits to identify the cut
_FLATTEST = 1e-3  # of the calibration's slope, in standard deviations of the scores


class Cut(NamedTuple):
    """A two-class threshold: a row is positive where its score on `scale` is at least `value`."""

    value: float
    scale: str  # "probability" (of the positive class) or "decision value"


@dataclass(frozen=True)
class Threshold:
    """Of two classes, the positive one wins from `cut` up.

    Of more, the class with the highest score plus its offset wins. Probabilities count by their
    logarithm there, after `floor` is added.
    """

    uses_probabilities: bool  # or else decision values
    cut: float = 0
    offsets: Floats | None = None
    floor: float = 0
    is_log_odds: bool = False  # the decision values are the logits of the probabilities

    def decide(self, scores: Floats) -> Ints:
        if self.offsets is None:
            return (scores >= self.cut).astype(np.int64)
        values = np.log(scores + self.floor) if self.uses_probabilities else scores
        return np.asarray((values + self.offsets).argmax(axis=1))

    def get_cut(self) -> Cut | None:
        """Return the cut, as a probability where one is equivalent. None for over two classes."""
        if self.offsets is not None:
            return None
        if self.is_log_odds and abs(self.cut) < _MAX_LOG_ODDS:
            return Cut(float(expit(self.cut)), "probability")
        return Cut(self.cut, "probability" if self.uses_probabilities else "decision value")

    def get_linear_offsets(self, present: Ints) -> Floats:
        """Return what the threshold adds to each of a linear model's scores before it decides."""
        if self.offsets is not None:
            return self.offsets[present] if len(present) > 2 else np.zeros(1)
        is_probability = self.uses_probabilities and 0 < self.cut < 1
        return -np.array([logit(self.cut) if is_probability else self.cut])


def are_log_odds(decision_values: Floats, probabilities: Floats) -> bool:
    return bool(np.allclose(expit(decision_values), probabilities, rtol=1e-5, atol=1e-9))


def goes_by_probabilities(rule: Rule, model: Any) -> bool:
    """Decision values are preferred, as they never saturate."""
    has_values = hasattr(model, "decision_function")
    if not has_values and not has_probabilities(model):
        raise ValueError(
            "a threshold needs scores or probabilities. Give this classifier `threshold: default`."
        )
    return has_probabilities(model) and (rule.kind == "probability" or not has_values)


def is_given(rule: Rule, uses_probabilities: bool) -> bool:
    """There is nothing to learn."""
    return rule.kind == "probability" and uses_probabilities


def learn(rule: Rule, y: Ints, scores: Floats, uses_probabilities: bool) -> Threshold:
    """`scores` are for rows that the classifier was not trained on."""
    if is_given(rule, uses_probabilities):
        return Threshold(True, rule.values[0])
    if len(np.unique(y)) < 2:
        raise ValueError("a threshold needs held-out rows of two classes. Train on more rows.")
    if rule.kind in ("sensitivity", "specificity"):
        return Threshold(uses_probabilities, _cut_for(rule, y, scores))
    sizes = np.bincount(y, minlength=scores.shape[1] if scores.ndim == 2 else 2)
    if rule.kind == "balanced":
        # A class of very few rows is seldom recognised, so that others would lose rows for nothing.
        shares = np.minimum(sizes / _LEARNABLE, 1) ** 2
        weights = len(y) * shares / shares.sum() / np.maximum(sizes, 1)
    else:
        missed, false_alarm = (
            rule.values if rule.kind == "costs" else (1 - rule.values[0], rule.values[0])
        )
        weights = np.array([false_alarm, missed]) * len(y) / (sizes @ [false_alarm, missed])
    # Forests and neighbours give probabilities of exactly 0, which have no logarithm.
    least = float(0.1 / weights.max() / len(sizes)) if uses_probabilities else 0.0
    if scores.ndim == 2:
        values = np.log(scores + least) if uses_probabilities else scores
        offsets = _offsets(values, y, weights[y])
        return Threshold(uses_probabilities, 0, np.where(sizes > 0, offsets, -np.inf), least)
    values = np.log((scores + least) / (1 - scores + least)) if uses_probabilities else scores
    negative, positive = _offsets(np.c_[np.zeros(len(y)), values], y, weights[y])
    cut = negative - positive
    if uses_probabilities:
        cut = (1 + 2 * least) * (0.5 + 0.5 * np.tanh(cut / 2)) - least
    return Threshold(uses_probabilities, float(cut))


def _cut_for(rule: Rule, y: Ints, scores: Floats) -> float:
    """A new row of the class is as likely to fall in any of the n + 1 gaps between n scores."""
    is_sensitivity = rule.kind == "sensitivity"
    own = np.sort(scores[y == 1] if is_sensitivity else -scores[y == 0])
    given_up = floor((1 - rule.values[0]) * (len(own) + 1) + 1e-9)
    edge = own[np.clip(given_up, 1, len(own)) - 1]
    return float(edge if is_sensitivity else np.nextafter(-edge, np.inf))


def _offsets(values: Floats, y: Ints, weights: Floats) -> Floats:
    """By a weighted logistic calibration with one slope, which is far steadier on few rows than
    the cut that scores best on them."""
    is_known = np.isfinite(values)
    spread = float(np.std(values - values.max(axis=1, keepdims=True), where=is_known)) or 1.0
    values = np.where(is_known, values, values[is_known].min()) / spread
    objective = _log_loss(values, y, weights)
    start, bounds = np.append(1, np.zeros(values.shape[1])), [(_FLATTEST, None)]
    found = minimize(objective, start, jac=True, bounds=bounds + [(None, None)] * values.shape[1]).x
    return np.asarray(found[1:] / found[0] * spread)


def _log_loss(values: Floats, y: Ints, weights: Floats) -> Callable[[Floats], tuple[float, Floats]]:
    rows = np.arange(len(y))

    def with_gradient(at: Floats) -> tuple[float, Floats]:
        logits = values * at[0] + at[1:]
        logits -= logits.max(axis=1, keepdims=True)
        totals = np.exp(logits).sum(axis=1)
        errors = np.exp(logits) / totals[:, None]
        errors[rows, y] -= 1
        errors *= weights[:, None]
        # A slight penalty on the slope keeps it finite where the scores part the classes.
        loss = weights @ (np.log(totals) - logits[rows, y]) + 0.01 * at[0] ** 2
        return loss, np.append((errors * values).sum() + 0.02 * at[0], errors.sum(axis=0))

    return with_gradient
