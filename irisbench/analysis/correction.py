"""The leader's score without the luck of having been picked from many, by Tsamardinos' bootstrap.

A drawn row, or group, brings all its predictions with it. Each cell's score on a draw follows from
its rows' terms, so one matrix product serves any metric.
"""

from functools import lru_cache

import numpy as np

from irisbench.analysis.measure import Measure
from irisbench.analysis.variance import in_blocks
from irisbench.arrays import Floats, Ints
from irisbench.scoring.counts import batches, tally

_DRAWS = 1000
_MOST_BLOCKS = 500  # of rows, which are drawn whole, so that the cost does not grow with the table
# A row also sways the predictions for other rows, by being trained on. Drawing rows misses that
# part of a pick's luck, so the part that it finds is scaled up.
_HIDDEN_LUCK = 1.25


def corrected(ranking: Measure, leader: int) -> tuple[float, float, float]:
    """The score, and the ends of its interval."""
    cells = ranking.estimates
    score, low, high = (float(each[leader]) for each in (cells.score, *ranking.interval))
    if len(cells.score) == 1:
        return score, low, high
    picks, picked, own = _left_out(ranking, leader)
    # Measuring the picks against the leader on the same rows cancels the noise of the draws.
    behind = cells.merit[leader] - cells.merit[picks].mean()
    luck = behind + _HIDDEN_LUCK * (np.mean(own - picked) - behind)
    # A wild rival that some draws pick says nothing of the leader, whose own luck has a limit.
    error = max(score - low, high - score) / cells.quantile
    luck = np.clip(luck, 0, error * np.sqrt(2 * np.log(len(cells.score))))
    # The size of the correction is itself unsure, so the better end moves by only half of it.
    worse, better = (low, high)[:: cells.sign]
    ends = np.array([score, worse, better]) - cells.sign * luck * np.array([1, 1, 0.5])
    score, *both = ends.clip(*cells.metric.bounds).tolist()
    return score, min(both), max(both)


def _left_out(ranking: Measure, leader: int) -> tuple[Ints, Floats, Floats]:
    """Each draw's pick; then its merit, and the leader's, on the rows that the draw leaves out.

    Among equal scores a draw picks the first cell.
    """
    cells, design = ranking.estimates, ranking.design
    [sizes] = in_blocks(design.unit_weights[None], _MOST_BLOCKS, design.seed)
    times = _times_drawn(design.seed, len(sizes))
    drawn, left_out = times @ sizes, (times == 0) @ sizes

    def by_block(some: slice | Ints) -> Floats:
        rows = cells.terms[some, : design.n_units] * (cells.sign / cells.sampling.row_scale)
        return in_blocks(rows, _MOST_BLOCKS, design.seed)

    best, picks = np.full(len(times), -np.inf), np.full(len(times), leader)
    for some in batches(len(cells.score), design.n_units + len(times)):
        merit = by_block(some) @ times.T / drawn + cells.merit[some, None]
        top = merit.max(axis=0)
        ahead = np.flatnonzero(top > best + 1e-12)
        best[ahead] = top[ahead]
        picks[ahead] = some.start + (merit[:, ahead] >= top[ahead] - 1e-12).argmax(axis=0)
    distinct, which = np.unique(np.append(picks, leader), return_inverse=True)
    merit = by_block(distinct) @ (times == 0).T / left_out + cells.merit[distinct, None]
    return picks, merit[which[:-1], np.arange(len(times))], merit[which[-1]]


@lru_cache(maxsize=4)
def _times_drawn(seed: int, n_blocks: int) -> Floats:
    """Draws x blocks, for the draws that leave some block out."""
    drawn = np.random.default_rng([seed, 2]).integers(n_blocks, size=(_DRAWS, n_blocks))
    times = tally(drawn, n_blocks)
    return np.asarray(times[(times == 0).any(axis=1)])
