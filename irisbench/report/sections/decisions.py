"""Putting the recommended cell to use: where to set its threshold, and how far to trust it."""

from collections.abc import Iterator
from math import isfinite
from statistics import fmean
from typing import NamedTuple

import numpy as np

from irisbench.report import words
from irisbench.report.context import ProblemView, context_of
from irisbench.report.drawings import explanations
from irisbench.report.drawings.discrimination import Rivals, Series, short_name
from irisbench.report.figure import Column, Figure, number, table
from irisbench.report.templating import fill
from irisbench.results.run import RunData

_MOST_PROBLEMS = 8
_RATES = {"sensitivity": "Sensitivity", "specificity": "Specificity", "ppv": "PPV", "npv": "NPV"}
_AIMS = (0.99, 0.95, 0.9, 0.8)


class Part(NamedTuple):
    """One problem's."""

    view: ProblemView
    rivals: Rivals
    curves: list[Figure]
    thresholds: dict[str, Figure]  # by series
    others: list[Figure]


def render(run: RunData) -> str | None:
    report, parts = context_of(run), list[Part]()
    explained = [view for view in report.views if view.findings("importance")]
    for view in dict.fromkeys([report.featured, *explained, *report.charted]):
        has_curves = sum(bool(part.curves) for part in parts) < _MOST_PROBLEMS
        # On a large grid, the page opens on its curves, and the other problems cost it nothing.
        has_curves &= view is report.featured or view in explained
        rivals = Rivals.of(view) if has_curves else Rivals({})
        curves = [*rivals.roc(), *rivals.precision_recall(), *rivals.calibration()]
        others = [*explanations.importance(view), *explanations.panel(view)]
        others += [*_areas(view, rivals), *explanations.subgroups(view)]
        if curves or others:
            thresholds = {each.name: _thresholds(each) for each in rivals.series}
            parts.append(Part(view, rivals, curves, thresholds, others))
    if not parts:
        return None
    shown = {part.view for part in parts}
    without = [view.number for view in report.views if view not in shown]
    return fill("decisions.html", report=report, parts=parts, without=without)


def _areas(view: ProblemView, rivals: Rivals) -> Iterator[Figure]:
    """With several classes the curves are one cell's, so its rivals are compared here."""
    if len(view.problem.labels) > 2 and len(rivals.rankings) > 1:
        by_class = list(zip(*rivals.rankings.values(), strict=True))
        means = {cell: fmean(each.area for each in own) for cell, own in rivals.rankings.items()}
        best = max(means, key=means.__getitem__)
        yield Figure(
            f"{short_name(best)} has the largest mean area, {words.score(means[best])}",
            "The area under each class's ROC curve, for leading cells with probabilities.",
            table(
                [Column("Class", "name"), *(number(short_name(cell)) for cell in means)],
                ([own[0].label, *(words.score(each.area) for each in own)] for own in by_class),
            ),
        )


def _thresholds(series: Series) -> Figure:
    columns, ranking, own = series.thresholds, series.ranking, series.own_step
    steps = [_step(series, at) for at in range(len(columns["threshold"]))]
    sensitive = [np.flatnonzero(columns["sensitivity"] >= aim)[-1:] for aim in _AIMS]
    specific = [np.flatnonzero(columns["specificity"] >= aim)[:1] for aim in _AIMS]
    listed = np.concatenate([*sensitive, *specific, [own]]).tolist()
    by_counts = {(steps[at]["caught"], steps[at]["false_alarms"]): at for at in listed}
    names = ["threshold", "caught", "missed", "false_alarms", *_RATES]
    headings = ["Threshold", "Caught", "Missed", "False alarms", *_RATES.values()]
    body = fill(
        "thresholds.html",
        ranking=ranking,
        rates=_RATES,
        own=own,
        now=steps[own],
        last=len(steps) - 1,
        steps={name: [step[name] for step in steps] for name in steps[0]},
        table=table(
            [Column(name, "number" + " extra" * (at > 5)) for at, name in enumerate(headings)],
            ([steps[at][name] for name in names] for at in sorted(by_counts.values())),
        ),
    )
    ninety = sensitive[_AIMS.index(0.9)]
    step = steps[ninety[0] if len(ninety) else own]
    title = (
        f"Catching {step['sensitivity']} of {series.target} costs {step['false_alarms']} false "
        f"alarm{'s' * (step['false_alarms'] != '1')} in {ranking.rows[0]:,} other rows"
    )
    kind = "probability" if ranking.are_probabilities else "score"
    note = (
        f"{series.cell.name} flags a row whose {kind} is at or above the threshold. The slider "
        "starts nearest to the cell's own predictions."
    )
    if len(series.cell.view.problem.labels) == 2:
        example = step["threshold"] if ranking.are_probabilities else "{sensitivity: 0.9}"
        note += f" To test and use another, put a line such as “threshold: {example}” in the suite."
    return Figure(title, note, body)


def _step(series: Series, at: int) -> dict[str, object]:
    """One position of the slider, as the page shows it."""
    values = {name: float(column[at]) for name, column in series.thresholds.items()}
    negatives, positives = series.ranking.rows
    caught, alarms = round(values["caught"]), round(values["false_alarms"])
    counts = {"caught": caught, "missed": positives - caught}
    counts |= {"false_alarms": alarms, "cleared": negatives - alarms}
    step: dict[str, object] = {"threshold": f"{values['threshold']:g}".replace("-", "−", 1)}
    step |= {name: f"{count:,}" for name, count in counts.items()}
    for name in _RATES:
        low, high = values[f"{name}_low"], values[f"{name}_high"]
        step[name] = words.share(values[name])
        step[f"{name}_range"] = f"{words.share(low)} to {words.share(high)}" * isfinite(low)
    precision = values["ppv"] if isfinite(values["ppv"]) else 1
    rings = 1 - values["specificity"], values["sensitivity"], values["sensitivity"], precision
    return step | {"rings": [round(each, 3) for each in rings]}
