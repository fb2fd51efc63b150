"""Every other classifier against the suite's `reference`, adjusted over those tests alone.

A reference with a `grid` is several classifiers. Each is compared, as picking the best of them on
these same scores would flatter it.
"""

import numpy as np
from scipy import special

from irisbench.analysis.board import Board, Columns
from irisbench.analysis.equal_scores import levelled, totals
from irisbench.analysis.inference import TIED_FROM, UPPER, differences, holm
from irisbench.analysis.line_up import line_up
from irisbench.analysis.rank_tests import signed_rank_test
from irisbench.arrays import Floats
from irisbench.plan.candidate import Classifier


def over_datasets(
    labels: dict[Classifier, str], reference: str | None, merit: Floats, level: Floats
) -> list[Columns]:
    """Each pair, on the datasets where both have a score. The arrays are datasets x `labels`."""
    rows = []
    for names, one, other in _pairs(labels, reference):
        both = ~np.isnan(merit[:, one] - merit[:, other])
        if not (count := int(both.sum())):
            continue
        decided, p_value = signed_rank_test(level[both, one], level[both, other])
        gaps, reach = merit[both, one] - merit[both, other], np.nan
        if count > 1:
            reach = special.stdtrit(count - 1, UPPER) * gaps.std(ddof=1) / np.sqrt(count)
        gap = gaps.mean()
        rows.append(names | _row(decided, count, gap, gap - reach, gap + reach, p_value))
    return _adjusted(rows, None)


def over_rows(boards: list[Board]) -> list[Columns]:
    """For a single dataset: the paired test on its rows, for each problem."""
    return [row for board in boards if board.options.reference for row in _on_one_problem(board)]


def _on_one_problem(board: Board) -> list[Columns]:
    cells, position = board.estimates, {board.row(at): at for at in range(len(board.candidates))}
    lined = line_up([board.cells], np.isin(np.arange(board.cells[-1].row + 1), [*position]))
    entries = {c: entry for each in lined.sources for c, entry in each.entries.items() if entry}
    if not entries:
        return []

    def means(values: Floats) -> Floats:
        weighted = (
            sum(weight * values[position[cell.row]] for cell, weight in entry.items())
            for entry in entries.values()
        )
        return np.array(list(weighted))

    signed = cells.with_values(
        means(cells.merit), cells.sign * means(cells.terms), 1 / means(1 / cells.cell_rows)
    )
    level = levelled(signed.score, means(totals(board.ranking, board.fits)))
    rows = []
    for names, one, other in _pairs({c: lined.labels[c] for c in entries}, board.options.reference):
        test = differences(signed.take([one]).minus(signed.take([other])))
        rows.append(names | _row(level[[one]] - level[other], 1, *(each[0] for each in test)))
    return _adjusted(rows, board.keys["problem"])


def _pairs(labels: dict[Classifier, str], reference: str | None) -> list[tuple[Columns, int, int]]:
    """The columns that name a pair, and its places in `labels`."""
    every = list(enumerate(labels))
    return [
        ({"classifier": labels[one], "reference": labels[other]}, at, other_at)
        for other_at, other in every
        if other.name == reference
        for at, one in every
        if one.name != reference
    ]


def _row(gaps: Floats, datasets: int, *test: float) -> Columns:
    wins, losses = np.count_nonzero(gaps > 0), np.count_nonzero(gaps < 0)
    counts = {"wins": wins, "ties": datasets - wins - losses, "losses": losses}
    tested = dict(zip(("gap", "gap_low", "gap_high", "p_value"), test, strict=True))
    return counts | tested | {"datasets": datasets}


def _adjusted(rows: list[Columns], problem: int | None) -> list[Columns]:
    adjusted = holm(np.array([row["p_value"] for row in rows], float))
    for row, p_value in zip(rows, adjusted, strict=True):
        row |= {"p_value": p_value, "different": p_value < TIED_FROM, "problem": problem}
    return sorted(rows, key=lambda row: (row["reference"], -row["gap"], row["classifier"]))
