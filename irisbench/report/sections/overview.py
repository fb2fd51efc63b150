"""The first screen: the run's answer, a picture of it, what went wrong, and the problems."""

import re
from math import isfinite

from markupsafe import Markup

from irisbench.analysis.wording.problem import sureness
from irisbench.report import words
from irisbench.report.context import ProblemView, ReportContext, context_of
from irisbench.report.figure import (
    Column,
    Figure,
    Group,
    groups_html,
    interval_columns,
    swatch,
    table,
)
from irisbench.report.scale import Scale
from irisbench.report.sections import across
from irisbench.report.sections.contenders import contenders
from irisbench.report.sections.models import drawn
from irisbench.report.templating import fill
from irisbench.results.run import RunData

_MOST_FAILURES = 40
_MOST_SIDE_BY_SIDE = 5  # classifiers


def render(run: RunData) -> str:
    report = context_of(run)
    ranks = list(across.datasets(report))
    answer, links = run.answer(), {}
    if answer.cell is not None and report.featured.judged.verdict.beats_baseline is not False:
        links = {"details": f"cell-{answer.cell}"} | drawn(report.featured).get(answer.cell, {})
    return fill(
        "overview.html",
        report=report,
        run_answer=answer,
        links=links,
        picture=ranks[0] if ranks else contenders(report.featured),
        failures=report.failures[:_MOST_FAILURES],
        more_failures=len(report.failures[_MOST_FAILURES:]),
        warnings=[
            (dataset.name, note.text)
            for dataset in report.datasets
            for note in report.get_notes(dataset)
            if note.level == "warning"
        ],
        overview=groups_html([Group("", [_problems(report)])]) if report.every[1:] else "",
        datasets=groups_html(
            [Group("", [*ranks[1:], *across.reference(report), *across.metric_ranks(report)])]
        ),
    )


def _problems(report: ReportContext) -> Figure:
    """With few classifiers each has a column, so that the winner's score cannot pass for theirs."""
    views, metric = report.views, report.metric
    ends = [end for view in views if view.simplest for end in view.simplest.estimate(metric)]
    scale = Scale.around(ends)
    families = list(report.colours) if 1 < len(report.colours) <= _MOST_SIDE_BY_SIDE else []
    score, interval, bar = interval_columns(metric, scale, any(map(isfinite, ends[1::3])))
    columns: list[Column | str] = [
        "Problem",
        "Best choice",
        score,
        Column("") if families else interval,
        bar,
        Column("How sure", "sureness"),
        *(Column(swatch(report.colours[name], name), "number extra") for name in families),
    ]
    note = f"A problem is one set of classes with one way to split the rows{_split_terms(views)}."
    if families:
        note += " Under each classifier is its best score, struck through where it is ruled out."
    if len(views) < len(report.every):
        note += f" This page shows {len(views):,} of the problems; summary.csv has them all."
    rows = [_row(view, scale) + [_best_of(view, name) for name in families] for view in views]
    return Figure(
        f"The {len(report.every):,} problems, one by one", note, table(columns, rows), wide=True
    )


def _split_terms(views: list[ProblemView]) -> str:
    """What the names of this run's splits mean, in brackets."""
    names, terms = " ".join(view.problem.split for view in views), []
    if shares := re.search(r"(\d[\d.]*)(?:/[\d.]+)?/([\d.]+)", names):
        terms.append(f"{shares[0]} trains on {shares[1]}% and tests on {shares[2]}%")
    if "unstratified" in names:
        terms.append("unstratified leaves each class's share to chance")
    if any(view.is_training for view in views):
        terms.append("train_all trains and scores on the same rows, which flatters")
    return f" ({'; '.join(terms)})" if terms else ""


def _row(view: ProblemView, scale: Scale) -> list[object]:
    if (cell := view.simplest) is None:
        return [view, "none", words.NO_VALUE, "", "", sureness(view.judged)]
    score, low, high = cell.estimate(view.report.metric)
    bar = scale.bar(score, low, high, colour=cell.colour, hollow=view.is_training)
    return [view, cell, words.score(score), words.between(low, high), bar, sureness(view.judged)]


def _best_of(view: ProblemView, classifier: str) -> str:
    cell = next((each for each in view.champions if each["classifier"] == classifier), None)
    if cell is None or not isfinite(cell.score):
        return cell.standing if cell else ""
    own = (each for each in view.cells if each["classifier"] == classifier)
    if view.judged.is_tested and not any(each["tied_with_best"] for each in own):
        return Markup("<s>{}</s>").format(words.score(cell.score))
    return words.score(cell.score)
