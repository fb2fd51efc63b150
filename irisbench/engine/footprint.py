"""The memory and disk that a grid will take, estimated before any fit."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from irisbench.errors import InputError
from irisbench.memory import memory_limit
from irisbench.plan.grid import Grid, ProblemSpec
from irisbench.text import counted, in_bytes

_PROCESS = 400e6  # Python with its libraries
_FIT = 300  # a fit's row in the tables, without its arrays
_SHUFFLED_ROWS = 40_000  # about so many more are asked of a leading cell, for importances
_COPIES_OF_ANSWERS = 5  # at the peak, as they are sorted, scored and saved
_COPIES_OF_ROWS = 2  # the fit's, and the one that most classifiers make


@dataclass(frozen=True)
class Footprint:
    """In bytes. What a classifier needs beyond its copy of the rows cannot be known."""

    data: float
    answers: float  # of all the fits
    rows: float  # the largest table that one fit is given
    advice_on_answers: str
    advice_on_rows: str

    @property
    def main(self) -> float:
        return _PROCESS + 2 * self.data + _COPIES_OF_ANSWERS * self.answers

    @property
    def worker(self) -> float:
        return _PROCESS + _COPIES_OF_ROWS * self.rows

    @property
    def disk(self) -> float:
        """At most: the run and its cache each hold the answers, which may not compress."""
        return self.data + 2 * self.answers

    def get_max_workers(self, limit: int) -> int:
        """The number of workers that fit in `limit` bytes beside the process that drives them."""
        free = limit - (_PROCESS + 2 * self.data + self.answers)
        return max(1, int(free / (self.worker + self.rows)))  # with room for one more copy

    def refuse_too_large(self, has_local_workers: bool) -> None:
        limit = memory_limit()
        needs = [("the run", self.main, self.advice_on_answers)]
        needs += [("one fit", self.worker, self.advice_on_rows)] * has_local_workers
        mistakes = [
            f"{what} would need about {in_bytes(need)} of memory, and there is {in_bytes(limit)}: "
            f"{advice}"
            for what, need, advice in needs
            if need > limit
        ]
        if mistakes:
            raise InputError(*mistakes)


def footprint(grid: Grid) -> Footprint:
    answers = [_answers(grid, spec) for spec in grid.specs]
    rows, advice_on_rows = max(_rows(grid, spec) for spec in grid.specs)
    data = sum(dataset.X.nbytes for dataset in grid.datasets)
    total = sum(size for size, _, _ in answers) + max(leading for _, leading, _ in answers)
    return Footprint(data, total, rows, max(answers)[2], advice_on_rows)


def _answers(grid: Grid, spec: ProblemSpec) -> tuple[float, float, str]:
    """The size of its answers, that of a leading cell's probabilities, and how to lessen them."""
    cells, classes = grid.cells(spec), len(spec.classes.labels(spec.dataset))
    tested = len(spec.problem(grid.suite.settings.seed, repeats=1).tested) * spec.split.repeats
    asking = [n for n, each in grid.metrics.items() if each.needs in ("scores", "probabilities")]
    probabilities = 8 * tested * classes
    size = cells * (spec.resamples * _FIT + 2 * tested + probabilities * bool(asking))
    whose = f"for {' and '.join(asking)}" if asking else "in the leading cell"
    advice = (
        f"it keeps the answers of {counted(cells, 'cell')} for {tested:,} test rows each, with "
        f"{classes:,} probabilities a row {whose}. Use fewer 'repeats' or cells"
    )
    return (
        size,
        probabilities + 8 * _SHUFFLED_ROWS * classes,
        f"{advice}{', or other metrics' * bool(asking)}.",
    )


def _rows(grid: Grid, spec: ProblemSpec) -> tuple[float, str]:
    features, rows = spec.dataset.features, len(spec.dataset.y)
    is_raw = all(each.input_form == "raw" for each in grid.recipes.values())
    widths = np.array([1 if is_raw else len(each.categories or [0]) for each in features])
    used = max(_widest(spec, widths), key=lambda columns: widths[columns].sum())
    columns, widest = int(widths[used].sum()), used[widths[used].argmax()]
    size, advice = f"{rows:,} rows by {columns:,} columns", "Use fewer rows or features."
    if widths[widest] > 1:
        advice = (
            f"'{features[widest].name}' takes a column for each of its {widths[widest]:,} "
            "categories. Put it under 'ignore', or use only classifiers with `input: raw`."
        )
    return 8.0 * rows * columns, f"it is given {size}. {advice}"


def _widest(spec: ProblemSpec, widths: np.ndarray) -> Iterable[np.ndarray]:
    """The columns of each of its subsets that may be the widest."""
    by_width = np.argsort(-widths)
    for part in spec.subsets.parts:
        yield by_width[:part] if isinstance(part, int) else np.array(part.columns)
