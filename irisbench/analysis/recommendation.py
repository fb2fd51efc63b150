"""Which cell to use, and what would settle more."""

from math import ceil

import numpy as np

from irisbench.analysis.board import Board
from irisbench.arrays import Bools, Ints

_DETECTABLE = 2.8  # standard errors: a gap of this many is found four times in five
_FEW_RESAMPLES = 10
_ENOUGH_RESAMPLES = 30
_ENOUGH_TESTS_OF_A_ROW = 3
_MOST_RIVALS = 50
_MOST_ROWS = 1e15  # so that a tiny margin still gives a number that a table can hold


def recommended(board: Board) -> tuple[int, str]:
    """A position, and the reason. Leaving features out is advised only where that halves them."""
    sizes = np.array([each.subset.size for each in board.candidates])
    as_good = _as_good(board)
    chosen, reason = board.leader, "leader"
    widest = as_good & (sizes == sizes.max())
    if sizes.max() > sizes[chosen] > sizes.max() / 2 and widest.any():
        chosen, reason = _best(board, widest), "all_features"
    fewest = sizes[as_good].min()
    if fewest <= sizes[chosen] / 2:
        chosen, reason = _best(board, as_good & (sizes == fewest)), "fewer_features"
    return chosen, reason


def _as_good(board: Board) -> Bools:
    """Shown to be within the margin; or tied, and seen well within it, on too few rows to show."""
    gap, _, gap_high, _, tied = board.standing
    return np.asarray(
        (gap_high <= board.options.margin) | (tied & (gap <= board.options.margin / 2))
    )


def _best(board: Board, among: Bools) -> int:
    return int(np.flatnonzero(among)[board.rank[among].argmin()])


def rows_needed(board: Board) -> int | None:
    """The rows in all that would show a gap of the margin to a typical close rival."""
    cells, margin = board.estimates, board.options.margin
    if len(board.candidates) < 2 or not cells.testable or margin <= 0:
        return None
    gaps = cells.take(_close_rivals(board)).minus(cells.take([board.leader]))
    # Cells that agree on every row so far would still have to differ on some to be apart.
    variance = np.maximum(gaps.standard_error**2, margin * gaps.span(gaps.score) / gaps.cell_rows)
    rows = len(board.problem.y) * np.median(variance) * (_DETECTABLE / margin) ** 2
    return ceil(float(f"{min(rows, _MOST_ROWS):.2g}"))


def _close_rivals(board: Board) -> Ints:
    """The tied cells, or else the runner-up."""
    order = np.argsort(board.rank, kind="stable")
    others = order[order != board.leader]
    tied = others[board.tied[others]]
    return np.asarray(tied[:_MOST_RIVALS] if len(tied) else others[:1])


def repeats_needed(board: Board) -> int | None:
    """The `repeats` that would do, where there were too few resamples and there can be more."""
    problem, design = board.problem, board.design
    count, repeats = design.n_resamples, len({each.repeat for each in problem.resamples})
    fixed = design.in_time_order or design.scoring != "mean" or problem.split == "predefined"
    tests_of_a_row = len(design.y) / len(problem.y)
    whole_folds = count > repeats and tests_of_a_row >= 1
    if fixed or whole_folds or (count >= _FEW_RESAMPLES and tests_of_a_row >= 1):
        return None
    more = max(_ENOUGH_RESAMPLES / count, _ENOUGH_TESTS_OF_A_ROW / tests_of_a_row)
    return ceil(round(repeats * more, 6))
