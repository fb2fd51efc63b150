"""Draw a problem's resamples with a splitter, and refuse any that would leak."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np

from irisbench.arrays import Floats, Ints, in_order_of_appearance, recode
from irisbench.errors import InputError
from irisbench.hooks import Rows, Split, Splitter
from irisbench.plan.problem import Resample
from irisbench.registry import running
lazy from irisbench.suite.splits import SplitEntry

NO_ROWS = np.empty(0, np.int32)
_SPLITS, _FITS = 1, 2  # separate streams from one seed


def neutral_rows(
    y: Ints,
    labels: tuple[str, ...],
    groups: Ints | None = None,
    order: Floats | None = None,
    **others: Any,
) -> Rows:
    """Rows coded by first appearance, so that which class is positive changes no resample."""
    present = in_order_of_appearance(y)
    if groups is not None:
        groups = recode(groups, in_order_of_appearance(groups))
    if order is not None:
        others |= {"order": np.unique(order, return_inverse=True)[1], "times": order}
    return Rows(recode(y, present), tuple(labels[code] for code in present), groups, **others)


@cache
def fit_seed(seed: int, repeat: int, fold: int) -> int:
    """31 bits, which every library accepts."""
    sequence = np.random.SeedSequence(seed, spawn_key=(_FITS, repeat, fold))
    return int(sequence.generate_state(1)[0] >> 1)


def draw(
    splitter: Splitter, entry: SplitEntry, rows: Rows, seed: int, repeats: Iterable[int]
) -> list[Resample]:
    resamples = []
    with running(f"the splitter '{entry.use}'"):
        for repeat in repeats:
            rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(_SPLITS, repeat)))
            splits = [Split(*parts) for parts in splitter.split(rows, rng, **entry.params)]
            if not splits:
                raise InputError("the splitter gave no folds.")
            for fold, split in enumerate(splits):
                resample = _resample(split, len(rows.y), repeat, fold, fit_seed(seed, repeat, fold))
                if splitter.scoring != "training":
                    _check_apart(resample, rows)
                resamples.append(resample)
    return resamples


def _resample(split: Split, n_rows: int, repeat: int, fold: int, seed: int) -> Resample:
    test = _positions(split.test, n_rows)
    validation = NO_ROWS if split.validation is None else _positions(split.validation, n_rows)
    train = None if split.train is None else _positions(split.train, n_rows)
    n_train = n_rows - len(test) - len(validation) if train is None else len(train)
    if n_train <= 0 or not len(test):
        raise InputError(f"it leaves no {'training' if len(test) else 'test'} rows.")
    return Resample(repeat, fold, seed, n_train, test, validation, train)


def _positions(given: Any, n_rows: int) -> Ints:
    rows = np.asarray(given)
    if not rows.size:
        return NO_ROWS
    # As unsigned, a negative position is huge: one pass checks both ends.
    if rows.ndim != 1 or rows.dtype.kind not in "iu" or rows.astype(np.uint64).max() >= n_rows:
        raise InputError(f"a splitter must give row positions from 0 to {n_rows - 1}.")
    return rows.astype(np.int32)


def _check_apart(resample: Resample, rows: Rows) -> None:
    if len(resample.test) == 1 and resample.listed_train is None and rows.groups is None:
        return  # leave-one-out would otherwise cost the square of its rows
    parts = [resample.train, resample.validation, resample.test]
    if rows.groups is not None:
        parts = [rows.groups[part] for part in parts]
    side = np.empty(len(rows.y), np.int8)
    for number, part in enumerate(parts):
        side[part] = number
    if side[parts[0]].any() or (side[parts[1]] != 1).any():
        unit = "row" if rows.groups is None else "group"
        raise InputError(
            f"a {unit} is both trained and tested on, which would leak. "
            f"Keep each {unit} on one side, or use another split."
        )
