"""Training curves: a small figure for each cell, on shared scales."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from irisbench.arrays import Floats
from irisbench.report import words
from irisbench.report.chart import Chart, Panels
from irisbench.report.context import CellView
from irisbench.report.figure import Figure, Group
from irisbench.report.palette import INK, Key
from irisbench.report.scale import Scale

_MOST_FITS = 30
_MOST_POINTS = 100
_MOST_SERIES = 6
_VALIDATION = "validation_"
# A row that moved the weights in the course of an epoch may well be right at the end of it.
_IN_WORDS = {"mistakes": "weight updates"}


class History(NamedTuple):
    series: dict[str, Floats]
    source: str  # which fits


def curves(cells: Sequence[CellView], name_problems: bool) -> Group:
    histories = {cell: _history(cell) for cell in cells}
    reach: dict[tuple[str, str], list[float]] = {}
    for cell, history in histories.items():
        for name, values in history.series.items():
            known = values[np.isfinite(values)]
            ends = [known.min(), known.max()] if len(known) else []
            reach.setdefault((cell["classifier"], _quantity(name)), []).extend(ends)
    scales = {key: Scale.around(ends, steps=3) for key, ends in reach.items()}
    figures = [_figure(*each, scales, name_problems) for each in histories.items()]
    note = "An epoch is one pass over the training rows."
    note += " A classifier's charts share their scale." * (len(cells) > 1)
    if any("mistakes" in history.series for history in histories.values()):
        note += " Weight updates are the rows that moved a weight in an epoch, not test errors."
    return Group("Training curves", figures, note, "small")


def _history(cell: CellView) -> History:
    """The mean of the first fits, or the very first where their lengths differ."""
    fits, total = cell.view.fits, cell.view.fits.shape[1]
    every = [fits.history(cell.position, nth) for nth in range(min(total, _MOST_FITS))]
    layouts = {tuple((name, len(values)) for name, values in each.items()) for each in every}
    source = f"the mean of {len(every)}{f' of {total:,}' * (total > len(every))} fits"
    if len(layouts) > 1 or total == 1:
        every, source = every[:1], words.first_fit(cell.view.problem)
    names = [name for name, values in every[0].items() if len(values)][:_MOST_SERIES]
    return History({name: np.mean([each[name] for each in every], 0) for name in names}, source)


def _quantity(name: str) -> str:
    return name.removeprefix(_VALIDATION)


def _figure(
    cell: CellView, history: History, scales: dict[tuple[str, str], Scale], name_problem: bool
) -> Figure:
    longest = max(map(len, history.series.values()))
    epochs = Scale(1, max(longest, 2), {at: f"{at:,}" for at in (1, longest // 2 or 1, longest)})
    keys = Key("training", cell.colour, ""), Key("validation", INK, "", dashed=True)
    charts: dict[str, Chart] = {}
    for name, values in history.series.items():
        quantity = _quantity(name)
        scale = scales[cell["classifier"], quantity]
        label = _IN_WORDS.get(quantity, quantity)
        chart = charts.setdefault(label, Chart(epochs, scale, "epoch", label, 200, 120))
        at = np.unique(np.linspace(0, len(values) - 1, _MOST_POINTS).round().astype(int))
        points = zip((at + 1).tolist(), values[at].tolist(), strict=True)
        chart.line(keys[name != quantity], points)
    title = _finding(history.series)
    problem = f"{cell.view.title}: " if name_problem else ""
    return Figure(
        title,
        Markup("{}{}; {}.").format(problem, cell, history.source),
        Panels([[each] for each in charts.values()], f"{', '.join(charts)} by epoch, {cell.name}"),
        legend=keys if any(name.startswith(_VALIDATION) for name in history.series) else (),
        cell=cell.row,
    )


def _finding(series: dict[str, Floats]) -> str:
    name = max(series, key=lambda name: name.startswith(_VALIDATION))
    values, subject = series[name], _IN_WORDS.get(name, name).replace("_", " ").capitalize()
    if values[-1] == 0:
        return f"{subject}: 0 from epoch {len(np.trim_zeros(values, 'b')) + 1:,}"
    last = words.score(values[-1]) if np.isfinite(values[-1]) else "no value"
    return f"{subject}: {last} at epoch {len(values):,}"
