"""What each classifier, feature, setting and parameter value is worth, where one would use it."""

from collections.abc import Iterator
from math import nan
from typing import NamedTuple

import numpy as np

from irisbench.analysis.board import Board, Columns
from irisbench.analysis.contrasts import Axis, Contrast, axes, codes
from irisbench.analysis.inference import TIED_FROM, Interval, differences, holm, ranks
from irisbench.analysis.recommendation import recommended
from irisbench.arrays import Floats, Ints
from irisbench.plan.naming import classifier_names, subset_name

_INDEPENDENT = {
    "depends_on": "",
    "weakest": nan,
    "weakest_at": "",
    "strongest": nan,
    "strongest_at": "",
}


class _Levels(NamedTuple):
    """Of an axis that an effect may depend on."""

    names: list[str]
    code: Ints  # by cell


class _Effect(NamedTuple):
    """The arrays are a value followed by the terms of its variance."""

    mean: Floats
    swing: Floats  # between the two ends of the axis that it depends on most
    facts: Columns
    dependence: Columns
    is_advised: bool  # the leader or the recommended cell has it
    is_needed: bool


def effects(board: Board) -> Iterator[Columns]:
    if len(board.candidates) < 2:
        return
    levels, advised = _varied(board), [board.leader, recommended(board)[0]]
    for axis in axes(board):
        own = {"feature": "features", "parameter": "classifier"}.get(axis.name, axis.name)
        others = {name: each for name, each in levels.items() if name != own}
        if found := [_effect(board, each, others, advised) for each in axis.contrasts]:
            yield from _rows(board, axis, found)


def _varied(board: Board) -> dict[str, _Levels]:
    cells, dataset = board.candidates, board.problem.dataset
    subsets = {cell.subset.label: cell.subset for cell in cells}.values()
    classifiers = classifier_names({cell.classifier: None for cell in cells})
    found = {
        "features": _Levels(
            [subset_name(each, dataset) for each in subsets],
            codes(cell.subset.label for cell in cells),
        ),
        "classifier": _Levels(
            [classifiers[each] for each in dict.fromkeys(cell.classifier for cell in cells)],
            codes(cell.classifier for cell in cells),
        ),
    }
    for at, (axis, _) in enumerate(cells[0].settings):
        levels = [cell.settings[at][1] for cell in cells]
        found[axis] = _Levels(list(dict.fromkeys(levels)), codes(levels))
    return {axis: each for axis, each in found.items() if len(each.names) > 1}


def _effect(
    board: Board, contrast: Contrast, others: dict[str, _Levels], advised: list[int]
) -> _Effect:
    # Nobody would use a setting in which every cell is poor, so those would only drown the rest.
    merit = board.estimates.merit[contrast.top]
    usable = board.tied[contrast.top] | (merit >= merit.max() - board.options.margin)
    gaps, having = contrast.gaps[usable], contrast.having
    tested, tied = board.estimates.testable, board.tied[having].sum()
    facts = {
        "level": contrast.level,
        "pairs": len(gaps),
        "score": contrast.scores[usable].mean(),
        "least": gaps[:, 0].min(),
        "most": gaps[:, 0].max(),
        "overall": contrast.gaps[:, 0].mean(),
        "best": board.row(having[board.rank[having].argmin()]),
        "ruled_out": tested and not tied,
    }
    is_advised = any((having == cell).any() for cell in advised)
    swing, dependence = _dependence(contrast, others)
    is_needed = tested and tied == board.tied.sum()
    return _Effect(gaps.mean(axis=0), swing, facts, dependence, is_advised, is_needed)


def _dependence(contrast: Contrast, others: dict[str, _Levels]) -> tuple[Floats, Columns]:
    """The axis along which the effect changes most, over all the settings."""
    swing, found = np.zeros(contrast.gaps.shape[1]), _INDEPENDENT
    for axis, (names, code_of_cell) in others.items():
        code = code_of_cell[contrast.own]
        held = np.flatnonzero(sizes := np.bincount(code))
        means = np.bincount(code, contrast.gaps[:, 0])[held] / sizes[held]
        if means.max() - means.min() > abs(swing[0]):
            weak, strong = sorted([means.argmin(), means.argmax()], key=lambda at: abs(means[at]))
            one, other = (contrast.gaps[code == held[at]].mean(axis=0) for at in (strong, weak))
            values = axis, means[weak], names[held[weak]], means[strong], names[held[strong]]
            swing, found = one - other, dict(zip(_INDEPENDENT, values, strict=True))
    return swing, found


def _rows(board: Board, axis: Axis, found: list[_Effect]) -> Iterator[Columns]:
    effect, low, high, p_values = _tested(board, [each.mean for each in found])
    if axis.name == "feature" or len(found) > 2:  # two levels make one comparison, seen twice
        p_values = holm(p_values)
    swing = _tested(board, [each.swing for each in found])
    depends = (np.abs(swing.value) > board.options.margin) & (swing.p_value < TIED_FROM)
    gain = board.estimates.sign * effect
    harms = (gain < -board.options.margin) & (p_values < TIED_FROM)
    keys = {"axis": axis.name, "classifier": axis.classifier, "parameter": axis.parameter}
    for at in np.argsort(ranks(gain), kind="stable"):
        each = found[at]
        advice = "avoid" if harms[at] and not each.is_advised else ""
        yield {
            **board.keys,
            **keys,
            "level": each.facts["level"],
            "effect": effect[at],
            "low": low[at],
            "high": high[at],
            "p_value": p_values[at],
            **each.facts,
            "advice": "use" if each.is_needed and gain[at] > 0 else advice,
            **(each.dependence if depends[at] else _INDEPENDENT),
        }


def _tested(board: Board, gaps: list[Floats]) -> Interval:
    stacked = np.array(gaps)
    stacked[np.abs(stacked) < 1e-12 * np.abs(board.estimates.score).max()] = 0
    cells = board.estimates
    support = np.full(len(stacked), 1 / np.mean(1 / cells.cell_rows))
    return differences(cells.with_values(stacked[:, 0], stacked[:, 1:], support))
