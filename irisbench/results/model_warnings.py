"""What a user of a fitted model's predictions should know: its threshold, and its warnings."""

from collections.abc import Iterator

import numpy as np

from irisbench.analysis.held_out import HeldOut
from irisbench.analysis.wording.problem import list_cell_cautions
from irisbench.arrays import Floats, Ints
from irisbench.engine.cells import Cell
from irisbench.results.fitted import Fitted
from irisbench.results.run import RunData
from irisbench.text import counted, figure

_MIN_ROWS = 20  # fewer rows can all get one class by chance
_MAX_SAMPLE_ROWS = 5_000
# A mean probability is reported if it differs from the class's rate by both of these.
_MIN_ODDS_RATIO, _MIN_STANDARD_ERRORS = 1.5, 3


def describe_cut(fitted: Fitted) -> Iterator[str]:
    if cut := fitted.cut:
        label = fitted.labels[1]
        score = f"p_{label}" if cut.scale == "probability" else "the decision value"
        yield f"Threshold: a row is {label} where {score} is at least the cut, {cut.value:#.4g}."


def list_model_warnings(
    run: RunData, cell: Cell, fitted: Fitted, predicted: Ints, has_probabilities: bool
) -> Iterator[str]:
    """Yield the run's cautions about `cell`, then warnings about these predictions."""
    for caution in list_cell_cautions(run.tables.problems[cell.problem_row], cell.row):
        yield f"Caution from the run: {caution}."
    for note in cell.problem.dataset.notes:
        if note.level == "warning" and note.kind != "suspects":  # the cautions name those
            yield f"Caution from the run: {note.text}"
    if cut := fitted.cut:
        is_lowest = cut.scale == "probability" and cut.value <= 0
        if is_lowest or (len(predicted) >= _MIN_ROWS and predicted.all()):
            yield (
                f"Warning: the threshold flags all {counted(len(predicted), 'row')} as "
                f"{fitted.labels[1]}, so `predicted` separates nothing."
            )
    if has_probabilities:
        yield from _check_mean_probability(cell, fitted)


def _check_mean_probability(cell: Cell, fitted: Fitted) -> Iterator[str]:
    """Test calibration in the large, which class weights and resampling destroy."""
    y, probabilities, row_kind = _get_labelled_probabilities(cell, fitted)
    if probabilities is None:
        return
    rates, means = np.bincount(y, minlength=len(fitted.labels)) / len(y), probabilities.mean(axis=0)
    errors = np.sqrt(rates * (1 - rates) / min(len(y), len(cell.problem.y)))
    odds = means * (1 - rates), rates * (1 - means)
    is_biased = (np.maximum(*odds) > _MIN_ODDS_RATIO * np.minimum(*odds)) & (rates > 0)
    is_biased &= np.abs(means - rates) > _MIN_STANDARD_ERRORS * errors
    if is_biased.any():
        code = int(np.where(is_biased, rates, np.inf).argmin())
        yield (
            f"Warning: the probabilities are not calibrated. On the {row_kind} rows, "
            f"p_{fitted.labels[code]} averages {figure(means[code])}, but the rate of that class "
            f"is {figure(rates[code])}. Use them to rank rows, not as risks. Class weights and "
            "resampling cause this: `threshold: balanced` balances the classes without them."
        )


def _get_labelled_probabilities(cell: Cell, fitted: Fitted) -> tuple[Ints, Floats | None, str]:
    """Return labels and probabilities of the test rows, or else of a sample of training rows."""
    problem, held_out = cell.problem, HeldOut.of(cell).probabilities
    if held_out is not None and not np.isnan(held_out).any():
        kind = "training" if problem.scoring == "training" else "run's test"
        return problem.y[problem.tested], held_out, kind
    sample = np.random.default_rng(0).permutation(len(problem.rows))[:_MAX_SAMPLE_ROWS]
    indices = {feature.name: index for index, feature in enumerate(problem.dataset.features)}
    columns = [indices[feature.name] for feature in fitted.features]
    X = problem.dataset.X[np.ix_(problem.rows[sample], columns)]
    try:
        return problem.y[sample], fitted.probabilities(X), "training"
    except Exception:  # a check must not discard predictions that succeeded
        return problem.y[sample], None, "training"
