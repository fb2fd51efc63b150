"""Which changes between two runs are real: cell by cell, and a classifier's cells together."""

import numpy as np
import pandas as pd
from scipy import special

from irisbench.analysis.change import Change
from irisbench.analysis.inference import TIED_FROM, Estimates, differences, holm
from irisbench.arrays import Floats, Ints

MEASURED = ["before", "after", "gap", "p_value", "freedom", "error", "step", "joint_error"]
_POWER = 0.8


def measured(change: Change, classifiers: Ints) -> Floats:
    """Cells of one problem x `MEASURED`.

    `joint_error` is that of the mean gap of the classifier's cells that moved. `step` is what one
    row can add to a score, or 0 where rows do not count for all or nothing.
    """
    gaps = change.gaps
    columns = np.full((len(MEASURED), len(gaps.score)), np.nan)
    columns[:3] = change.before, change.after, gaps.score
    if gaps.testable:
        columns[3], columns[4] = differences(gaps).p_value, gaps.sampling.freedom
        columns[5], columns[6] = (
            _error(gaps),
            gaps.of_labels * gaps.span(gaps.score) / gaps.cell_rows,
        )
        moved = gaps.score != 0
        for code in np.unique(classifiers[moved]):
            cells = np.flatnonzero(moved & (classifiers == code))
            score, terms = (
                each[cells].mean(axis=0, keepdims=True) for each in (gaps.score, gaps.terms)
            )
            columns[7, cells] = (
                _error(gaps.with_values(score, terms, gaps.cell_rows[cells].min(keepdims=True)))
                + gaps.step / 2
            )
    return columns.T


def adjusted(pairs: pd.DataFrame) -> pd.DataFrame:
    """With `moved`, Holm's `p_value`, and `missable`: the drop found only four times in five."""
    # Cells that did not move cannot raise a false alarm, so they do not weaken the others' tests.
    moved = pairs["gap"].fillna(0) != 0
    p_value = holm(pairs["p_value"].where(moved).to_numpy())
    level = TIED_FROM / max(1, int(np.count_nonzero(~np.isnan(p_value))))
    errors = special.stdtrit(pairs["freedom"], 1 - level / 2) + special.ndtri(_POWER)
    missable = np.maximum(errors * pairs["error"], errors**2 * pairs["step"])
    return pairs.assign(moved=moved, p_value=p_value, missable=missable.where(moved))


def together(pairs: pd.DataFrame) -> pd.DataFrame:
    """By `metric` and `classifier`, where several `cells` moved: their means, and `p_value`.

    Problems that share a `table` of data are taken to err as one, and tables independently.
    """
    tested, keys = pairs.dropna(subset="joint_error"), ["metric", "classifier"]
    by_table = tested.groupby([*keys, "table"])["joint_error"].sum()
    found = tested.groupby(keys).agg(
        cells=("gap", "size"),
        before=("before", "mean"),
        after=("after", "mean"),
        drop=("drop", "mean"),
        total=("gap", "sum"),
        freedom=("freedom", "min"),
    )
    t = found["total"].abs() / np.sqrt((by_table**2).groupby(keys).sum())
    p_value = 2 * special.stdtr(found["freedom"], -t)[found["cells"] > 1]
    return found[found["cells"] > 1].assign(p_value=holm(p_value.to_numpy()))


def _error(gaps: Estimates) -> Floats:
    return gaps.error_of_gaps(gaps.score, gaps.sampling.variance(gaps.terms), gaps.cell_rows)
