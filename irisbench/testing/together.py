"""The invariant of `fit_together`: sharing work between instances changes no answer."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from irisbench.signatures import signature
from irisbench.testing.search import Invariant
from irisbench.testing.subject import NotApplicable, Subject, Violation, premise
from irisbench.testing.tables import Sketch
from irisbench.testing.ties import contrast, differing, on_an_edge

_MOST_VARIANTS = 4
_TOLERANCE = 1e-3  # of a probability or a feature: an iterative solver may start elsewhere


def _changes(subject: Subject) -> list[dict[str, Any]]:
    """Other values for one parameter at a time: from `search_space`, and numbers near its own."""
    defaults = signature(subject.cls).parameters
    own = {name: each.default for name, each in defaults.items()} | subject.params
    values: list[tuple[str, Any]] = []
    for name, value in own.items():
        if type(value) is int:
            values += [(name, value // 2), (name, value + 1)]
        elif type(value) is float:
            values += [(name, value / 4), (name, value * 2)]
    for name, space in (getattr(subject.cls, "search_space", None) or {}).items():
        listed = next(iter(space.values())) if isinstance(space, dict) else space
        values += [(name, listed[0]), (name, listed[-1])]
    return [{name: value} for name, value in values]


def _same_as_alone(subject: Subject, sketch: Sketch) -> None:
    if not hasattr(subject.cls, "fit_together"):
        raise NotApplicable("it has no fit_together")
    # An even seed means no validation rows, which `fit_together` never gets.
    table = replace(sketch.without_ties(), seed=2 * sketch.seed)
    with premise():
        alone = [(subject, subject.fit(table))]
    rng, changes = np.random.default_rng(sketch.seed), _changes(subject)
    exact, tolerance = set(getattr(subject.cls, "shared_parameters", ())), _TOLERANCE
    if exact and sketch.seed % 2:
        changes, tolerance = [each for each in changes if each.keys() <= exact], 0
    for index in rng.permutation(len(changes))[:_MOST_VARIANTS]:
        variant = Subject(subject.cls, subject.params | changes[index])
        with suppress(Violation):  # not every value is allowed, or suits so few rows
            alone.insert(rng.integers(len(alone) + 1), (variant, variant.fit(table)))
    variants = [variant for variant, _ in alone]
    together = subject.fit_together(variants, table)
    # Other rows of the same shape come in between, to show up an answer that was kept too long.
    for rows in (table.queries, table.queries[::-1] + 1, table.queries):
        for (variant, single), shared in zip(alone, together, strict=True):
            with premise():
                expected = single.answer(rows)
            found = shared.answer(rows)
            wrong = differing(expected, found, tolerance)
            if wrong.any() and tolerance and expected.probabilities is None:
                wrong &= ~on_an_edge(single.answer, rows, _TOLERANCE, _TOLERANCE)
            if wrong.any():
                first, second = contrast(expected, found, row := int(wrong.argmax()))
                raise Violation(
                    f"With the parameters {variant.params} it gave {first} alone, but {second} "
                    f"when fitted together as one of {[each.params for each in variants]}.",
                    table,
                    rows[[row]],
                )


TOGETHER = Invariant(
    "fit_together", "Instances fitted together answer as each does alone.", _same_as_alone
)
