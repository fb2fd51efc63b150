"""What each threshold on a cell's scores would catch, and what it would cost."""

import numpy as np

from irisbench.analysis.curves import Ranking, band, ratio
from irisbench.arrays import Floats

_RARE = 0.05


def threshold_columns(ranking: Ranking) -> dict[str, Floats]:
    """By rising threshold. A row is flagged from the threshold up.

    The counts are of the rows tested, each counted once, so they need not be whole.
    """
    thresholds = _round_thresholds(ranking)
    flagged = ranking.flagged(np.append(thresholds[::-1], -np.inf))
    alarms, caught = (each[:, -2::-1] for each in flagged)
    cleared, missed = (each[:, -1:] - each[:, -2::-1] for each in flagged)
    of_rest, of_own = (rows / each[0, -1] for each, rows in zip(flagged, ranking.rows, strict=True))
    columns = {
        "threshold": thresholds,
        "caught": caught[0] * of_own,
        "missed": missed[0] * of_own,
        "false_alarms": alarms[0] * of_rest,
        "cleared": cleared[0] * of_rest,
    }
    rates = {
        "sensitivity": (caught, missed),
        "specificity": (cleared, alarms),
        "ppv": (caught, alarms),
        "npv": (cleared, missed),
    }
    for name, (right, wrong) in rates.items():
        draws = ratio(right, right + wrong)
        low, high = band(draws, (right[0] + wrong[0]) / ranking.visits)
        columns |= {name: draws[0], f"{name}_low": low, f"{name}_high": high}
    return columns


def _round_thresholds(ranking: Ranking) -> Floats:
    if ranking.are_probabilities:
        finer = np.arange(1, 50) / 1000 if ranking.prevalence < _RARE else np.empty(0)
        return np.union1d(np.arange(1, 100) / 100, finer)
    sides = ranking.scores[ranking.actual], ranking.scores[~ranking.actual]
    cuts = np.concatenate([np.quantile(each, np.linspace(0, 1, 60)) for each in sides])
    low, high = np.quantile(ranking.scores, [0.05, 0.95])
    digits = 2 - int(np.floor(np.log10(high - low or 1)))
    return np.union1d(cuts.round(digits) + 0.0, [0.0])
