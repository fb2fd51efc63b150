"""The answer to the last rows asked about, so that `predict` and `predict_proba` share the work."""

from collections.abc import Callable
from typing import Any

from irisbench.arrays import Floats


class LastAnswer[Answer]:
    """Rows, all of one width, are compared by content: an array may be changed in place."""

    _kept: tuple[bytes, Answer] | None = None

    def to(self, X: Floats, work_out: Callable[[Floats], Answer]) -> Answer:
        rows, kept = X.tobytes(), self._kept
        if kept is None or kept[0] != rows:
            kept = self._kept = rows, work_out(X)
        return kept[1]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), ()  # a saved model must not carry the rows that it was asked about
