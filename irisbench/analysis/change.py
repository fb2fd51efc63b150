"""How the same cells of one problem changed between two runs, from stored values alone."""

from dataclasses import dataclass, replace
from math import inf
from typing import NamedTuple

import numpy as np
from scipy import special

from irisbench.analysis.design import Design
from irisbench.analysis.estimate import estimate, over_resamples
from irisbench.analysis.inference import UPPER, Estimates, same
from irisbench.analysis.measure import complete, measure, outputs_for
from irisbench.analysis.variance import Sampling
from irisbench.arrays import Floats, Ints
from irisbench.engine.fits import Fits
from irisbench.hooks import Metric
from irisbench.plan.problem import Problem
from irisbench.scoring.metrics import Outputs, is_mean_of_rows

_NORMAL_DEGREES_OF_FREEDOM = 10**6  # the intervals already allow for Student's t


@dataclass(frozen=True, eq=False)
class Side:
    """Some cells of one problem in one run, all of which have a score."""

    fits: Fits
    cells: Ints
    resamples: Ints  # those shared with the other side, in the same order
    by_fit: Floats  # these cells x all the resamples
    summary: Floats  # these cells x (score, low, high)

    @property
    def has_mean_scores(self) -> bool:
        return bool(np.allclose(np.ma.masked_invalid(self.by_fit).mean(axis=1), self.summary[:, 0]))

    def outputs(self, metric: Metric) -> Outputs:
        """These cells' predictions on these resamples."""
        offsets = self.fits.problem.offsets
        places = np.concatenate([np.arange(offsets[at], offsets[at + 1]) for at in self.resamples])
        every = outputs_for(metric, self.fits, Design.of(self.fits.problem, seed=0))[0]
        return np.asarray(every[self.cells[:, None], places])


class Change(NamedTuple):
    before: Floats
    after: Floats
    gaps: Estimates  # after minus before
    is_paired: bool = True


def shared_resamples(old: Problem, new: Problem) -> tuple[Ints, Ints]:
    """The positions in each problem of the resamples that divide the same rows the same way."""
    pairs = []
    if (old.scoring, old.rows_id) == (new.scoring, new.rows_id):
        waiting: dict[str, list[int]] = {}
        for at, resample in enumerate(old.resamples):
            waiting.setdefault(resample.id, []).append(at)
        for at, resample in enumerate(new.resamples):
            if twins := waiting.get(resample.id):
                pairs.append((twins.pop(0), at))
    if new.scoring == "pooled" and not len(pairs) == len(old.resamples) == len(new.resamples):
        pairs = []  # a pooled score cannot be taken apart
    if 2 * len(pairs) < min(len(old.resamples), len(new.resamples)):
        pairs = []  # a few coincidences would leave most of both runs untested
    in_old, in_new = np.array(pairs, int).reshape(-1, 2).T
    return in_old, in_new


def compute_change(metric: Metric, old: Side, new: Side) -> Change:
    """Use a paired test where there is one. A `metric` without code has a NotImplemented score."""
    paired = _compute_paired_change(metric, old, new) if len(new.resamples) else None
    if paired and paired.gaps.testable:
        return paired
    unpaired = compute_unpaired_change(metric, *(_get_intervals(metric, s) for s in (old, new)))
    return paired if paired and not unpaired.gaps.testable else unpaired


def compute_unpaired_change(metric: Metric, old: Floats, new: Floats) -> Change:
    """Test independent scores, given as cells x (score, low, high), by Newcombe's method.

    Intervals are asymmetric, so each standard error comes from the side that faces the other score.
    """
    before, after = old[:, 0], new[:, 0]
    has_risen = after > before
    old_margin = np.where(has_risen, old[:, 2], old[:, 1]) - before
    new_margin = np.where(has_risen, new[:, 1], new[:, 2]) - after
    error = np.hypot(old_margin, new_margin) / special.ndtri(UPPER)
    sampling = Sampling(1, freedom=0 if np.isnan(error).any() else _NORMAL_DEGREES_OF_FREEDOM)
    gap = np.where(same(before, after), 0, after - before)
    return Change(before, after, Estimates(metric, gap, error[:, None], sampling, inf), False)


def _get_intervals(metric: Metric, side: Side) -> Floats:
    """Recompute where the code is available, as an older release may have used another method."""
    if metric.score is NotImplemented:
        return side.summary
    measured = measure(metric, side.fits, Design.of(side.fits.problem, seed=0), side.cells)
    if len(measured.cells) < len(side.cells):
        return side.summary
    return np.column_stack([measured.estimates.score, *measured.interval])


def _compute_paired_change(metric: Metric, old: Side, new: Side) -> Change | None:
    """Return None where the scores are not means of the fits' values and `metric` has no code."""
    has_code = metric.score is not NotImplemented or is_mean_of_rows(metric)
    if not has_code and not (old.has_mean_scores and new.has_mean_scores):
        return None
    problem = new.fits.problem
    whole = Design.of(problem, seed=0)
    if problem.scoring == "pooled" and metric.needs != "history":
        before, after = old.summary[:, :1], new.summary[:, :1]
    else:
        before, after = old.by_fit[:, old.resamples], new.by_fit[:, new.resamples]
        defined = complete(~np.isnan(before - after).T)
        if not defined.any():
            return None
        before, after = before[:, defined], after[:, defined]
        old, new = (replace(side, resamples=side.resamples[defined]) for side in (old, new))
    design = whole.keeping(np.isin(whole.resample, new.resamples))
    sides = (old, before), (new, after)
    if has_code and metric.needs != "history":
        return _between(*(estimate(metric, design, s.outputs(metric), each) for s, each in sides))
    return _between(*(over_resamples(metric, design, values) for _, values in sides))


def _between(was: Estimates, now: Estimates) -> Change:
    return Change(was.score, now.score, now.minus(was))
