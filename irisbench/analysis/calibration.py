"""Whether a cell's probabilities can be taken at their word."""

import numpy as np
import pandas as pd
from scipy import special

from irisbench.analysis.board import Columns
from irisbench.analysis.curves import Curve, Ranking, band, ratio
from irisbench.analysis.inference import UPPER
from irisbench.arrays import Floats, Ints

_BINS = 10
_LEAST = 1e-4  # forests and neighbours give probabilities of 0 and 1, which have no logit
_STEPS = 50


def calibration_curve(ranking: Ranking) -> Curve:
    """In each tenth of the predictions: the share that is of the class, against the probability."""
    edges = np.percentile(ranking.scores, np.linspace(0, 100, _BINS + 1))
    bins = np.searchsorted(edges[1:-1], ranking.scores)
    counts = ranking.sums(bins, np.ones(len(bins)), _BINS)
    filled = counts[0] > 0
    given = np.bincount(bins, ranking.scores, _BINS)[filled] / counts[0, filled]
    observed = ratio(ranking.sums(bins, ranking.actual, _BINS), counts)[:, filled]
    return Curve(given, observed[0], given, *band(observed, counts[0, filled] / ranking.visits))


def calibration_line(ranking: Ranking) -> Columns:
    """Cox's slope, which is ideally 1, and the intercept at a slope of 1, which is ideally 0."""
    # Forests and neighbours give few distinct values, so the sums are over those.
    place, distinct = pd.factorize(ranking.scores)
    logits = special.logit(distinct.clip(_LEAST, 1 - _LEAST))
    ones = np.ones_like(logits)
    found = {
        "slope": _regression(ranking, place, np.array([logits, ones]), 0 * logits),
        "intercept": _regression(ranking, place, ones[None], logits),
    }
    return {
        name + end: value
        for name, ends in found.items()
        for end, value in zip(("", "_low", "_high"), ends, strict=True)
    }


def _regression(
    ranking: Ranking, place: Ints, X: Floats, offset: Floats
) -> tuple[float, float, float]:
    """The first coefficient of a logistic regression, with an interval that is robust to a row
    being tested many times. NaN where it has no finite value, as when classes never overlap.

    `X` is terms x distinct values, and `place` gives each prediction's value.
    """
    counts, hits = np.bincount(place), np.bincount(place, ranking.actual)
    weights = np.zeros(len(X))
    for _ in range(_STEPS):
        fitted = special.expit(weights @ X + offset)
        curvature = (X * (counts * fitted * (1 - fitted))) @ X.T
        if np.linalg.cond(curvature) > 1e10:
            break
        step = np.linalg.solve(curvature, X @ (hits - counts * fitted))
        weights += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-7:
            leverage = np.linalg.inv(curvature)[0] @ X
            pulls = np.bincount(ranking.units, leverage[place] * (ranking.actual - fitted[place]))
            if len(pulls) < 2:
                return weights[0], np.nan, np.nan
            reach = special.stdtrit(len(pulls) - 1, UPPER) * np.sqrt(pulls @ pulls)
            return weights[0], weights[0] - reach, weights[0] + reach
    return np.nan, np.nan, np.nan
