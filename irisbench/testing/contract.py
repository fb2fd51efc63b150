"""The invariants that a run relies on: without them, a classifier's scores cannot be trusted."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from irisbench.arrays import Floats, Ints
from irisbench.testing.learning import given_room
from irisbench.testing.search import Invariant
from irisbench.testing.subject import (
    Answers,
    Fitted,
    NotApplicable,
    Raised,
    Subject,
    Violation,
    as_input,
    premise,
)
from irisbench.testing.tables import Sketch, Table
from irisbench.testing.ties import ROUNDING, contrast, differing, on_an_edge

_ASKED_ALONE = 4  # rows


def _fits(subject: Subject, sketch: Sketch) -> None:
    table = sketch.overlapping()
    try:
        subject.fit(table).predict(table.queries)
    except Raised:
        raise
    except Violation:
        pass  # what it returns is for the next check


def _far_and_near(table: Table) -> Floats:
    """The queries, some training rows, and rows well outside the training rows' range."""
    centre, some = table.X.mean(axis=0), table.queries[:10]
    return np.vstack([table.queries, table.X[:10], (centre + 10 * (some - centre)).round(2)])


def _labels(subject: Subject, sketch: Sketch) -> None:
    table = sketch.overlapping()
    with premise():
        fitted = subject.fit(table)
    with premise(Raised):
        fitted.predict(table.queries)
    fitted.predict(_far_and_near(table))


def _probabilities(subject: Subject, sketch: Sketch) -> None:
    table = sketch.overlapping()
    rows = _far_and_near(table)
    with premise():
        fitted = subject.fit(table)
        labels = fitted.predict(rows)
    if (probabilities := fitted.probabilities(rows)) is None:
        raise NotApplicable("it has no predict_proba")
    shortfall = probabilities.max(axis=1) - probabilities[np.arange(len(rows)), labels]
    if shortfall[row := shortfall.argmax()] > ROUNDING:
        given = probabilities[row].round(5).tolist()
        text = f"predict gave class {labels[row]}, but predict_proba gave {given}."
        raise Violation(text, table, rows[[row]])


def _scores(subject: Subject, sketch: Sketch) -> None:
    table = replace(sketch, classes=2).overlapping()
    with premise():
        fitted = subject.fit(table)
        labels = fitted.predict(table.queries)
    if not hasattr(fitted.model, "decision_function"):
        raise NotApplicable("it has no decision_function")
    scores = np.asarray(fitted.scores(table.queries))
    if labels.min() == labels.max():
        return
    zero = np.where(labels == 0, scores, -np.inf).argmax()
    one = np.where(labels == 1, scores, np.inf).argmin()
    if scores[zero] - scores[one] > ROUNDING * np.abs(scores).max():
        text = f"predict gave [0, 1], but decision_function gave {scores[[zero, one]].tolist()}."
        raise Violation(text, table, table.queries[[zero, one]])


def _unrelated(sketch: Sketch) -> Table:
    """Other rows to fit in between: of the same shape, or with more classes and columns."""
    if sketch.seed % 3 == 2:
        larger = replace(sketch, classes=sketch.classes + 1, columns=sketch.columns + 1)
        return larger.overlapping()
    table = sketch.overlapping()
    return replace(table, X=3 * table.X[::-1] + sketch.unit, y=(table.y + 1) % table.classes)


def _require_same(first: Answers, second: Answers, table: Table, text: str) -> None:
    if (rows := differing(first, second, 1e-6)).any():
        row = int(rows.argmax())
        raise Violation(text.format(*contrast(first, second, row)), table, table.queries[[row]])


def _repeatable(subject: Subject, sketch: Sketch) -> None:
    table = sketch.overlapping()
    with premise():
        first = subject.fit(table).answer(table.queries)
    if sketch.uneven:  # to show up state that instances share
        with suppress(Violation):
            subject.fit(_unrelated(sketch))
    second = subject.fit(table).answer(table.queries)
    _require_same(first, second, table, "One instance gave {}, and the next gave {}.")


def _forgets(subject: Subject, sketch: Sketch) -> None:
    table, earlier = sketch.overlapping(), _unrelated(sketch)
    with premise():
        fresh = subject.fit(table).answer(table.queries)
        used = subject.fit(earlier)
        used.answer(earlier.queries)
    refitted = subject.fit(table, again=used).answer(table.queries)
    text = "A new instance gave {}, and one fitted on other rows before gave {}."
    _require_same(fresh, refitted, table, text)


def _inputs_unchanged(subject: Subject, sketch: Sketch) -> None:
    table = sketch.overlapping()
    originals: tuple[Any, ...] = (table.X, table.y, table.queries, table.truth, table.queries)
    names = ("X", "y", "the validation rows", "the validation labels", "the rows to predict")
    X, y, rows, labels, queries = given = [
        as_input(subject.cls, table, each) if each.ndim == 2 else each.copy() for each in originals
    ]

    def require_unchanged(method: str) -> None:
        for name, before, after in zip(names, originals, given, strict=True):
            if not np.array_equal(before, after):
                raise Violation(f"{method} changed {name}. Work on a copy.", table)

    with premise():
        model = subject.fit_in_place(table, X, y, rows, labels, again=None).model
    require_unchanged("fit")
    for method in ("predict", "predict_proba", "decision_function"):
        with suppress(Exception):  # a method that is missing or raises is for other checks
            getattr(model, method)(queries)
        require_unchanged(method)


def _independent_rows(subject: Subject, sketch: Sketch) -> None:
    table = sketch.without_ties()
    with premise():
        fitted = subject.fit(table)
        together = fitted.answer(table.queries)
    rng, every = np.random.default_rng(sketch.seed), np.arange(len(table.queries))
    batches = [
        *(("alone", every[[row]]) for row in rng.permutation(every)[:_ASKED_ALONE]),
        ("in reverse order", every[::-1]),
        ("among those of one predicted class", every[together.labels == together.labels[0]]),
        ("with some rows repeated", rng.choice(every, 2 * len(every))),
    ]
    for how, batch in batches:
        _require_same_in_batch(fitted, together, batch, how)


def _require_same_in_batch(fitted: Fitted, together: Answers, batch: Ints, how: str) -> None:
    table, (labels, probabilities) = fitted.table, together
    before = Answers(labels[batch], None if probabilities is None else probabilities[batch])
    after = fitted.answer(table.queries[batch])
    rows = differing(before, after, ROUNDING)
    # Where asking twice gives two answers, a jump after a nudge is no sign of a tie.
    if rows.any() and not differing(together, fitted.answer(table.queries), ROUNDING).any():
        rows &= ~on_an_edge(fitted.answer, table.queries, 1e-5, ROUNDING)[batch]
    if rows.any():
        row = int(rows.argmax())
        first, second = contrast(before, after, row)
        text = f"queries[{batch[row]}] got {first} among all the queries, but {second} {how}."
        raise Violation(text, table)


CONTRACT = (
    Invariant("fits", "It fits and predicts ordinary data.", given_room(_fits)),
    Invariant("labels", "Each row gets one prediction, which is a training label.", _labels),
    Invariant("probabilities", "Probabilities are valid and agree with predict.", _probabilities),
    Invariant("scores", "Of two classes, decision_function is higher for class 1.", _scores),
    Invariant("repeatable", "The same seed gives the same predictions.", _repeatable),
    Invariant("refit", "A refit forgets the earlier fit.", _forgets),
    Invariant("inputs_unchanged", "Its inputs are left unchanged.", _inputs_unchanged),
    Invariant(
        "independent_rows",
        "A row's prediction does not depend on the other rows asked about.",
        _independent_rows,
    ),
)
