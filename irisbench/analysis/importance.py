"""Permutation importance: how much worse a cell scores on its test rows with a feature shuffled."""

from itertools import pairwise

import numpy as np

from irisbench.analysis.board import Columns
from irisbench.analysis.design import Design
from irisbench.analysis.estimate import gap_interval
from irisbench.arrays import Bools
from irisbench.engine.cells import Cell
from irisbench.engine.outputs import ON_REQUEST, Output, shuffled_output
from irisbench.engine.shuffling import Shuffles, shuffled_sets
from irisbench.engine.stand_ins import stand_ins
from irisbench.hooks import Metric
from irisbench.scoring.metrics import Outputs

Sets = dict[tuple[int, ...], Outputs]  # the features shuffled -> repeats x predictions (x classes)


def importances(cell: Cell, metric: Metric, design: Design) -> tuple[list[Columns], list[Columns]]:
    """Of each feature, and of each set that stand in for each other. The largest come first."""
    stored = shuffled_answers(cell, metric.needs)
    if stored is None:
        return [], []
    kept, answers = stored
    intact, design = answers.pop(())[:1], design.keeping(kept)
    outputs = np.concatenate([*answers.values()])
    pair = (intact, outputs) if metric.higher_is_better else (outputs, intact)
    # The repeats' mean is no less sure than one repeat, so the mean of their ends is safe.
    ends = np.reshape(gap_interval(metric, design, *pair)[:3], (3, len(answers), -1)).mean(axis=2)
    found = {
        features: {"importance": value, "low": low, "high": high}
        for features, (value, low, high) in zip(answers, ends.T.tolist(), strict=True)
    }
    names = [feature.name for feature in cell.problem.dataset.features]
    singles = tuple(sorted(each[0] for each in found if len(each) == 1))
    alike = stand_ins(cell.problem, singles)
    others = {one: [names[at] for at in each if at != one] for each in alike for one in each}
    extent = {"resamples": design.n_resamples, "predictions": len(design.y)}
    alone = [
        {"feature": names[at], **found[at,], "stand_ins": " + ".join(others.get(at, ())), **extent}
        for at in singles
    ]
    together = [
        {"features": " + ".join(names[at] for at in each), "size": len(each)}
        | found.get(each, dict.fromkeys(("importance", "low", "high"), np.nan))
        for each in alike
    ]
    return _falling(alone), _falling(together)


def shuffled_answers(cell: Cell, needs: str) -> tuple[Bools, Sets] | None:
    """Which of its predictions were made again with features shuffled, and how they came out."""
    problem, subset, classes = cell.problem, cell.candidate.subset, len(cell.problem.labels)
    flag = shuffled_output(needs, classes)
    row_shape = (classes,) if flag is Output.SHUFFLED_PROBABILITIES else ()
    kept, by_fit = np.zeros(len(problem.tested), bool), []
    for nth, (start, stop) in enumerate(pairwise(problem.offsets)):
        if not len(values := cell.fits.array(ON_REQUEST[flag][0], cell.position, nth)):
            break
        features = tuple(cell.fits.choice(cell.position, nth).get("features", subset.columns))
        resample = problem.resamples[nth]
        plan = Shuffles.of(problem, resample, len(features))
        sets = shuffled_sets(problem, resample, features)
        kept[start:stop][plan.places] = True
        values = values.reshape(len(sets), plan.repeats, len(plan.places), *row_shape)
        by_fit.append(dict(zip(sets, values, strict=True)))
    if not by_fit:
        return None
    # A fit that did not choose a feature answers the same however that is shuffled.
    repeats = min(len(fit[()]) for fit in by_fit)
    every = dict.fromkeys(each for fit in by_fit for each in fit)
    return kept, {
        each: np.concatenate([fit.get(each, fit[()])[:repeats] for fit in by_fit], axis=1)
        for each in every
        if len(each) == 1 or all(each in fit for fit in by_fit)
    }


def _falling(rows: list[Columns]) -> list[Columns]:
    return sorted(rows, key=lambda row: -np.nan_to_num(row["importance"]))
