"""A two-feature cell's decision regions, with its rows, its mistakes and its lines."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from markupsafe import Markup

from irisbench.arrays import Bools, Floats, Ints
from irisbench.engine import regions
from irisbench.report import words
from irisbench.report.chart import Chart, DotKind
from irisbench.report.context import MOST_CLASSES, CellView
from irisbench.report.drawings.sample import MOST_ROWS, some_of
from irisbench.report.figure import Figure
from irisbench.report.palette import INK, Key, class_keys, rgba
from irisbench.report.scale import Scale
from irisbench.results.detail import Detail
from irisbench.text import counted

HOW_TO_READ = (
    "Each shade is the class that the fit gives a row in that place. Solid marks are the rows "
    "that it was scored on, faint ones its other rows, and a ring is a mistake."
)
_MOST_LINES = 6


def boundary(cell: CellView, detail: Detail, name_problem: bool) -> Figure:
    problem = cell.view.problem
    keys, test = class_keys(problem), problem.resamples[0].test
    wrong = test[cell.view.fits.array("predicted", cell.position, 0) != problem.y[test]]
    kind = "training" if cell.view.is_training else "test"
    title = f"Right on {len(test) - len(wrong):,} of {counted(len(test), f'{kind} row')}"
    x, y = (Scale.within(each, 5) for each in regions.axes(problem, cell.candidate.subset.columns))
    codes = cell.view.fits.array("regions", cell.position, 0).reshape(regions.SIDE, -1)
    x_label, y_label = detail.features
    shades = np.array([rgba(key.colour, 0.2) for key in keys], np.uint8)[codes]
    said = f"Decision regions of {cell.name}. {title}."
    chart = Chart(
        x, y, x_label, y_label, 380, 260, description=said, frame="boxed", backdrop=shades
    )
    _rows(chart, cell, keys, wrong)
    lines = list(_lines(detail, keys))
    for key, intercept, weights in lines:
        chart.line(key, _zeros(chart, intercept, weights, 2).tolist())
    if len(lines) > 1:
        _borders(chart, np.array([[intercept, *weights] for _, intercept, weights in lines]))

    where = f"{cell.view.title}: " if name_problem else ""
    note = Markup("{}{}; {}.").format(where, cell, words.first_fit(problem))
    if len(problem.rows) > MOST_ROWS:
        note += f" {MOST_ROWS} of the {len(problem.rows):,} rows are drawn."
    equations = [_equation(*line, detail.features) for line in lines]
    if len(lines) > 1:
        equations.append("The highest score wins, so the borders are the solid lines.")
        equations.append("A dashed line is only where one class's score is 0.")
    return Figure(title, note, chart, keys[:MOST_CLASSES], equations, cell=cell.row)


def _rows(chart: Chart, cell: CellView, keys: list[Key], wrong: Ints) -> None:
    problem = cell.view.problem
    rows = some_of(np.arange(len(problem.rows)))
    points = problem.dataset.X[problem.rows[rows, None], list(cell.candidate.subset.columns)]
    is_test, y = np.isin(rows, problem.resamples[0].test), problem.y[rows]
    kinds: dict[DotKind, Bools] = {"faint": ~is_test, "dots": is_test}
    for kind, among in kinds.items():
        for code in np.unique(y[among]):
            chart.dots(keys[code], points[among & (y == code)].tolist(), kind)
    chart.dots(Key("mistake", INK), points[np.isin(rows, wrong)].tolist(), "ring")


def _lines(detail: Detail, keys: list[Key]) -> Iterator[tuple[Key, float, Floats]]:
    if detail.coefficients is None or detail.intercept is None or detail.offsets is None:
        return
    constants = detail.intercept + detail.offsets
    if len(detail.intercept) == 1:
        yield Key("The line", INK), constants[0], detail.coefficients[0]
    elif len(detail.intercept) <= _MOST_LINES:
        own = [key._replace(dashed=True) for key in keys if key.label in detail.trained_classes]
        yield from zip(own, constants, detail.coefficients, strict=True)


def _borders(chart: Chart, scores: Floats) -> None:
    """Where two classes' scores are equal and no third is higher. A row of `scores` is a class."""
    for first, second in combinations(range(len(scores)), 2):
        gap = scores[first] - scores[second]
        points = _zeros(chart, gap[0], gap[1:], 500)
        winners = (scores[:, 0] + points @ scores[:, 1:].T).argmax(axis=1)
        border = points[np.isin(winners, [first, second])]
        if len(border):
            chart.line(Key("border", INK), border[[0, -1]].tolist())


def _zeros(chart: Chart, intercept: float, weights: Floats, count: int) -> Floats:
    """Points across the chart at which a score is 0, on a line that may stand upright."""
    ends = np.array([[chart.x.low, chart.x.high], [chart.y.low, chart.y.high]])
    solved = int(np.argmax(np.abs(weights) * np.ptp(ends, axis=1)))
    if not weights[solved]:
        return np.empty((0, 2))
    ends[solved] = -(intercept + weights[1 - solved] * ends[1 - solved]) / weights[solved]
    return np.linspace(ends[:, 0], ends[:, 1], count)


def _equation(key: Key, intercept: float, weights: Floats, names: list[str]) -> str:
    terms = (
        f"{'−' if weight < 0 else '+'}\u00a0{words.weight(abs(weight))}\u00a0{name}"
        for weight, name in zip(weights, names, strict=True)
    )
    return f"{key.label}: {words.weight(intercept)} {' '.join(terms)}\u00a0=\u00a00"
