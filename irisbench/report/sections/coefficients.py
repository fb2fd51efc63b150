"""Linear models' coefficients, in the data's own units."""

from collections.abc import Sequence

import numpy as np
from markupsafe import Markup

from irisbench.arrays import Floats
from irisbench.report import words
from irisbench.report.context import MOST_CLASSES, CellView
from irisbench.report.figure import Column, Figure, Group, number, table
from irisbench.report.privacy import MIN_LEVEL_ROWS, count_levels
from irisbench.results.detail import Detail
from irisbench.text import counted

_MOST_FEATURES = 40
_NOTE = (
    "In the data's own units. A class's score is its intercept plus each feature times its "
    "coefficient, plus any threshold offset. The highest score wins; where one class is listed, it "
    "wins above 0. A large coefficient may only mean that its feature varies little, so a "
    "feature's weight is its largest coefficient, without the sign, times its standard deviation "
    "(SD)."
)


def coefficients(cells: Sequence[CellView], name_problems: bool) -> Group:
    return Group("Coefficients", [_table(cell, name_problems) for cell in cells], _NOTE)


def _table(cell: CellView, name_problem: bool) -> Figure:
    detail = cell.first_fit()
    assert detail.coefficients is not None and detail.intercept is not None
    labels = detail.trained_classes[-len(detail.intercept) :]
    classes = words.class_order(labels)[:MOST_CLASSES]
    spreads, largest = _spreads(cell, detail), np.abs(detail.coefficients[classes]).max(axis=0)
    weights = largest * spreads
    order = np.lexsort((-largest, -np.nan_to_num(weights, nan=-1))).tolist()
    if hidden := _find_hidden_columns(cell, detail):
        order = [index for index in order if index not in hidden]
    rows = [["Intercept", *map(words.weight, detail.intercept[classes]), "", ""]]
    if detail.offsets is not None and detail.offsets.any():
        rows.append(["Threshold offset", *map(words.weight, detail.offsets[classes]), "", ""])
    for at in sorted(order) if len(order) <= 4 else order[:_MOST_FEATURES]:
        values = *detail.coefficients[classes, at], spreads[at], weights[at]
        rows.append([detail.columns[at], *("" if np.isnan(v) else words.weight(v) for v in values)])
    numeric = int(np.isfinite(weights).sum())
    columns: list[Column | str] = ["Feature", *(number(labels[at]) for at in classes)]
    columns += [number(heading * bool(numeric)) for heading in ("SD", "Weight")]
    title = "What one more unit of each feature adds to a class's score"
    if numeric > 1 and weights[order[0]]:
        among = " of the numeric features" * (numeric < len(order))
        title = f"{detail.columns[order[0]]} weighs most{among}"
    problem = f"{cell.view.title}: " * name_problem
    note = Markup("{}{}; {}.").format(problem, cell, words.first_fit(cell.view.problem))
    if detail.cut is not None:
        note += f" The threshold is a {detail.cut_scale} of {detail.cut:.3g}."
    if len(order) > _MOST_FEATURES:
        note += f" The weightiest {_MOST_FEATURES} of {len(order):,} columns."
    if hidden:
        note += f" Not shown: {counted(len(hidden), 'level')} of under {MIN_LEVEL_ROWS} rows."
    if len(labels) > MOST_CLASSES:
        note += f" The first {MOST_CLASSES} classes."
    return Figure(title, note, table(columns, rows), cell=cell.row, wide=len(classes) > 4)


def _find_hidden_columns(cell: CellView, detail: Detail) -> set[int]:
    """The coefficient of a rare level reveals the labels of its rows."""
    if cell.view.report.shows_rows:
        return set()
    problem = cell.view.problem
    rare = {
        f"{feature}={'(missing)' if level is None else level}"
        for feature, level, count in count_levels(problem.dataset, problem.rows)
        if count < MIN_LEVEL_ROWS
    }
    return {index for index, name in enumerate(detail.columns) if name in rare}


def _spreads(cell: CellView, detail: Detail) -> Floats:
    """The standard deviation of each column that is a numeric feature, and NaN for the others."""
    problem = cell.view.problem
    place = {feature.name: at for at, feature in enumerate(problem.dataset.features)}
    numeric = [at for at, name in enumerate(detail.columns) if name in place]
    values = problem.dataset.X[:, [place[detail.columns[at]] for at in numeric]][problem.rows]
    spreads = np.full(len(detail.columns), np.nan)
    spreads[numeric] = np.ma.masked_invalid(values).std(axis=0).filled(0)
    return spreads
