"""The built-in splitters. They deal out units: rows, or whole groups where the dataset has them."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from math import ceil

import numpy as np
from numpy.random import Generator

from irisbench import InputError, Rows, Split, Splitter
from irisbench.arrays import Floats, Ints
from irisbench.text import counted, listed


def _holdout(
    rows: Rows,
    rng: Generator,
    test: Fraction | float,
    validation: Fraction | float = 0,
    stratify: bool = True,
    gap: float = 0,
) -> Iterator[Split]:
    if rows.times is not None:
        yield _hold_out_latest(rows, rows.times, test, validation, gap)
        return
    unit_of, strata = _units(rows, stratify)
    sizes = [_count(size, len(rows.y), len(strata)) for size in (test, validation)]
    counts = np.bincount(strata)
    kept = (counts > 1).astype(int)  # every class keeps a unit to train on
    if len(strata) - sum(sizes) < max(kept.sum(), 1):
        raise InputError(
            f"it holds out {sum(sizes):,} of {counted(len(strata), _unit(rows))}, which leaves too "
            f"few to train on {len(rows.labels)} classes. Hold out fewer."
        )
    n_test = _apportion(counts, counts - kept, sizes[0], rng)
    n_validation = _apportion(counts - n_test, counts - kept - n_test, sizes[1], rng)
    place = _places(strata, rng) - (counts.cumsum() - counts)[strata]
    part = (place >= n_test[strata]).astype(np.int8) + (place >= (n_test + n_validation)[strata])
    shuffled = rng.permutation(len(rows.y))
    parts = part[unit_of[shuffled]]
    yield Split(shuffled[parts == 2], shuffled[parts == 0], shuffled[parts == 1])


@cache
def _count(size: Fraction | float, n_rows: int, n_units: int) -> int:
    """The units in a share, or in a number of rows, rounded up in exact arithmetic."""
    return ceil(Fraction(str(size)) / (n_rows if size >= 1 else 1) * n_units)


def _folds(
    rows: Rows, rng: Generator, folds: int, stratify: bool = True, gap: float = 0
) -> Iterator[Split]:
    if rows.times is not None:
        yield from _split_in_time(rows, rows.times, folds, gap)
        return
    unit_of, strata = _units(rows, stratify)
    if folds > len(strata):
        raise InputError(f"there are only {counted(len(strata), _unit(rows))}. Use fewer folds.")
    fold_of_unit = _places(strata, rng) % folds
    shuffled = rng.permutation(len(rows.y))
    fold_of = fold_of_unit[unit_of[shuffled]]
    for fold in range(folds):
        yield Split(shuffled[fold_of != fold], shuffled[fold_of == fold])


def _split_in_time(rows: Rows, order: Floats, folds: int, gap: float) -> Iterator[Split]:
    by_time = np.argsort(order, kind="stable")
    # Rows of one time stay together, so a cut can only fall where the time changes.
    changes = np.flatnonzero(np.diff(order[by_time])) + 1
    if len(changes) < folds:
        raise InputError(
            f"it needs {folds + 1} different times, and the column has {len(changes) + 1}. "
            "Use fewer folds."
        )
    even_cuts = len(order) - len(order) // (folds + 1) * np.arange(folds, 0, -1)
    steps = np.arange(folds)
    nearest = np.searchsorted(changes, even_cuts) - steps
    cuts = changes[np.maximum.accumulate(np.minimum(nearest, len(changes) - folds)) + steps]
    for start, stop in zip(cuts, [*cuts[1:], len(order)], strict=True):
        test = by_time[start:stop]
        yield Split(_select_earlier(rows, order, by_time, test, gap), test)


def _hold_out_latest(
    rows: Rows, times: Floats, test: Fraction | float, validation: Fraction | float, gap: float
) -> Split:
    """The latest rows are the test rows, and any validation rows come just before them."""
    remaining, parts = np.argsort(times, kind="stable"), []
    for size in filter(None, (test, validation)):
        count = min(_count(size, len(times), len(times)), len(remaining))
        parts.append(remaining[times[remaining] >= times[remaining[-count]]])
        remaining = _select_earlier(rows, times, remaining, parts[-1], gap)
    return Split(remaining, *parts)


def _select_earlier(rows: Rows, times: Floats, candidates: Ints, test: Ints, gap: float) -> Ints:
    """Return the `candidates` that lie over `gap` before `test`, and share no group with it."""
    train = candidates[times[candidates] < times[test].min() - gap]
    if not len(train):
        raise InputError(
            f"no row is more than {gap:g} earlier than the first test row, which leaves nothing to "
            "train on. Lower 'gap', 'folds' or 'test'."
        )
    if rows.groups is not None:
        train = train[~np.isin(rows.groups[train], rows.groups[test])]
    if not len(train):
        raise InputError(
            "every earlier row of one fold shares a group with its test rows, which leaves "
            "nothing to train on. Remove 'order_by', or run the splits in time in a suite of "
            "their own with no 'groups'."
        )
    return train


def _leave_one_out(rows: Rows, rng: Generator) -> Iterator[Split]:
    unit_of, _ = _units(rows, stratify=False)
    for test in np.split(np.argsort(unit_of, kind="stable"), np.cumsum(np.bincount(unit_of))[:-1]):
        yield Split(None, test)


def _predefined(rows: Rows, rng: Generator) -> Iterator[Split]:
    if rows.in_test_file is None:
        raise InputError("the dataset has no 'test_path'. Give it one, or use another split.")
    yield Split(None, np.flatnonzero(rows.in_test_file))


def _train_all(rows: Rows, rng: Generator) -> Iterator[Split]:
    yield Split(np.arange(len(rows.y)), np.arange(len(rows.y)))


def _unit(rows: Rows) -> str:
    return "row" if rows.groups is None else "group"


def _units(rows: Rows, stratify: bool) -> tuple[Ints, Ints]:
    """Each row's unit, and each unit's stratum: the class of most of its rows."""
    unit_of = np.arange(len(rows.y)) if rows.groups is None else rows.groups
    n_units, n_classes = unit_of.max() + 1, len(rows.labels)
    if not stratify:
        return unit_of, np.zeros(n_units, int)
    if rows.groups is None:
        strata, spread = rows.y, np.bincount(rows.y)
    else:
        counts = np.bincount(unit_of * n_classes + rows.y, minlength=n_units * n_classes)
        table = counts.reshape(n_units, n_classes)
        strata, spread = table.argmax(axis=1), np.count_nonzero(table, axis=0)
    if rare := [f"'{rows.labels[code]}'" for code in np.flatnonzero(spread == 1)]:
        subject = f"class {rare[0]} has" if len(rare) == 1 else f"classes {listed(rare)} each have"
        raise InputError(
            f"the {subject} only 1 {_unit(rows)}, and one cannot be both trained and tested on. "
            "Add rows, remove the class, or list 'class_pairs' that leave it out."
        )
    return unit_of, strata


def _places(strata: Ints, rng: Generator) -> Ints:
    """Each unit's place in a queue that is sorted by stratum, and random within each."""
    shuffled = rng.permutation(len(strata))
    places = np.empty(len(strata), int)
    queue = shuffled[np.argsort(strata[shuffled].astype(np.int16), kind="stable")]
    places[queue] = np.arange(len(strata))
    return places


def _apportion(counts: Ints, most: Ints, total: int, rng: Generator) -> Ints:
    """Share out `total` by `counts`. Rounding is random, so even a rare class gets its turn."""
    ends = counts.cumsum()
    marks = (ends * total + rng.integers(ends[-1])) // ends[-1]
    marks[1:] -= marks[:-1]
    given: Ints = np.minimum(marks, most)
    for _ in range(total - given.sum()):
        owed = counts * total / ends[-1] - given
        given[np.where(given < most, owed, -np.inf).argmax()] += 1
    return given


holdout = Splitter(_holdout, description="Random test rows: 0.25, 75/25, 70/20/10 or {test: 33}.")
folds = Splitter(_folds, description="Cross-validation: {folds: 10}, or in time with order_by.")
leave_one_out = Splitter(_leave_one_out, "pooled", description="Test each row or group in turn.")
predefined = Splitter(_predefined, uses_test_file=True, description="Test on the `test_path`.")
train_all = Splitter(_train_all, "training", description="Train and score on all the rows.")
