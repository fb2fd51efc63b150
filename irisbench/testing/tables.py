"""The data that the checks run on.

Hypothesis draws and shrinks a `Sketch` of a few numbers, from which a whole table follows. So a
failure shrinks in few fits, which matters for a classifier that is slow to fit.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from hypothesis import strategies as st
lazy import pandas as pd

from irisbench.arrays import Floats, Ints
from irisbench.text import counted

ROOMY = 40  # rows in a class: enough for any ordinary default, such as 20 rows to a leaf
FINE = 6  # decimals, at which exact ties are as good as absent
_FEW_CLASSES = 5
_MOST_ROWS = 200  # before classes are made uneven
_SHOWN = 12  # rows


@dataclass(frozen=True)
class Table:
    """Training rows, and rows to predict with the classes that they were drawn from."""

    X: Floats
    y: Ints
    queries: Floats
    truth: Ints
    seed: int
    has_category: bool = False  # the last column holds a category's codes, for raw input

    @property
    def classes(self) -> int:
        return int(self.y.max()) + 1

    def as_frame(self, rows: Floats) -> Any:
        """The rows as raw input: a category that no training row has is a gap."""
        frame = pd.DataFrame(
            rows, columns=[f"x{place + 1}" for place in range(rows.shape[1])], copy=True
        )
        if self.has_category:
            known = np.unique(self.X[~np.isnan(self.X[:, -1]), -1])
            codes = pd.Index(known).get_indexer(rows[:, -1])
            names = [f"c{code:.0f}" for code in known]
            frame[frame.columns[-1]] = pd.Categorical.from_codes(codes, names)
        return frame


@dataclass(frozen=True)
class Sketch:
    classes: int
    rows: int  # in the smallest class
    columns: int
    queries: int  # for each class
    uneven: bool
    decimals: int
    unit: float
    offset: float
    seed: int

    def roomy(self) -> Self:
        rows, queries = max(self.rows, ROOMY), max(self.queries, 10)
        return replace(self, classes=min(self.classes, _FEW_CLASSES), rows=rows, queries=queries)

    def overlapping(self) -> Table:
        """Classes that mingle, so that many predictions are close calls that show any change."""
        rng = np.random.default_rng(self.seed)
        centres = rng.normal(0, 2, (self.classes, self.columns))
        table = self._around(centres, 2.0, self.decimals, rng)
        X, queries = (self.unit * (each + self.offset) for each in (table.X, table.queries))
        return replace(table, X=X.round(12), queries=queries.round(12))

    def without_ties(self) -> Table:
        """Overlapping classes in ordinary units, with no repeated value to make an exact tie."""
        table = replace(self, decimals=FINE, unit=1.0, offset=0.0).overlapping()
        first = np.sort(np.unique(table.X[:, 0], return_index=True)[1])
        return replace(table, X=table.X[first], y=table.y[first])

    def separated(self) -> Table:
        """Tight classes far apart, each of which one straight cut parts from all the others."""
        rng = np.random.default_rng(self.seed)
        classes = min(self.classes, self.columns + 1, _FEW_CLASSES)
        centres = np.zeros((classes, self.columns))
        axes = rng.permutation(self.columns)[: classes - 1]
        centres[rng.permutation(classes)[1:], axes] = rng.choice([-4.0, 4.0], classes - 1)
        return self._around(centres - centres.mean(axis=0), 0.15, max(self.decimals, 2), rng)

    def _around(
        self, centres: Floats, spread: float, decimals: int, rng: np.random.Generator
    ) -> Table:
        labels = np.arange(len(centres))
        rows = min(self.rows, _MOST_ROWS // len(labels))
        sizes = rows + self.uneven * rng.integers(2 * rows, size=len(labels))
        y = rng.permutation(labels.repeat(sizes))
        truth = rng.permutation(labels.repeat(self.queries))
        X, queries = (
            rng.normal(centres[each], spread).round(decimals) + 0.0 for each in (y, truth)
        )
        for label in labels:  # LDA, for one, needs a column that varies within each class
            own = np.flatnonzero(y == label)
            if np.ptp(X[own, 0]) == 0:
                X[own[0], 0] += 10.0**-decimals
        return Table(X, y, queries, truth, self.seed)


# Each list starts with its simplest value, which is where shrinking leads.
SKETCHES = st.builds(
    Sketch,
    classes=st.sampled_from([2, 3, 4, 5, 12]),
    rows=st.sampled_from([2, 3, 4, 6, 10, 20, ROOMY, 100]),
    columns=st.sampled_from([1, 2, 3, 4, 6, 12]),
    queries=st.sampled_from([1, 2, 5, 15, 40, 100]),
    uneven=st.booleans(),
    decimals=st.sampled_from([0, 1, FINE]),
    unit=st.sampled_from([1.0, 0.1, 10.0]),
    offset=st.sampled_from([0.0, 10.0]),
    seed=st.integers(0, 255),
)


def shown(name: str, values: Floats | Ints) -> str:
    """`name = [...]` as Python, cut short where there are many rows."""
    head = f"{name} = "
    rows = [str(row) for row in values[:_SHOWN].tolist()]
    if len(values) > _SHOWN:
        rows.append(f"... {counted(len(values) - _SHOWN, 'more row')}")
    is_long = values.ndim > 1 and sum(map(len, rows)) > 60
    between = ",\n" + " " * (len(head) + 1) if is_long else ", "
    return f"{head}[{between.join(rows)}]"
