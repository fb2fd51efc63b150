"""The invariants of learning: easy data is learned, also in the awkward forms of real data."""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from irisbench.testing.search import Invariant
from irisbench.testing.subject import Fitted, NotApplicable, Subject, Violation, is_raw, premise
from irisbench.testing.tables import Sketch, Table

Judge = Callable[[Subject, Sketch], None]

_LEAST_RIGHT = 0.75  # of each class


def given_room(judge: Judge) -> Judge:
    """Judge on ample data, as a classifier may need that. Small data only illustrates a failure."""

    def cause(violation: Violation) -> str:
        return re.sub(r"[-+\d., ]+", " ", str(violation))

    def judge_with_room(subject: Subject, sketch: Sketch) -> None:
        try:
            judge(subject, sketch.roomy())
        except Violation as large:
            try:
                judge(subject, sketch)
            except Violation as small:
                if cause(small) == cause(large):
                    raise
            except NotApplicable:
                pass
            raise

    return judge_with_room


def _learns(subject: Subject, table: Table) -> Fitted:
    fitted = subject.fit(table)
    predicted = fitted.predict(table.queries)
    for label in range(table.classes):
        own = table.truth == label
        wrong = own & (predicted != label)
        if wrong.sum() > (1 - _LEAST_RIGHT) * own.sum():
            text = f"Of the queries below, all of class {label}, it got {wrong.sum()} wrong."
            raise Violation(text, table, table.queries[own])
    return fitted


def _learns_with_probabilities(subject: Subject, table: Table) -> None:
    _learns(subject, table).probabilities(table.queries)


def _answers(subject: Subject, table: Table) -> None:
    fitted = subject.fit(table)
    fitted.predict(table.queries)
    fitted.probabilities(table.queries)


def _survives(
    subject: Subject, test: Callable[[Subject, Table], None], awkward: Table, ordinary: Table
) -> None:
    """The awkward table is to blame only if the test passes on the ordinary one."""
    try:
        test(subject, awkward)
    except Violation:
        with premise():
            test(subject, ordinary)
        raise


def _separated(subject: Subject, sketch: Sketch) -> None:
    try:
        _learns(subject, sketch.separated())
    except Violation:
        table = sketch.overlapping()
        with premise():
            subject.fit(table).predict(table.queries)
        raise


def _constant_columns(subject: Subject, sketch: Sketch) -> None:
    table = sketch.separated()
    place, value = sketch.seed % (sketch.columns + 1), float(sketch.uneven)
    X, queries = (np.insert(each, place, value, axis=1) for each in (table.X, table.queries))
    _survives(subject, _learns_with_probabilities, replace(table, X=X, queries=queries), table)


def _repeated_rows(subject: Subject, sketch: Sketch) -> None:
    table = sketch.separated()
    X, y = table.X.repeat(2, axis=0), table.y.repeat(2)
    twice = replace(table, X=X, y=y, queries=table.X, truth=table.y)
    if sketch.uneven:  # a row's copy has another label, as happens with rounded measurements
        y[0] = (y[0] + 1) % table.classes
    _survives(subject, _answers if sketch.uneven else _learns_with_probabilities, twice, table)


def _one_feature(subject: Subject, sketch: Sketch) -> None:
    one, more = replace(sketch, columns=1), replace(sketch, columns=2)
    if sketch.classes == 2:
        _survives(subject, _learns_with_probabilities, one.separated(), more.separated())
    else:  # no straight cut parts a middle class from the rest, so it need not be learned
        _survives(subject, _answers, one.overlapping(), more.overlapping())


def _raw_input(subject: Subject, sketch: Sketch) -> None:
    """Beside the columns that tell the classes apart come a number and a category that do not."""
    if not is_raw(subject.cls):
        raise NotApplicable('its `input` is not "raw"')
    table, rng = sketch.separated(), np.random.default_rng(sketch.seed)
    X, queries = (
        np.column_stack(
            [rows, rng.choice([0, 0.1, np.nan], len(rows)), rng.choice([0, 1, np.nan], len(rows))]
        )
        for rows in (table.X, table.queries)
    )
    awkward = replace(table, X=X, queries=queries, has_category=True)
    _survives(subject, _learns_with_probabilities, awkward, table)


LEARNING = (
    Invariant("separated_classes", "Well-separated classes are learned.", given_room(_separated)),
    Invariant("constant_columns", "A constant column is survived.", given_room(_constant_columns)),
    Invariant("repeated_rows", "Repeated rows are survived.", given_room(_repeated_rows)),
    Invariant("one_feature", "A single feature is survived.", given_room(_one_feature)),
    Invariant("raw_input", "Gaps and categories are survived.", given_room(_raw_input)),
)
