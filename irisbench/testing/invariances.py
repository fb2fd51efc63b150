"""The invariances that a class may declare: changes to the data that must change no prediction."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from irisbench.arrays import Floats, Ints
from irisbench.testing.search import Invariant
from irisbench.testing.subject import Answers, Subject, Violation, premise
from irisbench.testing.tables import Sketch, Table, shown
from irisbench.testing.ties import contrast, differing, on_an_edge

# An iterative solver stops a little short of its optimum, at a place that rounding can move.
_TOLERANCE, _REACH = 0.05, 0.01  # of a probability, and of a feature


class Change(NamedTuple):
    words: str
    table: Table
    labels: Ints | None = None  # the new code of each class


def _rotated(size: int, rng: Generator) -> Ints:
    """A permutation that, unlike a random one, never leaves everything in its place."""
    order, moved = rng.permutation(size), np.empty(size, np.int64)
    moved[order] = np.roll(order, 1)
    return moved


def _features(table: Table, change: Callable[[Floats], Floats]) -> Table:
    return replace(table, X=change(table.X), queries=change(table.queries))


def _row_order(table: Table, rng: Generator) -> Change:
    order = _rotated(len(table.y), rng)
    return Change(
        f"the rows in the {shown('order', order)}",
        replace(table, X=table.X[order], y=table.y[order]),
    )


def _column_order(table: Table, rng: Generator) -> Change:
    order = _rotated(table.X.shape[1], rng)
    changed = _features(table, lambda X: X.take(order, axis=1))
    return Change(f"the columns in the {shown('order', order)}", changed)


def _class_names(table: Table, rng: Generator) -> Change:
    codes = _rotated(table.classes, rng)
    changed = replace(table, y=codes[table.y], truth=codes[table.truth])
    return Change(f"the classes renamed {codes.tolist()} for the fit", changed, codes)


def _shift(table: Table, rng: Generator) -> Change:
    shifts = rng.choice([-5.0, -2.0, 3.0, 6.0], table.X.shape[1])
    return Change(f"{shifts.tolist()} added to every row", _features(table, lambda X: X + shifts))


def _scale(table: Table, rng: Generator) -> Change:
    factor = rng.choice([0.05, 0.3, 3.0, 20.0])
    return Change(f"every value times {factor}", _features(table, lambda X: X * factor))


def _column_scale(table: Table, rng: Generator) -> Change:
    factors = rng.choice([0.05, 0.3, 3.0, 20.0], table.X.shape[1])
    return Change(f"every row times {factors.tolist()}", _features(table, lambda X: X * factors))


def _unmoved_by(
    make: Callable[[Table, Generator], Change], subject: Subject, sketch: Sketch
) -> None:
    table = sketch.without_ties()
    with premise():
        fitted = subject.fit(table)
        before = fitted.answer(table.queries)
    change = make(table, np.random.default_rng(sketch.seed))
    after = subject.fit(change.table).answer(change.table.queries)
    if (codes := change.labels) is not None:
        probabilities = None if after.probabilities is None else after.probabilities[:, codes]
        after = Answers(np.argsort(codes)[after.labels], probabilities)
    rows = (before.labels != after.labels) & differing(before, after, _TOLERANCE)
    if rows.any():
        rows &= ~on_an_edge(fitted.answer, table.queries, _REACH, _TOLERANCE)
    if rows.any():
        row = int(rows.argmax())
        first, second = contrast(before, after, row)
        raise Violation(
            f"It gave {first}, but {second} with {change.words}.", table, table.queries[[row]]
        )


INVARIANCES = tuple(
    Invariant(name, f"Predictions do not depend on {what}.", partial(_unmoved_by, make))
    for name, what, make in (
        ("row_order", "the order of the training rows", _row_order),
        ("column_order", "the order of the columns", _column_order),
        ("class_names", "which class has which code", _class_names),
        ("shift", "a constant added to each column", _shift),
        ("scale", "one positive factor applied to all the columns", _scale),
        ("column_scale", "a positive factor of its own for each column", _column_scale),
    )
)
