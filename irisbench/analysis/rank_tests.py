"""Tests in which a dataset counts once: Friedman's and Wilcoxon's."""

from collections import Counter
from itertools import combinations
from math import exp, inf, lgamma, log2

import numpy as np
from scipy import special
lazy from scipy.stats import wilcoxon

from irisbench.analysis.board import Columns
from irisbench.analysis.inference import TIED_FROM, holm, same
from irisbench.arrays import Bools, Floats

_MOST_FOR_AN_EXACT_TEST = 200


def friedman(places: Floats) -> Columns:
    datasets, classifiers = places.shape
    centred = places - (classifiers + 1) / 2
    between, total = datasets * np.sum(centred.mean(axis=0) ** 2), np.sum(centred**2)
    freedom = classifiers - 1, (classifiers - 1) * (datasets - 1)
    f = (
        0
        if not between
        else (datasets - 1) * between / (total - between)
        if total > between
        else inf
    )
    # F is infinite where every dataset gives the same order, which chance does this often.
    orders = lgamma(classifiers + 1) - sum(lgamma(n + 1) for n in Counter(places[0]).values())
    p_value = exp((1 - datasets) * orders) if f == inf else special.fdtrc(*freedom, f)
    return {
        "datasets": datasets,
        "classifiers": classifiers,
        "chi_square": 12 * between / (classifiers * (classifiers + 1)),
        "chi_square_tie_corrected": datasets * freedom[0] * between / total if total else 0.0,
        "f": float(f),
        "p_value": p_value,
    }


def signed_rank_test(one: Floats, other: Floats) -> tuple[Floats, float]:
    """The gaps that are not ties, and Wilcoxon's two-sided p-value for them."""
    gaps = (one - other)[~same(one, other)]
    if not len(gaps):
        return gaps, 1.0
    method = "exact" if len(one) <= _MOST_FOR_AN_EXACT_TEST else "auto"
    digits = 11 - int(np.log10(np.abs([one, other]).max()))  # so that equal gaps share a rank
    return gaps, float(wilcoxon(gaps.round(digits), method=method).pvalue)


def datasets_needed(comparisons: int) -> int:
    """With fewer, even a win on every dataset has an adjusted p-value of 0.05 or more."""
    return int(log2(2 * comparisons / TIED_FROM)) + 1


def pair_tests(merit: Floats, labels: list[str], any_differ: bool) -> tuple[list[Columns], Bools]:
    pairs = list(combinations(range(len(labels)), 2))
    gaps, raw = zip(*(signed_rank_test(merit[:, a], merit[:, b]) for a, b in pairs), strict=True)
    different, rows = np.zeros((len(labels), len(labels)), bool), []
    # With two classifiers Friedman's test is a sign test, which would only weaken Wilcoxon's.
    may_differ = any_differ or len(labels) == 2
    for (a, b), gap, p_value in zip(pairs, gaps, holm(np.array(raw)), strict=True):
        different[a, b] = may_differ and p_value < TIED_FROM
        rows.append(
            {
                "first": labels[a],
                "second": labels[b],
                "wins": np.count_nonzero(gap > 0),
                "losses": np.count_nonzero(gap < 0),
                "p_value": p_value,
                "different": different[a, b],
            }
        )
    return rows, different


def bars_of(different: Bools) -> dict[int, int]:
    """The longest runs of neighbours in rank among which no two differ: first -> last."""
    bars, last = {}, 0
    for first in range(len(different)):
        reach = max(last, first)
        while reach + 1 < len(different) and not different[first : reach + 1, reach + 1].any():
            reach += 1
        if reach > max(last, first):
            bars[first] = last = reach
    return bars
