"""The built-in metrics. Each scores many fits at once, and agrees with scikit-learn."""

from collections.abc import Callable, Mapping
from functools import partial
from math import inf

import numpy as np

from irisbench import Counts, Metric
from irisbench.arrays import Bools, Floats, Ints

_EPSILON = np.finfo(float).eps


def _ratio(top: Floats, bottom: Floats, otherwise: float = 0.0) -> Floats:
    quotient = np.full(np.broadcast(top, bottom).shape, otherwise)
    np.divide(top, bottom, out=quotient, where=bottom != 0)
    return quotient


def _total(by_class: Floats) -> Floats:
    # Much faster than `sum` along an axis as short as the classes.
    return np.asarray(np.einsum("...k->...", by_class))


def _mean_over(classes: Bools, by_class: Floats) -> Floats:
    return _ratio(_total(by_class * classes), _total(classes.astype(float)), np.nan)


def _accuracy(counts: Counts) -> Floats:
    return _ratio(_total(counts.right), _total(counts.actual), np.nan)


def _balanced_accuracy(counts: Counts) -> Floats:
    return _mean_over(counts.actual > 0, _recalls(counts))


def _precisions(counts: Counts) -> Floats:
    return _ratio(counts.right, counts.predicted)


def _recalls(counts: Counts) -> Floats:
    return _ratio(counts.right, counts.actual)


def _right_rejections(counts: Counts) -> Floats:
    """For each class, the rows that neither belong to it nor were given to it."""
    return _total(counts.actual)[..., None] - counts.actual - counts.predicted + counts.right


def _specificities(counts: Counts) -> Floats:
    rejected = _right_rejections(counts)
    return _ratio(rejected, rejected + counts.predicted - counts.right)


def _npvs(counts: Counts) -> Floats:
    rejected = _right_rejections(counts)
    return _ratio(rejected, rejected + counts.actual - counts.right)


def _f1s(counts: Counts) -> Floats:
    return _ratio(2 * counts.right, counts.actual + counts.predicted)


def _macro(by_class: Callable[[Counts], Floats], counts: Counts) -> Floats:
    return _mean_over(counts.actual + counts.predicted > 0, by_class(counts))


def _positive_or_macro(by_class: Callable[[Counts], Floats], counts: Counts) -> Floats:
    return by_class(counts)[..., 1] if counts.right.shape[-1] == 2 else _macro(by_class, counts)


def _mcc(counts: Counts) -> Floats:
    right, actual, predicted = counts
    rows = _total(actual)
    spreads = (rows**2 - _total(actual**2)) * (rows**2 - _total(predicted**2))
    return _ratio(rows * _total(right) - _total(actual * predicted), np.sqrt(spreads))


def _kappa(counts: Counts) -> Floats:
    rows, by_chance = _total(counts.actual), _total(counts.actual * counts.predicted)
    return _ratio(rows * _total(counts.right) - by_chance, rows**2 - by_chance, np.nan)


def _falling(positive: Bools, scores: Floats) -> tuple[Bools, Ints, Ints]:
    """By falling score: whether each row is positive, the rows above it, and those not below."""
    order = np.argsort(-scores, axis=-1)
    ordered = np.take_along_axis(scores, order, axis=-1)
    rows = scores.shape[-1]
    steps = np.ones((*scores.shape[:-1], rows + 1), bool)
    steps[..., 1:-1] = ordered[..., 1:] != ordered[..., :-1]
    places = np.arange(rows + 1)
    above = np.maximum.accumulate(np.where(steps, places, 0), axis=-1)[..., :-1]
    from_the_end = np.minimum.accumulate(np.where(steps, places, rows)[..., ::-1], axis=-1)
    return positive[order], above, from_the_end[..., -2::-1]


def _auc(positive: Bools, scores: Floats) -> Floats:
    positives, negatives = np.count_nonzero(positive), np.count_nonzero(~positive)
    if not positives or not negatives:
        return np.full(scores.shape[:-1], np.nan)
    hit, above, not_below = _falling(positive, scores)
    ranks = np.sum(above + not_below, axis=-1, where=hit) / 2
    return np.asarray(1 - (ranks - positives**2 / 2) / (positives * negatives))


def _average_precision(positive: Bools, scores: Floats) -> Floats:
    if not positive.any():
        return np.full(scores.shape[:-1], np.nan)
    hit, _, not_below = _falling(positive, scores)
    found = np.take_along_axis(hit.cumsum(axis=-1), not_below - 1, axis=-1)
    return np.asarray(np.mean(found / not_below, axis=-1, where=hit))


def _one_vs_rest(score: Callable[[Bools, Floats], Floats], y: Ints, scores: Floats) -> Floats:
    if scores.ndim == 2:
        return score(y == 1, scores)
    by_class = [score(y == code, scores[..., code]) for code in np.flatnonzero(np.bincount(y))]
    return np.asarray(np.mean(by_class, axis=0))


def _log_losses(y: Ints, probabilities: Floats) -> Floats:
    of_the_truth = probabilities[:, np.arange(len(y)), y]
    return np.asarray(-np.log(of_the_truth.clip(_EPSILON, 1 - _EPSILON)))


def _squared_errors(y: Ints, probabilities: Floats) -> Floats:
    classes = probabilities.shape[-1]
    errors = _total((probabilities - (y[:, None] == np.arange(classes))) ** 2)
    return errors / 2 if classes == 2 else errors


def _first_clean_epoch(history: Mapping[str, Floats]) -> Floats:
    clean = np.asarray(history["mistakes"]) == 0
    return np.where(clean.any(axis=-1), clean.argmax(axis=-1) + 1, np.nan)


_of_counts = partial(Metric, needs="counts", bounds=(0, 1))
_of_scores = partial(Metric, needs="scores", bounds=(0, 1), form="many")
_loss = partial(Metric, needs="probabilities", higher_is_better=False, form="rows")

accuracy = _of_counts(
    _accuracy, share_right=True, description="The share of rows that are given the right class."
)
balanced_accuracy = _of_counts(
    _balanced_accuracy,
    description="The share of each class's rows that are right, averaged over the classes.",
)
precision = _of_counts(
    partial(_positive_or_macro, _precisions),
    description="Of the rows called positive, the share that are; a mean over more classes.",
)
recall = _of_counts(
    partial(_positive_or_macro, _recalls),
    description="Of the positive rows, the share that are found; a mean over more classes.",
)
sensitivity, ppv = recall, precision  # medicine's names for them
specificity = _of_counts(
    partial(_positive_or_macro, _specificities),
    description="Of the negative rows, the share that are called so; a mean over more classes.",
)
npv = _of_counts(
    partial(_positive_or_macro, _npvs),
    description="Of the rows called negative, the share that are; a mean over more classes.",
)
f1 = _of_counts(
    partial(_positive_or_macro, _f1s),
    description="The harmonic mean of precision and recall; a mean over more than two classes.",
)
f1_macro = _of_counts(
    partial(_macro, _f1s),
    description="Each class's harmonic mean of precision and recall, averaged over the classes.",
)
mcc = _of_counts(
    _mcc,
    bounds=(-1, 1),
    description="The correlation of predicted and true classes: 1 is perfect and 0 is chance.",
)
kappa = _of_counts(
    _kappa,
    bounds=(-1, 1),
    description="Agreement with the true classes beyond chance: 1 is perfect and 0 is chance.",
)
roc_auc = _of_scores(
    partial(_one_vs_rest, _auc),
    description="How often a positive row scores above a negative one: 0.5 is chance.",
)
average_precision = _of_scores(
    partial(_one_vs_rest, _average_precision),
    description="The precision at each positive row's score, averaged over those rows.",
)
log_loss = _loss(
    _log_losses,
    bounds=(0, inf),
    description="The mean of minus the log of the true class's probability. Lower is better.",
)
brier = _loss(
    _squared_errors,
    bounds=(0, 2),
    description="The mean squared error of the probabilities. Lower is better.",
)
epochs_to_converge = Metric(
    _first_clean_epoch,
    needs="history",
    higher_is_better=False,
    bounds=(1, inf),
    form="many",
    description="The first epoch of training with no mistake. Lower is better.",
)
