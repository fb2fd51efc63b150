"""What one cell said of its test rows, whether a metric asked or it was a leading cell."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pyarrow.compute as pc

from irisbench.arrays import Floats, Ints
from irisbench.engine.cells import Cell


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Each array follows `problem.tested`. Where a fit failed, it holds -1 or NaN."""

    predicted: Ints
    scores: Floats | None  # of two classes: the decision value, or else the second's probability
    probabilities: Floats | None  # predictions x classes

    @classmethod
    def of(cls, cell: Cell) -> Self:
        classes = len(cell.problem.labels)
        both = _column(cell, "held_out", 1 + classes, np.nan)
        finished = np.repeat(cell.fits.ok[cell.position], np.diff(cell.problem.offsets))

        def whole(*choices: Floats) -> Floats | None:
            first = finished.argmax()  # most that are absent show it there
            known = (
                each
                for each in choices
                if not (np.isnan(each[first]).any() or np.isnan(each)[finished].any())
            )
            return next(known, None) if finished.any() else None

        return cls(
            _column(cell, "predicted", 1, -1)[:, 0],
            whole(_column(cell, "scores", 1, np.nan)[:, 0], both[:, 0]),
            whole(_column(cell, "probabilities", classes, np.nan), both[:, 1:]),
        )

    def output(self, needs: str) -> Any:
        """What a metric `needs`, or None."""
        if needs in ("labels", "counts"):
            return self.predicted
        if needs == "scores" and self.scores is not None:
            return self.scores
        return None if needs == "history" else self.probabilities


def _column(cell: Cell, name: str, width: int, absent: float) -> Any:
    count = len(cell.problem.resamples)
    own = cell.fits.table[name].slice(cell.position * count, count)
    present = np.asarray(pc.list_value_length(own)) > 0
    shape = len(cell.problem.tested), width
    if not present.any():
        return np.broadcast_to(absent, shape)
    found = np.full(shape, absent)
    given = np.asarray(pc.list_flatten(own)).reshape(-1, width)
    found[np.repeat(present, np.diff(cell.problem.offsets))] = given
    return found
