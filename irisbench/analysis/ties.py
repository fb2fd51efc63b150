"""Which cells may be the best, and how far each is behind: Hsu's comparisons, stepped down.

A cell is ruled out when a rival is surely ahead of it. With many rivals one is ahead by luck, so
each p-value is multiplied by the number of independent rivals that the cells still in are worth.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from irisbench.analysis.inference import TIED_FROM, Estimates, differences, same
from irisbench.analysis.variance import in_blocks
from irisbench.arrays import Bools, Floats, Ints
from irisbench.scoring.counts import batches

# These keep the cost linear in the cells.
_MOST_RIVALS = 32  # the leading cells, which every cell is tested against
_MOST_SIMULATED = 16  # cells whose rivals are counted in one round
_MOST_DRAWN = 1000  # cells in one simulation
_MOST_TERMS = 256  # in a simulation: more are summed in blocks
_MOST_ROUNDS = 6
_DRAWS = 600


class Standing(NamedTuple):
    """By cell. Where nothing is tested, only `gap` is known and only equal scores tie."""

    gap: Floats  # behind the leader
    gap_low: Floats  # above 0 exactly where the cell is ruled out
    gap_high: Floats
    p_value: Floats  # that it is the best, adjusted
    tied: Bools


def standing(cells: Estimates, leader: int, seed: int) -> Standing:
    gap, low, high = _behind(cells, leader)
    if not cells.testable:
        return Standing(gap, low, high, np.full_like(gap, np.nan), gap == 0)
    lead, error = _surest_lead(cells)
    tail = cells.tail(cells.t_values(lead, error))
    rivals = _rivals(cells, tail, seed)
    p_value = np.where(lead > 0, (rivals * tail).clip(max=1), 1)
    tied = p_value >= TIED_FROM
    critical = -special.stdtrit(cells.sampling.freedom, TIED_FROM / rivals)
    # The low end allows for the leader's having been picked, and for a surer lead by another cell.
    widened = gap - cells.step - (gap - cells.step - low) * critical / cells.quantile
    low = np.where(tied, widened.clip(min=-cells.largest_gap), lead - cells.step - critical * error)
    low[leader] = high[leader] = 0
    return Standing(gap, low, high, p_value, tied)


def _behind(cells: Estimates, leader: int) -> Floats:
    """Three rows: each cell's gap to the leader, and the ends of its own 95% interval."""
    first, found = cells.take([leader]), []
    for some in batches(len(cells.score), cells.sampling.width):
        ahead, behind = (first, cells.take(some))[:: cells.sign]
        found.append(differences(ahead.minus(behind))[:3])
    return np.concatenate(found, axis=1)


def _surest_lead(cells: Estimates) -> tuple[Floats, Floats]:
    """For each cell: the lead of the rival that is most surely ahead, and its standard error."""
    rivals = cells.take(np.argsort(-cells.merit, kind="stable")[:_MOST_RIVALS])
    found, cell_rows = np.empty((2, len(cells.score))), cells.cell_rows
    for some in batches(len(cells.score), 8 * _MOST_RIVALS):
        merit = cells.merit[some, None]
        lead = np.where(same(rivals.merit, merit), 0, rivals.merit - merit)
        variance = cells.sampling.variance_of_gaps(cells.terms[some], rivals.terms)
        rows = np.minimum(cell_rows[some, None], rivals.cell_rows)
        error = cells.error_of_gaps(lead, variance, rows)
        surest = np.arange(len(lead)), cells.t_values(lead, error).argmax(axis=1)
        found[:, some] = lead[surest], error[surest]
    return found[0], found[1]


def _rivals(cells: Estimates, tail: Floats, seed: int) -> Floats:
    """What each cell's one-sided p-value is multiplied by: 2 at least, for a two-sided test."""
    rivals = np.full(len(tail), np.inf)
    left = np.arange(len(tail))
    for _ in range(_MOST_ROUNDS):
        # Bonferroni's bound settles most cells at no cost.
        rivals[left] = rivals[left].clip(max=max(2, len(left) - 1))
        before, left = len(left), left[rivals[left] * tail[left] >= TIED_FROM]
        rivals[left] = rivals[left].clip(max=max(2, len(left) - 1))
        doubtful = left[2 * tail[left] < TIED_FROM]
        if len(doubtful) and len(left) > 3:
            # Those nearest to being ruled out are simulated, and the rest take the most found.
            nearest = doubtful[np.argsort(tail[doubtful], kind="stable")[:_MOST_SIMULATED]]
            worth = _independent_rivals(cells, nearest, left, seed)
            rivals[left] = rivals[left].clip(max=worth.max())
            rivals[nearest] = np.minimum(rivals[nearest], worth)
        left = left[rivals[left] * tail[left] >= TIED_FROM]
        if len(left) == before:
            break
    return rivals


def _independent_rivals(cells: Estimates, some: Ints, among: Ints, seed: int) -> Floats:
    """How many independent rivals would pull ahead of each of `some` by luck, as `among` do."""
    drawn = among[:: -(-len(among) // _MOST_DRAWN)]
    terms = cells.terms[np.append(some, drawn), : cells.sampling.units + cells.sampling.resamples]
    terms = in_blocks(terms / (np.abs(terms).max() or 1), _MOST_TERMS, seed).astype(np.float32)
    luck, critical = terms @ _normal(seed)[: terms.shape[1]], np.empty(len(some))
    for at in range(len(some)):
        spread = np.linalg.norm(terms[len(some) :] - terms[at], axis=1)
        spread[spread < 1e-4] = np.inf  # a cell that errs just as this one does is no rival
        ahead = ((luck[len(some) :] - luck[at]) / spread[:, None]).max(axis=0)
        critical[at] = np.sort(ahead)[round((1 - TIED_FROM) * _DRAWS)]
    worth = TIED_FROM / special.ndtr(-critical) * len(among) / len(drawn)
    return np.asarray(worth.clip(min=2))


@lru_cache(maxsize=1)
def _normal(seed: int) -> NDArray[np.float32]:
    return np.random.default_rng([seed, 3]).standard_normal((_MOST_TERMS, _DRAWS), np.float32)
