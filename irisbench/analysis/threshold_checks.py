"""Whether a cell's threshold meets its target, and whether it separates any rows."""

from math import ceil, nan
from typing import NamedTuple

import numpy as np
from scipy import special

from irisbench.analysis.inference import UPPER
from irisbench.analysis.intervals import wilson
from irisbench.engine.cells import Cell
from irisbench.suite.thresholds import rule_of

TARGET_CLASS = {"sensitivity": 1, "specificity": 0}
_MIN_TEST_ROWS = 20  # in fewer, a useful threshold can flag every row by chance
_MIN_DEGENERATE_SHARE = 0.2  # of the fits


class ThresholdCheck(NamedTuple):
    """A row of the finding `threshold_checks`. The target's fields are NaN or 0 without one."""

    cell: int  # the row of `summary`
    position: int  # among the problem's candidates
    flagged_share: float  # of the test predictions
    flags_all_share: float  # of the fits, those that flag every test row
    kind: str
    target: float = nan
    achieved: float = nan  # on the test rows
    achieved_high: float = nan  # the upper end of its 95% interval
    label: str = ""  # the class that the target is about
    class_rows: int = 0  # the median number of its rows from which a fit learns the threshold
    class_rows_needed: int = 0

    @property
    def is_unsupported(self) -> bool:
        return self.class_rows < self.class_rows_needed

    @property
    def is_missed(self) -> bool:
        return self.achieved_high < self.target

    @property
    def flags_all(self) -> bool:
        return self.flags_all_share >= _MIN_DEGENERATE_SHARE


def check_threshold(cell: Cell) -> ThresholdCheck | None:
    """Return None unless `cell` has two classes, a threshold, and no failed fit."""
    problem, level = cell.problem, cell.candidate.level("threshold")
    if level == "default" or len(problem.labels) != 2 or not cell.fits.ok[cell.position].all():
        return None
    rule, predicted = rule_of(level), cell.fits.predicted[cell.position]
    flags_all = np.logical_and.reduceat(predicted == 1, problem.offsets[:-1])
    is_large = np.diff(problem.offsets) >= _MIN_TEST_ROWS
    all_share = flags_all[is_large].mean() if is_large.any() else flags_all.all()
    check = ThresholdCheck(
        cell.row, cell.position, float(predicted.mean()), float(all_share), rule.kind
    )
    if rule.kind not in TARGET_CLASS:
        return check
    code, [target] = TARGET_CLASS[rule.kind], rule.values
    is_class = problem.y == code
    class_rows = [
        is_class[resample.validation if len(resample.validation) else resample.train].sum()
        for resample in problem.resamples
    ]
    # The lowest of n scores lies below a new one with probability n / (n + 1).
    check = check._replace(
        target=target,
        label=problem.labels[code],
        class_rows=int(np.median(class_rows)),
        class_rows_needed=ceil(round(target / (1 - target), 6)),
    )
    if not (is_tested := is_class[problem.tested]).any():
        return check
    achieved = np.mean(predicted[is_tested] == code, keepdims=True)
    _, high = wilson(achieved, len(np.unique(problem.tested[is_tested])), special.ndtri(UPPER))
    return check._replace(achieved=float(achieved[0]), achieved_high=float(high[0]))
