"""ROC, precision-recall and calibration curves of the recommended cell and its nearest rivals."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from math import isfinite
from typing import Self

import numpy as np

from irisbench.analysis.board import Columns
from irisbench.analysis.calibration import calibration_curve, calibration_line
from irisbench.analysis.curves import MOST_CLASSES, Curve, Ranking
from irisbench.analysis.thresholds import threshold_columns
from irisbench.arrays import Floats
from irisbench.plan.candidate import Candidate
from irisbench.report import words
from irisbench.report.chart import Chart
from irisbench.report.context import CellView, ProblemView
from irisbench.report.figure import Figure
from irisbench.report.palette import GREY, INK, Key, class_keys
from irisbench.report.scale import Scale

_MOST_CELLS = 3
_GUIDE = Key("", GREY, "", dashed=True)
_SHARES = Scale.around([0, 1], 5)


@dataclass(eq=False)
class Series:
    """One line in each chart: a cell and a class."""

    cell: CellView
    ranking: Ranking
    name: str
    colour: str
    is_dashed: bool = False

    def key(self, remark: str = "", marker: str = "") -> Key:
        return Key(f"{self.name}{remark}", self.colour, marker, self.is_dashed)

    @property
    def target(self) -> str:
        """The class, with its column where a label such as 1 or yes would say nothing."""
        label, column = self.ranking.label, self.cell.view.problem.dataset.target
        says_nothing = re.fullmatch(r"[-+\d.]*|.|yes|no|true|false", label, re.IGNORECASE)
        return f"“{column} = {label}”" if says_nothing else f"“{label}”"

    @cached_property
    def thresholds(self) -> dict[str, Floats]:
        return threshold_columns(self.ranking)

    @cached_property
    def calibration(self) -> Columns:
        return calibration_line(self.ranking)

    @cached_property
    def own_step(self) -> int:
        """The threshold that comes nearest to the cell's own predictions."""
        ranking, columns = self.ranking, self.thresholds
        apart = np.abs(columns["sensitivity"] - ranking.chosen[ranking.actual].mean())
        apart += np.abs(1 - columns["specificity"] - ranking.chosen[~ranking.actual].mean())
        from_usual = np.abs(columns["threshold"] - 0.5 * ranking.are_probabilities)
        return int(np.lexsort((from_usual, apart.round(3)))[0])


@dataclass(frozen=True)
class Rivals:
    """A problem's leading cells that kept scores. The recommended one is first, if it did."""

    rankings: dict[CellView, list[Ranking]]

    @classmethod
    def of(cls, view: ProblemView) -> Self:
        run, found = view.report.run, dict[CellView, list[Ranking]]()
        for cell in run.leading_cells(view.number):
            is_new = all(_scorer(each.candidate) != _scorer(cell.candidate) for each in found)
            is_wanted = is_new and len(found) < _MOST_CELLS
            if is_wanted and (rankings := Ranking.all_of(cell, run.record["seed"])):
                found[CellView(view, cell.row)] = rankings
        return cls(found)

    @cached_property
    def series(self) -> list[Series]:
        """Each cell where there are two classes, or else each class of the first cell."""
        found: list[Series] = []
        for cell, rankings in self.rankings.items():
            if len(cell.view.problem.labels) > 2:
                colours = {key.label: key.colour for key in class_keys(cell.view.problem)}
                return [Series(cell, each, each.label, colours[each.label]) for each in rankings]
            is_taken = any(each.colour == cell.colour for each in found)
            found.append(Series(cell, rankings[0], short_name(cell), cell.colour, is_taken))
        return found

    def roc(self) -> Iterator[Figure]:
        if not (series := self.series):
            return
        chart = _chart("False alarms (1 − specificity)", "Caught (sensitivity)")
        chart.line(_GUIDE, [(0, 0), (1, 1)], "whisker")
        _draw(chart, {each: each.ranking.roc() for each in series})
        first = series[0]
        at = {name: values[first.own_step] for name, values in first.thresholds.items()}
        chart.dots(Key("", INK), [(1 - at["specificity"], at["sensitivity"])], "ring")
        areas = {each: each.ranking.area for each in series}
        worst = min(series, key=areas.__getitem__)
        title = (
            f"{first.name} ranks a row of {first.target} above another "
            f"{words.share(areas[first])} of the time"
        )
        if _by_class(series):
            title = f"{worst.target} has the smallest area, {words.score(areas[worst])}"
            if round(areas[worst], 3) == round(max(areas.values()), 3):
                title = f"Each class has an area of {words.score(areas[worst])} under its curve"
        note = f"ROC curves{_scope(series)}. The diagonal is guessing, and the ring one threshold."
        legend = [each.key(f": area {words.score(areas[each])}") for each in series]
        yield Figure(title, note, chart, legend)

    def precision_recall(self) -> Iterator[Figure]:
        if not (series := self.series):
            return
        first, chart = series[0], _chart("Caught (recall)", "Right when flagged (precision)")
        note = f"Precision against recall{_scope(series)}."
        means = {each: each.ranking.average_precision for each in series}
        if _by_class(series):
            worst = min(series, key=means.__getitem__)
            title = f"The lowest average precision of any class is {words.score(means[worst])}"
        else:
            share = first.ranking.prevalence
            chart.line(_GUIDE, [(0, share), (1, share)], "whisker")
            title = (
                f"{first.name} has an average precision of {words.score(means[first])}, where "
                f"guessing has {words.score(share)}"
            )
            note += f" The flat line is the share of rows that are {first.target}."
        _draw(chart, {each: each.ranking.precision_recall() for each in series})
        at = [first.thresholds[name][first.own_step] for name in ("sensitivity", "ppv")]
        chart.dots(Key("", INK), [np.nan_to_num(at, nan=1)], "ring")
        legend = [each.key(f": {words.score(means[each])}") for each in series]
        yield Figure(title, note, chart, legend)

    def calibration(self) -> Iterator[Figure]:
        if not (series := [each for each in self.series if each.ranking.are_probabilities]):
            return
        chart = _chart("Probability given", "Share that were of the class")
        chart.line(_GUIDE, [(0, 0), (1, 1)], "whisker")
        curves = {each: calibration_curve(each.ranking) for each in series}
        _draw(chart, curves)
        for each in series if _by_class(series) else series[:1]:
            chart.dots(each.key(marker="o"), zip(*curves[each][:2], strict=True), "speck")
        faults = {each: fault for each in series if (fault := _fault(each.calibration))}
        about = next(iter(faults), series[0]) if _by_class(series) else series[0]
        whose = f"The probabilities of {about.name}"
        if _by_class(series):
            whose = f"The probabilities of {about.target}" if faults else "The probabilities"
        note = (
            f"Calibration{_scope(series)}. On the diagonal, 30 in 100 of the rows given 0.3 are "
            "of the class. The slope is ideally 1, and the intercept 0."
        )
        title = f"{whose} {faults.get(about, 'show no clear fault')}"
        yield Figure(title, note, chart, [each.key(_line(each.calibration)) for each in series])


def short_name(cell: CellView) -> str:
    """With its features only where the problem's cells differ in them."""
    names, scorer = cell.view.names, _scorer(cell.candidate)
    is_one_subset = all(each.subset == scorer.subset for each in cell.view.problem.candidates)
    return words.without_paths(names.model(scorer) if is_one_subset else names(scorer))


def _scorer(candidate: Candidate) -> Candidate:
    """Without its threshold, which changes no score."""
    return replace(candidate, settings=tuple(s for s in candidate.settings if s[0] != "threshold"))


def _by_class(series: list[Series]) -> bool:
    return len(series[0].cell.view.problem.labels) > 2


def _scope(series: list[Series]) -> str:
    cell = series[0].cell
    if not _by_class(series):
        return f" for {series[0].target}"
    some = f"the {MOST_CLASSES} largest classes" if cell.view.problem.labels[MOST_CLASSES:] else ""
    return f" for {short_name(cell)}, each {f'of {some}' if some else 'class'} against the rest"


def _chart(x_label: str, y_label: str) -> Chart:
    return Chart(_SHARES, _SHARES, x_label, y_label, 360, 260, frame="boxed")


def _draw(chart: Chart, curves: dict[Series, Curve]) -> None:
    """The first is drawn last, so that it lies on top."""
    for each, curve in reversed(curves.items()):
        chart.band(each.key(), curve.at, curve.low, curve.high)
    for each, curve in reversed(curves.items()):
        chart.line(each.key(), zip(curve.x.tolist(), curve.y.tolist(), strict=True))


def _fault(line: Columns) -> str:
    """What the intervals show to be wrong, where it is large enough to matter."""
    faults = {
        "too extreme": line["slope_high"] < 1 and line["slope"] < 0.9,
        "too timid": line["slope_low"] > 1 and line["slope"] > 1.1,
        "too high overall": line["intercept_high"] < 0 and line["intercept"] < -0.1,
        "too low overall": line["intercept_low"] > 0 and line["intercept"] > 0.1,
    }
    shown = " and ".join(name for name, is_shown in faults.items() if is_shown)
    return shown and f"are {shown}"


def _line(line: Columns) -> str:
    def said(name: str) -> str:
        value, low, high = (line[name + end] for end in ("", "_low", "_high"))
        if not isfinite(value):
            return f"no {name}"
        return f"{name} {value:z.2f}" + f" ({low:z.2f} to {high:z.2f})" * isfinite(low)

    return f": {said('slope')}, {said('intercept')}".replace("-", "−")
