"""Each level of each axis against its alternatives, wherever all else is the same."""

import json
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from irisbench.analysis.board import Board
from irisbench.arrays import Floats, Ints
from irisbench.plan.candidate import side_by_side
from irisbench.plan.naming import shown
from irisbench.text import listed


class Contrast(NamedTuple):
    """One level. The arrays before `having` have an entry for each setting that compares it."""

    level: str
    gaps: Floats  # with it minus without: of the score, followed by each term of the variance
    scores: Floats
    own: Ints  # its best cell there
    top: Ints  # the best cell there, with it or without
    having: Ints  # all the cells with it


class Axis(NamedTuple):
    name: str
    contrasts: Iterator[Contrast]
    classifier: str = ""  # of a parameter, or those that vary a setting where others do not
    parameter: str = ""


def axes(board: Board) -> Iterator[Axis]:
    cells = board.candidates
    contexts, places = zip(*side_by_side(cells), strict=True)
    names = [cells[at].classifier.name for at in places]
    yield Axis("classifier", _against_the_rest(board, np.array(places), names, codes(contexts)))
    yield Axis("feature", _with_and_without(board))
    for axis, _ in cells[0].settings:
        yield from _setting(board, axis)
    yield from _parameters(board)


def codes(things: Iterable[Hashable]) -> Ints:
    """By first appearance."""
    seen: dict[Hashable, int] = {}
    return np.array([seen.setdefault(thing, len(seen)) for thing in things])


def _setting(board: Board, axis: str) -> Iterator[Axis]:
    """What it is worth to the classifiers that tried several levels says nothing of the others."""
    cells = board.candidates
    tried = Counter(name for name, _ in {(c.classifier.name, c.level(axis)) for c in cells})
    if places := [at for at, cell in enumerate(cells) if tried[cell.classifier.name] > 1]:
        own = [cells[at] for at in places]
        levels, others = [c.level(axis) for c in own], codes(c.without(axis) for c in own)
        names = dict.fromkeys(c.classifier.name for c in own) if len(own) < len(cells) else ()
        yield Axis(axis, _against_the_rest(board, np.array(places), levels, others), listed(names))


def _parameters(board: Board) -> Iterator[Axis]:
    classifier = codes(cell.classifier for cell in board.candidates)
    setting = codes((cell.subset.label, cell.settings) for cell in board.candidates)
    variants: dict[str, dict[int, dict[str, str]]] = {}
    for code, each in enumerate(dict.fromkeys(cell.classifier for cell in board.candidates)):
        params = {key: shown(value) for key, value in sorted(json.loads(each.params).items())}
        variants.setdefault(each.name, {})[code] = params
    for name, by_code in variants.items():
        for parameter in sorted({key for params in by_code.values() for key in params}):
            level = {code: each[parameter] for code, each in by_code.items() if parameter in each}
            if len(set(level.values())) < 2:
                continue
            rest = np.full(classifier.max() + 1, -1)
            rest[list(level)] = codes(str(by_code[code] | {parameter: ""}) for code in level)
            cells = np.flatnonzero(rest[classifier] >= 0)
            levels = [level[code] for code in classifier[cells].tolist()]
            context = _both(setting[cells], rest[classifier[cells]])
            yield Axis(
                "parameter", _against_the_rest(board, cells, levels, context), name, parameter
            )


def _against_the_rest(
    board: Board, cells: Ints, levels: Sequence[str], context: Ints
) -> Iterator[Contrast]:
    """Each level against the mean of the other levels that ran in the same context."""
    names, level_of_cell = list(dict.fromkeys(levels)), codes(levels)
    if len(names) < 2:
        return
    pairs, pair = np.unique(context * len(names) + level_of_cell, return_inverse=True)
    own, top = _best_of_each(board, cells, pair), _best_of_each(board, cells, context)
    means = _means(pair, _values(board, cells))
    context, level = np.divmod(pairs, len(names))
    rivals, overall = np.bincount(context)[context] - 1, _means(context, means)
    for code, name in enumerate(names):
        if len(at := np.flatnonzero((level == code) & (rivals > 0))):
            gaps = (means[at] - overall[context[at]]) * (1 + 1 / rivals[at, None])
            having = cells[level_of_cell == code]
            yield Contrast(name, gaps, means[at, 0], own[at], top[context[at]], having)


def _with_and_without(board: Board) -> Iterator[Contrast]:
    """Each feature, over the pairs of cells that differ in it alone."""
    subset = codes(cell.subset.label for cell in board.candidates)
    subsets = {cell.subset.label: cell.subset for cell in board.candidates}.values()
    code_of = {each.columns: code for code, each in enumerate(subsets) if not each.selection}
    sizes = set(map(len, code_of))
    steps: dict[int, list[tuple[int, int]]] = {}
    for columns, code in code_of.items():
        for at, column in enumerate(columns if len(columns) - 1 in sizes else ()):
            if (smaller := code_of.get(columns[:at] + columns[at + 1 :])) is not None:
                steps.setdefault(column, []).append((code, smaller))
    model = codes((cell.classifier, cell.settings) for cell in board.candidates)
    cell_at = np.full((subset.max() + 1, model.max() + 1), -1)
    cell_at[subset, model] = np.arange(len(subset))
    for column, pairs in sorted(steps.items()):
        cells = cell_at[np.transpose(pairs)].reshape(2, -1)
        own, lacking = cells[:, (cells >= 0).all(axis=0)]
        if len(own):
            gaps = _values(board, own) - _values(board, lacking)
            top = np.where(board.rank[own] < board.rank[lacking], own, lacking)
            having = np.flatnonzero(np.array([column in each.columns for each in subsets])[subset])
            name = board.problem.dataset.features[column].name
            yield Contrast(name, gaps, board.estimates.score[own], own, top, having)


def _values(board: Board, cells: Ints) -> Floats:
    return np.column_stack([board.estimates.score[cells], board.estimates.terms[cells]])


def _best_of_each(board: Board, cells: Ints, groups: Ints) -> Ints:
    order = np.lexsort((board.rank[cells], groups))
    return cells[order[np.unique(groups[order], return_index=True)[1]]]


def _both(one: Ints, other: Ints) -> Ints:
    """A code for each combination of two codes that occurs."""
    return np.unique(one * (other.max() + 1) + other, return_inverse=True)[1]


def _means(groups: Ints, values: Floats) -> Floats:
    """The mean row of each group."""
    sizes = np.bincount(groups)
    sums = np.add.reduceat(values[np.argsort(groups, kind="stable")], np.cumsum(sizes) - sizes)
    return np.asarray(sums / sizes[:, None])
