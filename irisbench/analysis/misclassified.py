"""Where the wrong predictions are: the hardest rows, and the classes that get mixed up."""

from collections.abc import Iterator

import numpy as np

from irisbench.analysis.board import Board, Columns
from irisbench.analysis.confusion import confusion_matrices
from irisbench.scoring.counts import batches

_MOST_ROWS = 20
_MOST_PAIRS = 10


def hardest_rows(board: Board) -> Iterator[Columns]:
    problem, dataset, y = board.problem, board.problem.dataset, board.design.y
    cells = np.flatnonzero(board.fits.ok.all(axis=1))
    if not len(cells):
        return
    predicted = board.fits.predicted
    misses = sum((predicted[cells[some]] != y).sum(axis=0) for some in batches(len(cells), len(y)))
    predictions = np.bincount(problem.tested) * len(cells)
    share = np.bincount(problem.tested, misses) / np.maximum(predictions, 1)
    hard = np.flatnonzero(share > 0.5)
    kinds = [feature.categories or () for feature in dataset.features]
    gaps = np.array([each.index(None) if None in each else np.nan for each in kinds])
    for at in hard[np.lexsort((-predictions[hard], -share[hard]))][:_MOST_ROWS]:
        tests = np.flatnonzero(problem.tested == at)
        guesses, row, code = predicted[cells[:, None], tests], problem.rows[at], problem.y[at]
        leaders = (
            predicted[board.ranking.cells[board.leader], tests] if board.candidates else guesses
        )
        yield board.keys | {
            "row": int(dataset.source_rows[row]),
            "line": None if dataset.lines is None else int(dataset.lines[row]),
            "in_test_file": dataset.in_test_file is not None and bool(dataset.in_test_file[row]),
            "label": dataset.labels[dataset.y[row]],
            "taken_for": problem.labels[np.bincount(guesses[guesses != code]).argmax()],
            "wrong_share": share[at],
            "predictions": predictions[at],
            "leader_wrong_share": np.mean(leaders != code),
            "missing": int(np.count_nonzero(np.isnan(dataset.X[row]) | (dataset.X[row] == gaps))),
        }


def confusions(board: Board) -> Iterator[Columns]:
    labels = board.problem.labels
    if len(labels) < 3 or not board.candidates:
        return
    [matrix] = confusion_matrices(board.fits, board.ranking.cells[[board.leader]])
    sizes = matrix.sum(axis=1)
    first, second = np.nonzero(np.triu(matrix + matrix.T, 1))
    share = (matrix[first, second] + matrix[second, first]) / (sizes[first] + sizes[second])
    for at in np.argsort(-share, kind="stable")[:_MOST_PAIRS]:
        one, other = first[at], second[at]
        yield board.keys | {
            "cell": board.row(board.leader),
            "first": labels[one],
            "second": labels[other],
            "first_as_second": matrix[one, other] / max(sizes[one], 1),
            "second_as_first": matrix[other, one] / max(sizes[other], 1),
            "share": share[at],
        }
