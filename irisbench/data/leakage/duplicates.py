"""Rows that repeat another's features and label: distinct cases that are equal, or copies?"""

from collections.abc import Iterable, Iterator, Sequence
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from irisbench.arrays import Bools, Floats, Ints
from irisbench.data.leakage.forest import measure_group_drop
from irisbench.data.leakage.records import LabelledTable
from irisbench.data.leakage.sample import MAX_MODEL_ROWS, draw_sample
from irisbench.text import counted

type Hashes = NDArray[np.uint64]

_BLOCK_ROWS = 16_384  # their hashes stay in the processor's cache
_MAX_PATTERNS = 40_000
_WINDOW_ROWS = 8
_SATURATED_SIZE = 6
# Equal pairs over those that chance explains. Between the two, the quick forest decides.
_DOUBTFUL_EXCESS = 4
_CERTAIN_EXCESS = 30
_ISOLATED_EXCESS = 1.5  # enough where chance would also have made near-copies, and has not
_ODD = np.uint64(0x9E3779B97F4A7C15)


class Copies(NamedTuple):
    """The rows to leave out, of `repeat_count` that equal an earlier row."""

    is_copy: Bools
    repeat_count: int
    evidence: str = ""


class _Excess(NamedTuple):
    ratio: float  # of equal pairs to those that chance predicts
    class_code: int | None  # of the class that this is for, if one stands out
    isolated_share: float  # of the repeated patterns, those that no row matches in all but a column


def hash_rows(X: Floats, y: Ints, columns: Sequence[int]) -> Hashes:
    hashes = y.astype(np.uint64)
    for start in range(0, len(y), _BLOCK_ROWS):
        block = hashes[start : start + _BLOCK_ROWS]
        for column in columns:
            _mix_in_place(block)
            block += X[start : start + _BLOCK_ROWS, column].view(np.uint64)
    return hashes


def mark_repeats(hashes: Hashes) -> Bools:
    """Return a mask of the rows that equal an earlier one."""
    ordered = np.sort(hashes)
    is_repeat = np.full(len(hashes), (ordered[1:] == ordered[:-1]).any())
    if is_repeat.any():
        is_repeat[np.unique(hashes, return_index=True)[1]] = False
    return is_repeat


def find_copies(table: LabelledTable, columns: Sequence[int], hashes: Hashes) -> Copies:
    """Decide which of the rows that are equal in `columns` are copies. `hashes` are the rows'."""
    is_repeat = mark_repeats(hashes)
    repeat_count, no_copies = int(is_repeat.sum()), np.zeros(len(hashes), bool)
    counts = np.bincount(table.y)
    repeats = np.bincount(table.y[is_repeat], minlength=len(counts))
    is_material = repeat_count >= max(len(hashes) / 100, min(5, len(hashes) / 20))
    if not (is_material or (repeats >= np.maximum(5, counts / 10)).any()):
        return Copies(no_copies, repeat_count)

    _, first_rows, patterns, sizes = np.unique(hashes, True, True, True)
    is_mode = _mark_modes(sizes)
    pattern_labels = table.y[first_rows]
    mode_counts, pattern_counts = (
        np.bincount(pattern_labels, weights) for weights in (is_mode, None)
    )
    # A class that is little but a few patterns was oversampled from them.
    is_mode &= ((mode_counts == 1) | (pattern_counts >= 10 * mode_counts))[pattern_labels]
    is_copy = is_repeat & ~is_mode[patterns]
    if not is_copy.any():
        return Copies(is_copy, repeat_count)
    excess, code, isolated_share = _measure_excess(
        table, columns, first_rows[~is_mode], sizes[~is_mode]
    )
    if np.median(sizes) >= _SATURATED_SIZE:  # few patterns exist, and new rows will have them too
        excess = 1
    where = "" if code is None else f" of the class '{table.labels[code]}'"
    ratio = "far more" if excess > 1000 else f"{excess:.0f} times as"
    evidence = f"equal rows{where} are {ratio} common {'than' if excess > 1000 else 'as'} chance"
    if excess >= (_ISOLATED_EXCESS if isolated_share > 2 / 3 else _CERTAIN_EXCESS):
        return Copies(is_copy, repeat_count, f"{evidence} explains")
    is_pasted = _mark_pasted_blocks(hashes, patterns, sizes)
    if is_pasted.sum() > is_copy.sum() / 2:  # the other repeats may be parts of short blocks
        return Copies(is_pasted, repeat_count, "they repeat earlier blocks of rows, in order")
    if excess >= _DOUBTFUL_EXCESS:
        shuffled = np.random.default_rng(0).permutation(len(sizes))[patterns]
        rows = np.argsort(np.where(is_mode[patterns], len(sizes), shuffled), kind="stable")
        sample = draw_sample(table, np.sort(rows[:MAX_MODEL_ROWS]), columns)  # of whole patterns
        drop = measure_group_drop(sample.ranks, sample.y, patterns[sample.rows])
        if drop.is_significant and (drop.size >= 0.1 or excess >= 2 * _DOUBTFUL_EXCESS):
            return Copies(is_copy, repeat_count, f"{evidence} explains, and without them {drop}")
    evidence = f"{counted(int(is_pasted.sum()), 'row')} repeat earlier blocks of rows, in order"
    return Copies(is_pasted, repeat_count, evidence)


def _mark_modes(sizes: Ints) -> Bools:
    """Mark the few patterns that are far commoner than any other, such as that of no activity."""
    ordered = np.append(np.sort(sizes)[::-1][:4], 1)
    is_dominant = (ordered[:-1] >= 10) & (ordered[:-1] >= 3 * ordered[1:])
    dominant_sizes = ordered[:-1][:3][is_dominant[:3]]
    return sizes >= (dominant_sizes[-1] if len(dominant_sizes) else np.inf)


def _measure_excess(
    table: LabelledTable, columns: Sequence[int], rows: Ints, sizes: Ints
) -> _Excess:
    """Compare the pairs of equal rows with those that chance predicts.

    `rows` hold one row of each pattern, which occurs `sizes` times. If rows agree in a column with
    probability p, then N pairs that differ in that column alone predict N p / (1 - p) equal pairs.
    The column that predicts the most is the least dependent on the others, and so is trusted.
    """
    chosen = np.random.default_rng(0).permutation(len(rows))[:_MAX_PATTERNS]
    share, rows, sizes = len(chosen) / len(rows), rows[chosen], sizes[chosen].astype(float)
    y, class_count = table.y[rows], len(table.labels)
    column_hashes = list(_hash_columns(table.X[rows, column] for column in columns))
    # Equal features with another label are distinct cases, so the label counts as a column.
    column_hashes.append(_hash_values(y.astype(float), -1))
    total = np.add.reduce(column_hashes)
    expected, has_neighbour = np.zeros(class_count), np.zeros(len(rows), bool)
    for hashes in column_hashes:
        neighbourhoods = np.unique(total - hashes, return_inverse=True)[1]
        near_pairs = sizes * (np.bincount(neighbourhoods, sizes)[neighbourhoods] - sizes) / 2
        shares = np.bincount(np.unique(hashes, return_inverse=True)[1], sizes) / sizes.sum()
        agreement = min(float(shares @ shares), 0.9)
        has_neighbour |= near_pairs > 0
        odds = agreement / (1 - agreement)
        expected = np.maximum(expected, np.bincount(y, near_pairs, class_count) * odds / share)
    # Where few patterns are possible, equal rows are certain, even if none has a neighbour.
    pattern_count = prod(float(len(np.unique(hashes))) for hashes in column_hashes[:-1])
    uniform = np.bincount(y, sizes, class_count) ** 2 / 2 / max(pattern_count, 1) / share
    expected = np.maximum(expected, uniform)
    observed = np.bincount(y, sizes * (sizes - 1) / 2, class_count)
    repeats = np.bincount(y, sizes - 1, class_count)
    is_material = repeats >= np.maximum(5, np.bincount(y, sizes, class_count) / 10)
    ratios = is_material * observed / (expected + 0.1)
    overall = observed.sum() / (expected.sum() + 1e-3)
    isolated_share = (
        1 - has_neighbour[sizes > 1].sum() / max(np.count_nonzero(sizes > 1), 1) / share
    )
    is_other = np.arange(class_count) != ratios.argmax()
    if ratios.max() > 2.5 * max(observed[is_other].sum() / (expected[is_other].sum() + 0.1), 1):
        return _Excess(float(ratios.max()), int(ratios.argmax()), isolated_share)
    return _Excess(float(overall), None, isolated_share)


def _mark_pasted_blocks(hashes: Hashes, patterns: Ints, sizes: Ints) -> Bools:
    """Mark the rows of each window that repeats an earlier window, which chance would not do."""
    if len(hashes) < 2 * _WINDOW_ROWS:
        return np.zeros(len(hashes), bool)
    window_hashes = np.zeros(len(hashes) - _WINDOW_ROWS + 1, np.uint64)
    for offset in range(_WINDOW_ROWS):
        _mix_in_place(window_hashes)
        window_hashes += hashes[offset : offset + len(window_hashes)]
    starts = np.flatnonzero(mark_repeats(window_hashes))
    windows = np.sort(sliding_window_view(patterns, _WINDOW_ROWS)[starts], axis=1)
    is_new = np.diff(windows, prepend=-1) > 0  # a sorted file has runs of one pattern
    surprise = (is_new * np.log(len(hashes) / sizes)[windows]).sum(axis=1)
    starts = starts[surprise > 3 * np.log(len(hashes))]
    is_pasted = np.zeros(len(hashes), bool)
    is_pasted[starts[:, None] + np.arange(_WINDOW_ROWS)] = True
    return is_pasted


def _hash_columns(columns: Iterable[Floats]) -> Iterator[Hashes]:
    """Hash each column. Adjacent 0/1 columns that exclude each other are one encoded column."""
    hashes, is_set = None, None
    for index, values in enumerate(columns):
        is_one = values == 1
        is_indicator = bool((is_one | (values == 0)).all())
        if (
            hashes is not None
            and is_indicator
            and is_set is not None
            and not (is_set & is_one).any()
        ):
            hashes, is_set = hashes + _hash_values(values, index), is_set | is_one
            continue
        if hashes is not None:
            yield hashes
        hashes, is_set = _hash_values(values, index), is_one if is_indicator else None
    if hashes is not None:
        yield hashes


def _hash_values(values: Floats, column: int) -> Hashes:
    hashes = values.view(np.uint64) + np.uint64(column + 2)
    for _ in range(3):
        _mix_in_place(hashes)
    return hashes


def _mix_in_place(hashes: Hashes) -> None:
    hashes *= _ODD
    hashes ^= hashes >> np.uint64(32)
