"""Which features cannot be done without, and how few would do."""

from collections.abc import Iterator

import numpy as np

from irisbench.analysis.board import Board, Columns

_LARGEST_SET = 3
_MOST_SETS = 5
_MOST_ALTERNATIVES = 20  # features of one tied cell that the search will branch on


def needed_features(board: Board) -> Iterator[Columns]:
    """The smallest sets of features such that every cell that has none of them is ruled out."""
    if not board.candidates or not board.estimates.testable or board.tied.all():
        return
    by_subset: dict[frozenset[int], list[int]] = {}
    shared = {each.subset.label: each.subset for each in board.candidates}
    columns = {label: frozenset(subset.columns) for label, subset in shared.items()}
    for at, each in enumerate(board.candidates):
        by_subset.setdefault(columns[each.subset.label], []).append(at)
    tied = sorted((each for each, cells in by_subset.items() if board.tied[cells].any()), key=len)
    # To need one out of most of the features is to say nothing.
    for size in range(1, min(_LARGEST_SET, len(frozenset().union(*by_subset)) // 2) + 1):
        rows = []
        for needed in sorted(map(sorted, set(_meeting_all(tied, size)))):
            lacking = [each for each in by_subset if each.isdisjoint(needed)]
            # Cells that are all smaller than any tied one may have lost for their size alone.
            if any(len(each) >= len(tied[0]) for each in lacking):
                rows.append(_row(board, needed, [at for each in lacking for at in by_subset[each]]))
        if rows:
            yield from sorted(rows, key=lambda row: -row["gap"])[:_MOST_SETS]
            return


def feature_counts(board: Board) -> Iterator[Columns]:
    """The best cell of each size."""
    sizes = np.array([each.subset.size for each in board.candidates], int)
    order = np.lexsort((board.rank, sizes))
    firsts = order[np.unique(sizes[order], return_index=True)[1]]
    for at in firsts if len(firsts) > 1 else ():
        yield board.keys | {
            "n_features": sizes[at],
            **_behind(board, at),
            "tied": board.tied[at],
        }


def _meeting_all(subsets: list[frozenset[int]], size: int) -> Iterator[frozenset[int]]:
    """Sets of at most `size` features that share one with each of `subsets`, the smallest first."""
    if not subsets:
        yield frozenset()
    elif size == 1:
        yield from (frozenset([each]) for each in frozenset.intersection(*subsets))
    elif len(subsets[0]) <= _MOST_ALTERNATIVES:
        for feature in subsets[0]:
            rest = [each for each in subsets if feature not in each]
            yield from (found | {feature} for found in _meeting_all(rest, size - 1))


def _row(board: Board, needed: list[int], lacking: list[int]) -> Columns:
    names = " or ".join(board.problem.dataset.features[column].name for column in needed)
    best = lacking[board.rank[lacking].argmin()]
    facts = {"features": names, "size": len(needed), "cells": len(lacking)}
    return board.keys | facts | _behind(board, best)


def _behind(board: Board, at: int) -> Columns:
    gaps = {name: getattr(board.standing, name)[at] for name in ("gap", "gap_low", "gap_high")}
    return {"best": board.row(at), "score": board.estimates.score[at], **gaps}
