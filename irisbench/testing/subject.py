"""The classifier under test, built, seeded and questioned as a run would do it."""

import random
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from irisbench.arrays import Floats, Ints
from irisbench.engine import answers
from irisbench.signatures import signature
from irisbench.testing.tables import Table, shown


class Violation(Exception):
    """An invariant does not hold on `table`. `rows` are the queries that show it."""

    def __init__(self, text: str, table: Table, rows: Floats | None = None) -> None:
        super().__init__(text)
        self.table, self.rows = table, table.queries if rows is None else rows

    @property
    def size(self) -> tuple[int, int]:
        return self.table.X.size, len(self.rows)

    def describe(self) -> str:
        table = self.table
        example = [shown("X", table.X), shown("y", table.y), shown("queries", self.rows)]
        lines = "\n".join([*example, f"seed = {table.seed}"]).splitlines()
        return "\n".join([str(self), "Smallest example:", *(f"  {line}" for line in lines)])


class Raised(Violation):
    """The classifier's own code raised."""


class NotApplicable(Exception):
    """The invariant says nothing of this classifier, or of this example."""


@contextmanager
def premise(kind: type[Violation] = Violation) -> Iterator[None]:
    """A failure in here is another invariant's to report, and leaves this one nothing to judge."""
    try:
        yield
    except kind as violation:
        raise NotApplicable("it fails an earlier check on every example") from violation


@contextmanager
def _calling(what: str, table: Table, rows: Floats | None = None) -> Iterator[None]:
    try:
        yield
    except answers.BadAnswer as bad:
        raise Violation(str(bad), table, rows) from bad
    except (Exception, SystemExit) as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = Path(frame.filename)
        is_ours = frame.filename in (__file__, answers.__file__)
        where = "" if is_ours else f" at {place.name}, line {frame.lineno}"
        raise Raised(
            f"{what} raised {type(error).__name__}{where}: {error}", table, rows
        ) from error


def is_raw(cls: type) -> bool:
    return getattr(cls, "input", None) == "raw"


def as_input(cls: type, table: Table, rows: Floats) -> Any:
    """A copy of the rows, in the form that the class asks for."""
    return table.as_frame(rows) if is_raw(cls) else rows.copy()


class Answers(NamedTuple):
    labels: Ints
    probabilities: Floats | None


@dataclass(frozen=True)
class Fitted:
    model: Any
    table: Table

    def predict(self, rows: Floats) -> Ints:
        with _calling("predict", self.table, rows):
            return answers.predictions(self.model, self._given(rows), self._present)

    def probabilities(self, rows: Floats) -> Floats | None:
        with _calling("predict_proba", self.table, rows):
            return answers.probabilities(
                self.model, self._given(rows), self._present, self.table.classes
            )

    def scores(self, rows: Floats) -> Floats | None:
        with _calling("decision_function", self.table, rows):
            return answers.scores(self.model, self._given(rows), self._present, self.table.classes)

    def answer(self, rows: Floats) -> Answers:
        """The labels, with the probabilities if there are valid ones."""
        labels = self.predict(rows)
        with suppress(Violation):
            return Answers(labels, self.probabilities(rows))
        return Answers(labels, None)

    def _given(self, rows: Floats) -> Any:
        return as_input(type(self.model), self.table, rows)

    @property
    def _present(self) -> Ints:
        return np.arange(self.table.classes)


@dataclass(frozen=True)
class Subject:
    cls: type
    params: dict[str, Any]

    def fit(self, table: Table, again: Fitted | None = None) -> Fitted:
        """Fit a new instance, or the same one `again`, on copies of the table's rows."""
        X, queries = (as_input(self.cls, table, rows) for rows in (table.X, table.queries))
        return self.fit_in_place(table, X, table.y.copy(), queries, table.truth.copy(), again=again)

    def fit_together(self, variants: list[Subject], table: Table) -> list[Fitted]:
        cls: Any = self.cls
        models = [variant._made(table) for variant in variants]
        with _calling("fit_together", table):
            cls.fit_together(list(models), as_input(cls, table, table.X), table.y.copy())
        return [Fitted(model, table) for model in models]

    def _made(self, table: Table, again: Fitted | None = None) -> Any:
        np.random.seed(table.seed)
        random.seed(table.seed)
        with _calling("__init__", table):
            seeding = {"random_state": table.seed} if _takes(self.cls, "random_state") else {}
            return again.model if again else self.cls(**(seeding | self.params))

    def fit_in_place(
        self, table: Table, X: Any, y: Ints, *validation: Any, again: Fitted | None
    ) -> Fitted:
        model = self._made(table, again)
        with _calling("fit", table):
            # Only some splits have validation rows, so only some examples do.
            if table.seed % 2 and _takes(model.fit, "validation"):
                model.fit(X, y, validation=validation)
            else:
                model.fit(X, y)
        return Fitted(model, table)


def _takes(function: Any, parameter: str) -> bool:
    return parameter in signature(function).parameters
