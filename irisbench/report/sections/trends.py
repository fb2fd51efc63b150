"""Charts of the score against training size, a parameter's value, and time."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from math import ceil, floor, isfinite, log10

import numpy as np

from irisbench.plan.naming import classes_name, shown
from irisbench.report import words
from irisbench.report.chart import Chart
from irisbench.report.context import CellView, ProblemView, ReportContext
from irisbench.report.figure import Figure
from irisbench.report.palette import Key, marker
from irisbench.report.scale import Scale
from irisbench.text import natural_key

_MOST_SERIES = 6
_MOST_VALUES = 12
_MOST_PARAMETERS = 4
_SPREAD = (
    "A mark is the mean. The thick bar spans the middle 90% of single splits, and the thin one "
    "all of them: that is how far one split can mislead."
)


def training_sizes(report: ReportContext) -> Iterator[Figure]:
    families: dict[tuple[str, str], list[ProblemView]] = {}
    for view in report.charted:
        if view.leader and not view.is_training:
            families.setdefault((view.verdict["dataset"], view.problem.classes), []).append(view)
    for views in families.values():
        views.sort(key=_training_rows)
        if _training_rows(views[0]) < _training_rows(views[-1]):
            yield _training_size(views[-_MOST_VALUES:])


def _training_rows(view: ProblemView) -> int:
    return round(sum(each.n_train for each in view.problem.resamples) / view.fits.shape[1])


def _training_size(views: list[ProblemView]) -> Figure:
    best: dict[str, CellView] = {}
    for cell in views[-1].cells:
        if isfinite(cell.score):
            best.setdefault(cell.classifier, cell)
    cells = sorted(best.values(), key=lambda cell: cell not in views[-1].champions)[:_MOST_SERIES]
    is_one_subset = len({cell["features"] for cell in views[-1].cells}) == 1
    twins = [{cell.candidate: cell for cell in view.cells} for view in views]
    seen: Counter[str] = Counter()
    series = {}
    for cell in sorted(cells, key=lambda cell: cell.row):
        label = cell.classifier if is_one_subset else cell.name
        key = Key(label, cell.colour, marker(seen[cell.colour]))
        series[key] = [each.get(cell.candidate) for each in twins]
        seen[cell.colour] += 1
    sizes = [f"{_training_rows(view):,}" for view in views]
    few, many = (words.score(view.verdict["score"]) for view in (views[0], views[-1]))
    title = f"The best score is {few} with {sizes[0]} training rows, and {many} with {sizes[-1]}"
    note = f"For {classes_name(views[0].problem)}. "
    if len(best) < len(views[-1].cells):
        note += "Each line follows one cell: its classifier's best on the most rows. "
    if len(cells) < len(best):
        note += f"Drawn: {len(cells)} of {len(best):,} classifiers. "
    return Figure(
        title,
        note + _SPREAD * any(view.has_spread for view in views),
        _spreads(views[0].report, sizes, "labelled rows to train on", series, title),
        legend=list(series),
        problems=[view.number for view in views],
    )


def parameters(view: ProblemView) -> Iterator[Figure]:
    """Each parameter that varies, with all else as in its classifier's best cell."""
    varied = dict.fromkeys(
        (each["classifier"], each["parameter"])
        for each in view.findings("effects")
        if each["parameter"]
    )
    for name, parameter in list(varied)[:_MOST_PARAMETERS]:
        best = next(cell for cell in view.champions if cell["classifier"] == name)
        by_value = _differing_in(parameter, best)
        values = sorted(list(by_value)[:_MOST_VALUES], key=_by_size)
        if len(values) < 3:  # the effects say all there is to say of two
            continue
        scores = [by_value[value].score for value in values]
        least, most = words.score(min(scores)), words.score(max(scores))
        reach = f"stays at {most}" if least == most else f"runs from {least} to {most}"
        title = f"As {name}'s {parameter} changes, the score {reach}"
        note = f"All else is as in its best cell, {best.name}. {_SPREAD * view.has_spread}"
        if len(values) < len(by_value):
            note += f" The best {len(values)} of {len(by_value):,} values."
        series = {Key(name, best.colour): [by_value[value] for value in values]}
        ticks = [words.without_paths(each) for each in values]
        yield Figure(title, note, _spreads(view.report, ticks, parameter, series, title))


def _by_size(value: str) -> tuple[float, list[str | int]]:
    """A number may be written as `1e-05`."""
    has_exponent = re.fullmatch(r"-?\d(\.\d+)?e[-+]\d{2,3}", value)
    return (float(value), []) if has_exponent else natural_key(value)


def _differing_in(parameter: str, best: CellView) -> dict[str, CellView]:
    others = json.loads(best["params"]) | {parameter: None}
    return {
        shown(params[parameter]): cell
        for cell in best.view.cells
        if cell["classifier"] == best["classifier"]
        and cell.candidate.without("classifier") == best.candidate.without("classifier")
        and parameter in (params := json.loads(cell["params"]))
        and params | {parameter: None} == others
        and isfinite(cell.score)
    }


def _spreads(
    report: ReportContext,
    ticks: list[str],
    x_label: str,
    series: Mapping[Key, Sequence[CellView | None]],
    title: str,
) -> Chart:
    reaches = {
        key: {at: _reach(cell) for at, cell in enumerate(cells) if cell and isfinite(cell.score)}
        for key, cells in series.items()
    }
    y = Scale.around(
        (end for each in reaches.values() for ends in each.values() for end in ends), 5
    )
    description = f"{report.metric} against {x_label}. {title}."
    chart = Chart(Scale.of_names(ticks), y, x_label, report.metric, description=description)
    for nth, (key, by_tick) in enumerate(reaches.items()):
        aside = (nth - (len(series) - 1) / 2) * min(0.12, 0.04 * len(ticks))
        for at, (_, least, low, high, most) in by_tick.items():
            chart.line(key, [(at + aside, least), (at + aside, most)], "whisker")
            chart.line(key, [(at + aside, low), (at + aside, high)], "box")
        means = [(at + aside, ends[0]) for at, ends in by_tick.items()]
        chart.line(key, means)
        chart.dots(key, means)
    return chart


def _reach(cell: CellView) -> list[float]:
    """Its score, and then the least, the 5th and 95th percentiles and the most of its fits'."""
    scores = cell.scores if cell.view.has_spread else np.array([cell.score])
    return [cell.score, *np.quantile(scores[~np.isnan(scores)], [0, 0.05, 0.95, 1]).tolist()]


def times(view: ProblemView) -> Iterator[Figure]:
    cells = [each for each in view.listed.values() if isfinite(each.score) and each["fit_seconds"]]
    if len(cells) < 3 or len({cell.classifier for cell in cells}) < 2 or view.leader not in cells:
        return
    logs = [log10(cell["fit_seconds"]) for cell in cells]
    powers = range(floor(min(logs)), ceil(max(logs) + 1e-9) + 1)
    x = Scale(powers[0], powers[-1], {power: words.duration(10.0**power) for power in powers})
    metric, y = view.report.metric, Scale.around((cell.score for cell in cells), 5)
    chart = Chart(x, y, "time to fit and predict once (log scale)", metric)
    keys = []
    for nth, (name, colour) in enumerate(view.report.colours.items()):
        own = [(at, c.score) for at, c in zip(logs, cells, strict=True) if c["classifier"] == name]
        if own:
            keys.append(Key(name, colour, marker(nth)))
            chart.dots(keys[-1], own, "crowd")
    quickest = min((cell for cell in cells if cell["tied_with_best"]), key=_seconds)
    title = f"The leader takes {words.duration(_seconds(cells[0]))} for a fit"
    if _seconds(quickest) < _seconds(cells[0]) / 2:
        title += f"; a tied {quickest.classifier} cell takes {words.duration(_seconds(quickest))}"
    note = "A mark for each cell of the leaderboard. Times vary with the machine and its load."
    yield Figure(title, note, chart, legend=keys)


def _seconds(cell: CellView) -> float:
    return float(cell["fit_seconds"])
