"""One dataset's problems side by side: which classes are hard, and what the split changes."""

from collections.abc import Callable, Hashable, Iterator

import numpy as np

from irisbench.analysis.board import Board, Columns


def class_pairs(boards: list[Board]) -> Iterator[Columns]:
    pairs = [board for board in boards if len(board.problem.labels) == 2]
    for group in _groups(pairs, lambda board: board.problem.split):
        # Leaders often all reach a perfect score, and the typical cell then tells the pairs apart.
        ease = [(each.estimates.merit.max(), np.median(each.estimates.merit)) for each in group]
        places = sorted(ease)
        for own, board in sorted(zip(ease, group, strict=True), key=lambda pair: pair[0]):
            typical = {"median": np.median(board.estimates.score)}
            yield board.keys | _leader(board) | typical | {"difficulty": places.index(own) + 1}


def split_leaders(boards: list[Board]) -> Iterator[Columns]:
    held_out = [board for board in boards if board.problem.scoring != "training"]
    for group in _groups(held_out, lambda board: board.problem.classes):
        group.sort(key=lambda board: (-board.design.n_train.mean(), board.problem.split))
        first = group[0].candidates[group[0].leader]
        for board in group:
            at = board.candidates.index(first) if first in board.candidates else None
            yield (
                board.keys
                | _leader(board)
                | {
                    "n_train": round(board.design.n_train.mean()),
                    "changed": at != board.leader,
                    "really_changed": at is not None and not board.tied[at],
                }
            )


def _groups(boards: list[Board], key: Callable[[Board], Hashable]) -> list[list[Board]]:
    """The problems with a leader that share a dataset and `key`, where there are several."""
    groups: dict[Hashable, list[Board]] = {}
    for board in boards:
        if board.candidates:
            groups.setdefault((board.problem.dataset, key(board)), []).append(board)
    return [group for group in groups.values() if len(group) > 1]


def _leader(board: Board) -> Columns:
    score, low, high = board.leading
    return {"best": board.row(board.leader), "score": score, "low": low, "high": high}
