"""What choosing a cell shows: its standing, settings, spread over splits and mistakes by class."""

import json
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from irisbench.analysis.confusion import class_scores, confusion_matrices
from irisbench.plan.naming import parameter_words
from irisbench.report import words
from irisbench.report.context import MOST_CLASSES, CellView, ProblemView
from irisbench.report.sections.models import drawn
from irisbench.report.templating import fill
from irisbench.text import listed

_BINS = 24


class ClassRow(NamedTuple):
    label: str
    counts: list[tuple[int, int]]  # each with its shade, from 0 to 100
    scores: list[str]


class Spread(NamedTuple):
    least: float
    most: float
    bars: str  # an SVG path, one unit wide for each bin and 10 high


def details(view: ProblemView) -> Markup:
    order = words.class_order(view.problem.labels)
    labels = [view.problem.labels[code] for code in order]
    choices: dict[int, list[str]] = {}
    for each in view.findings("choices"):
        choice = f"{each['name']}={each['value']}" if each["value"] else each["name"]
        choices.setdefault(each["cell"], []).append(f"{choice} ({each['share']:.0%})")
    return fill(
        "details.html",
        view=view,
        report=view.report,
        cells=[
            (cell, _classes(cell, order, labels), _spread(cell)) for cell in view.listed.values()
        ],
        labels=labels if len(labels) <= MOST_CLASSES else (),
        choices={row: listed(made, most=12) for row, made in choices.items()},
        parameters=_parameters,
        links=drawn(view),
        bins=_BINS,
    )


def _classes(cell: CellView, order: list[int], labels: list[str]) -> list[ClassRow]:
    """Every class, or where there are too many for a matrix, those that are missed most."""
    if cell["failed"]:
        return []
    matrix = confusion_matrices(cell.view.fits, [cell.position])[0, order][:, order]
    precision, recall, f1, sizes = class_scores(matrix)
    scores = np.column_stack([recall, precision, f1]).tolist()
    if len(labels) > MOST_CLASSES:
        worst = np.argsort(recall, kind="stable")[:MOST_CLASSES]
        return [ClassRow(labels[at], [], [*map(words.score, scores[at])]) for at in worst]
    # The root lets a few mistakes show beside many right answers.
    heats = (100 * np.sqrt(matrix / np.maximum(sizes, 1)[:, None])).astype(int).tolist()
    return [
        ClassRow(label, list(zip(counts, heat, strict=True)), [*map(words.score, own)])
        for label, counts, heat, own in zip(labels, matrix.tolist(), heats, scores, strict=True)
    ]


def _spread(cell: CellView) -> Spread | None:
    if not cell.view.has_spread or np.isnan(cell.score):
        return None
    every = cell.scores
    scores = every[~np.isnan(every)]
    least, most = float(scores.min()), float(scores.max())
    if words.score(least) == words.score(most):
        return Spread(least, most, "")
    counts = np.bincount(((scores - least) / (most - least) * (_BINS - 1)).round().astype(int))
    heights = (counts / counts.max() * 10).tolist()
    bars = (f"M{at}.5 10v-{max(tall, 0.2):.2g}" for at, tall in enumerate(heights) if tall)
    return Spread(least, most, "".join(bars))


@lru_cache
def _parameters(params: str) -> str:
    return words.without_paths(parameter_words(json.loads(params), True)) or "the defaults"
