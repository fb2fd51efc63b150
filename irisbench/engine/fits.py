"""Finished fits, as a table with a row for each."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from irisbench.arrays import Bools, Floats, Ints
from irisbench.plan.problem import Problem

_NUMBERS = pa.large_list(pa.float64())
_LARGE_FIT = 100_000  # bytes
_CODES = pa.large_list(pa.int16())
SCHEMA = pa.schema(
    {
        "cell": pa.int32(),
        "resample": pa.int32(),
        "status": pa.string(),
        "message": pa.large_string(),
        "traceback": pa.large_string(),
        "warnings": pa.large_string(),  # one on each line
        "seconds": pa.float64(),
        "outputs": pa.int16(),  # the `Output` flags that need no new fit
        "choice": pa.large_string(),  # JSON: {"params": {...}, "features": [columns]}
        "history_layout": pa.large_string(),  # JSON: name -> number of values
        "predicted": _CODES,
        "regions": _CODES,
        "probe": _CODES,  # in the cache only
        "scores": _NUMBERS,  # two classes only
        "probabilities": _NUMBERS,
        "held_out": _NUMBERS,  # for each test row: its score, then each class's probability, or NaN
        "shuffled_labels": _CODES,
        "shuffled_scores": _NUMBERS,
        "shuffled_probs": _NUMBERS,
        "coefficients": _NUMBERS,
        "intercept": _NUMBERS,
        "offsets": _NUMBERS,  # what the threshold adds to each linear score
        "cut": _NUMBERS,  # one value, for two classes
        "cut_scale": pa.string(),
        "history": _NUMBERS,
    }
)


@dataclass(frozen=True, eq=False)
class Fits:
    """Every fit of one problem. Row `cell * resamples + resample` of `table` is one fit.

    Text and arrays that a fit does not have are empty.
    """

    problem: Problem
    table: pa.Table

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.problem.candidates), len(self.problem.resamples)

    @cached_property
    def ok(self) -> Bools:
        """Cells x resamples."""
        return np.asarray(pc.equal(self.table["status"], "ok")).reshape(self.shape)

    @property
    def seconds(self) -> Floats:
        """Cells x resamples: the time to fit and predict, or NaN."""
        return np.asarray(self.table["seconds"]).reshape(self.shape)

    @cached_property
    def predicted(self) -> Ints:
        """Cells x `problem.tested`: class codes, and -1 where the fit failed."""
        return self._by_test_row("predicted", 1, -1)[..., 0]

    @property
    def probabilities(self) -> Floats:
        """Cells x `problem.tested` x classes, and NaN where a fit has none."""
        return self._by_test_row("probabilities", len(self.problem.labels), np.nan)

    @property
    def scores(self) -> Floats:
        """What a metric that needs `scores` gets: cells x `problem.tested` for two classes."""
        if len(self.problem.labels) > 2:
            return self.probabilities
        return self._by_test_row("scores", 1, np.nan)[..., 0]

    def has(self, column: str) -> Bools:
        """Cells x resamples: whether the fit has this array."""
        return np.asarray(pc.list_value_length(self.table[column])).reshape(self.shape) > 0

    def array(self, column: str, cell: int, resample: int) -> NDArray[Any]:
        """One fit's flat array."""
        return np.array(self._value(column, cell, resample).values)

    def text(self, column: str, cell: int, resample: int) -> str:
        return str(self._value(column, cell, resample).as_py())

    def history(self, cell: int, resample: int) -> dict[str, Floats]:
        layout = json.loads(self.text("history_layout", cell, resample) or "{}")
        values = self.array("history", cell, resample)
        return dict(zip(layout, np.split(values, np.cumsum([*layout.values()])), strict=False))

    def choice(self, cell: int, resample: int) -> dict[str, Any]:
        """What `tune` ("params") and `{best: n}` ("features") chose in one fit."""
        return dict(json.loads(self.text("choice", cell, resample) or "{}"))

    def with_column(
        self, column: str, cells: Ints, resamples: Ints, values: pa.ChunkedArray
    ) -> Fits:
        """These fits get these values."""
        source = np.arange(len(self.table))
        source[cells * self.shape[1] + resamples] = len(self.table) + np.arange(len(cells))
        both = pa.table([pa.chunked_array([*self.table[column].chunks, *values.chunks])], [column])
        at = SCHEMA.get_field_index(column)
        return Fits(self.problem, self.table.set_column(at, column, taken(both, source)[0]))

    def _value(self, column: str, cell: int, resample: int) -> pa.Scalar:
        return self.table[column][int(cell) * self.shape[1] + int(resample)]

    def _by_test_row(self, column: str, width: int, absent: float) -> NDArray[Any]:
        values = np.asarray(pc.list_flatten(self.table[column])).reshape(-1, width)
        present = self.has(column)
        if present.all():
            return values.reshape(self.shape[0], -1, width)
        filled = np.full((self.shape[0], len(self.problem.tested), width), absent, values.dtype)
        filled[np.repeat(present, np.diff(self.problem.offsets), axis=1)] = values
        return filled


def fit_table(count: int, **columns: Any) -> pa.Table:
    """A table of `count` fits. A column of arrays is given as (their values, their lengths)."""
    return pa.Table.from_arrays(
        [_column(columns.get(field.name), field.type, count) for field in SCHEMA], schema=SCHEMA
    )


def taken(table: pa.Table, rows: Ints) -> pa.Table:
    """These rows. Where fits are large, this spares the two more copies that `take` makes."""
    if table.get_total_buffer_size() < _LARGE_FIT * len(table) or not len(rows):
        return table.take(rows)
    return pa.concat_tables([table.slice(row, 1) for row in rows.tolist()]).combine_chunks()


def conformed(table: pa.Table) -> pa.Table:
    """The table with the columns of `SCHEMA`, of which those that it lacks are empty."""
    blank = fit_table(len(table))
    return pa.table(
        [(table if n in table.schema.names else blank)[n] for n in SCHEMA.names], SCHEMA
    )


def _column(given: Sequence[Any] | None, kind: pa.DataType, count: int) -> pa.Array:
    if pa.types.is_large_list(kind):
        values, lengths = given or ([], np.zeros(count, int))
        offsets = np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])
        return pa.LargeListArray.from_arrays(offsets, pa.array(values, kind.value_type))
    if given is None:
        blank = np.nan if pa.types.is_floating(kind) else 0 if pa.types.is_integer(kind) else ""
        return pa.repeat(pa.scalar(blank, kind), count)
    return pa.array(given, kind)
