"""A cell's scores in each level of the dataset's `subgroups`, and whether they really differ."""

from collections.abc import Mapping

import numpy as np
from scipy import special

from irisbench.analysis.board import Columns
from irisbench.analysis.design import Design
from irisbench.analysis.estimate import subset_interval
from irisbench.analysis.held_out import HeldOut
from irisbench.analysis.inference import NOISE, UPPER, holm
from irisbench.arrays import Floats
from irisbench.engine.cells import Cell
from irisbench.hooks import Metric


def subgroup_scores(
    cell: Cell, name: str, metrics: Mapping[str, Metric], design: Design
) -> list[Columns]:
    """`score` is in the metric `name`. Each other metric has a column of its own."""
    problem = cell.problem
    if not problem.dataset.subgroups:
        return []
    held_out = HeldOut.of(cell)
    outputs = {each: held_out.output(metric.needs) for each, metric in metrics.items()}
    if outputs[name] is None:
        return []
    by_column = []
    for column, (levels, codes) in problem.dataset.subgroups.items():
        of_tested, rows = codes[problem.rows[problem.tested]], []
        for code in np.unique(of_tested):
            kept = of_tested == code
            scores = {
                each: np.ravel(subset_interval(metrics[each], design, given[None], kept)[:3])
                for each, given in outputs.items()
                if given is not None
            }
            rows.append(
                {"column": column, "level": levels[code], "rows": len(set(problem.tested[kept]))}
                | dict(zip(("score", "low", "high"), scores.pop(name), strict=True))
                | {each: ends[0] for each, ends in scores.items()}
            )
        by_column.append(rows)
    ends = ([[row[key] for row in rows] for key in ("score", "low", "high")] for rows in by_column)
    p_values = holm(np.array([_chance(*np.array(each)) for each in ends]))
    pairs = zip(by_column, p_values, strict=True)
    return [row | {"p_value": p_value} for rows, p_value in pairs for row in rows]


def _chance(score: Floats, low: Floats, high: Floats) -> float:
    """Cochran's Q test that the levels share one score.

    An interval can be lopsided, so a level's error is read off the side that faces that score.
    """
    known = np.isfinite(score + low + high)
    if known.sum() < 2:
        return np.nan
    score, low, high = score[known], low[known], high[known]
    shared = np.append(np.linspace(score.min(), score.max(), 400), score)[:, None]
    error = np.where(shared < score, score - low, high - score) / special.ndtri(UPPER)
    q = (((score - shared) / error.clip(min=NOISE)) ** 2).sum(axis=1).min()
    return float(special.chdtrc(len(score) - 1, q))
