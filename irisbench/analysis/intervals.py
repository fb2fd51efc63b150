"""The 95% interval of a score. `docs/statistics.md` gives the formulas and their limits."""

import numpy as np
from scipy import special

from irisbench.analysis.inference import NOISE, UPPER, Estimates
from irisbench.arrays import Floats
from irisbench.scoring.metrics import is_mean_of_rows

_IMAGINED_ROWS = 4
_MOST_STRETCH = 3  # in the logarithm: an interval ends at 20 times the loss


def interval(cells: Estimates) -> tuple[Floats, Floats]:
    """Each cell's low and high end, or NaN where there is nothing to go by."""
    metric, score = cells.metric, cells.score
    if not cells.testable or not len(score):
        return np.full_like(score, np.nan), np.full_like(score, np.nan)
    if metric.share_right and cells.sampling.one_fit:
        return wilson(score, cells.rows / cells.sampling.inflation, special.ndtri(UPPER))
    floor, ceiling = (0, 1) if metric.share_right else metric.bounds
    if metric.share_right or (np.isfinite(ceiling - floor) and not is_mean_of_rows(metric)):
        low, high = _of_a_share(cells, floor, ceiling - floor)
    elif np.isfinite(floor) and not metric.higher_is_better:
        low, high = _of_a_loss(cells, floor)
    else:
        low, high = score - _half_width(cells), score + _half_width(cells)
    return np.minimum(low.clip(min=floor), score), np.maximum(high.clip(max=ceiling), score)


def wilson(share: Floats, rows: Floats | float, quantile: float) -> tuple[Floats, Floats]:
    pull = quantile**2 / rows
    centre = (share + pull / 2) / (1 + pull)
    margin = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return (centre - margin).clip(0, share), (centre + margin).clip(share, 1)


def _of_a_share(cells: Estimates, floor: float, span: float) -> tuple[Floats, Floats]:
    """Wilson's, on as many rows as would vary as the score does."""
    share, error = ((cells.score - floor) / span).clip(0, 1), cells.standard_error / span
    tested, spread = cells.cell_rows / cells.sampling.inflation, share * (1 - share)
    # A few imagined rows keep a score that hardly varied from seeming surer than its rows allow.
    imagined = np.where(spread > tested * error**2, _IMAGINED_ROWS / tested, 0)
    rows = tested.copy()
    np.divide(spread + imagined, error**2 + imagined / tested, out=rows, where=spread > NOISE)
    low, high = wilson(share, rows, cells.quantile)
    return floor + span * low, floor + span * high


def _of_a_loss(cells: Estimates, floor: float) -> tuple[Floats, Floats]:
    """Symmetric in the logarithm, as a small loss leaves more room above it than below."""
    excess = np.maximum(cells.score - floor, NOISE)
    stretch = np.exp((_half_width(cells) / excess).clip(max=_MOST_STRETCH))
    return floor + excess / stretch, floor + np.maximum(excess * stretch, cells.unseen(cells.score))


def _half_width(cells: Estimates) -> Floats:
    error, score = cells.standard_error, cells.score
    return np.where(error <= NOISE * cells.span(score), cells.unseen(score), cells.quantile * error)
