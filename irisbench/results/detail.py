"""A fit, or all of a cell's predictions, traced to the rows of the user's data."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from irisbench.analysis.held_out import HeldOut
from irisbench.arrays import Floats, Ints
from irisbench.engine.cells import Cell
from irisbench.engine.prepared import PreparedData


@dataclass(frozen=True, eq=False)
class Detail:
    """One fit, from `Run.detail`, with enough to repeat it by hand.

    Rows are the source's data rows, from 0, in the order used. What a fit lacks is None.

    >>> fit = irisbench.run({"datasets": "iris", "classifiers": "lda"}, report=False).detail(0)
    >>> len(fit.train_rows), len(fit.predicted), fit.coefficients.shape
    (105, 45, (3, 4))
    """

    train_rows: Ints
    validation_rows: Ints
    test_rows: Ints
    seed: int
    classes: list[str]  # labels, by code
    status: str
    message: str
    traceback: str
    actual: list[str]  # the label of each test row
    predicted: list[str] | None
    probabilities: Floats | None  # test rows x classes; kept only where a metric needs them
    history: dict[str, list[float]]
    features: list[str]  # those that the fit used, which `{best: n}` chooses
    tuned: dict[str, Any]  # the parameters that `tune` chose
    # In the data's own units. One row for two classes, or else one for each of `trained_classes`.
    coefficients: Floats | None
    intercept: Floats | None
    columns: list[str]  # of `coefficients`; a categorical feature has one for each category
    trained_classes: list[str]
    cut: float | None = None  # the threshold, for two classes
    cut_scale: str | None = None  # "probability" or "decision value"
    offsets: Floats | None = None  # what the threshold adds to `intercept` in the decision rule


def detail_of(cell: Cell, nth: int) -> Detail:
    fits, at, problem = cell.fits, cell.position, cell.problem
    candidate, resample = cell.candidate, problem.resamples[nth]
    choice = fits.choice(at, nth)
    features = tuple(choice.get("features", candidate.subset.columns))
    data = PreparedData(problem, resample, candidate.level("scaling"), features)
    coefficients = intercept = offsets = None
    if len(stored := fits.array("intercept", at, nth)):
        lines = fits.array("coefficients", at, nth).reshape(len(stored), -1)
        shift = fits.array("offsets", at, nth)
        offsets = shift if len(shift) == len(stored) else np.zeros(len(stored))
        if _give(data, lines, stored + offsets, fits.array("predicted", at, nth)):
            coefficients, intercept = data.preparation.in_data_units(lines, stored)
    probabilities = fits.array("probabilities", at, nth).reshape(-1, len(problem.labels))

    def in_source(rows: Ints) -> Ints:
        return problem.dataset.source_rows[problem.rows[rows]]

    def labels(codes: Ints) -> list[str]:
        return list(np.array(problem.labels, object)[codes])

    return Detail(
        train_rows=in_source(data.train),
        validation_rows=in_source(resample.validation),
        test_rows=in_source(resample.test),
        seed=resample.seed,
        classes=list(problem.labels),
        status=fits.text("status", at, nth),
        message=fits.text("message", at, nth),
        traceback=fits.text("traceback", at, nth),
        actual=labels(problem.y[resample.test]),
        predicted=labels(fits.array("predicted", at, nth)) or None,
        probabilities=probabilities if len(probabilities) else None,
        history={name: values.tolist() for name, values in fits.history(at, nth).items()},
        features=[feature.name for feature in data.preparation.features],
        tuned=choice.get("params", {}),
        coefficients=coefficients,
        intercept=intercept,
        columns=data.preparation.column_names(),
        trained_classes=labels(data.present),
        cut=next(iter(fits.array("cut", at, nth).tolist()), None),
        cut_scale=fits.text("cut_scale", at, nth) or None,
        offsets=None if intercept is None else offsets,
    )


def _give(data: PreparedData, lines: Floats, intercept: Floats, predicted: Ints) -> bool:
    """Whether these weights alone give the predictions. Some classes' `coef_` is only a part."""
    values = data.rows("test", data.features) @ lines.T + intercept
    values = np.c_[-values, values] if len(lines) == 1 else values
    if values.shape[1] != len(data.present):
        return False
    own = values[np.arange(len(values)), np.searchsorted(data.present, predicted)]
    # A row on a border may fall either way.
    return bool((values.max(axis=1) - own).max() <= 1e-6 * np.abs(values).max())


def predictions_of(cell: Cell) -> pd.DataFrame:
    """A fit that failed has no rows."""
    problem, held_out = cell.problem, HeldOut.of(cell)
    labels, sizes = np.array(problem.labels, object), np.diff(problem.offsets)
    columns = {
        "row": problem.dataset.source_rows[problem.rows[problem.tested]],
        "repeat": np.repeat([each.repeat for each in problem.resamples], sizes),
        "fold": np.repeat([each.fold for each in problem.resamples], sizes),
        "actual": labels[problem.y[problem.tested]],
        "predicted": labels[held_out.predicted],
    }
    if held_out.scores is not None:
        columns["score"] = held_out.scores
    if held_out.probabilities is not None:
        names = (f"p_{label}" for label in labels)
        columns |= zip(names, held_out.probabilities.T, strict=True)
    return pd.DataFrame(columns)[held_out.predicted >= 0].reset_index(drop=True)
