"""DataFrames, and the construction of columns from typed Arrow or Python values."""

from collections.abc import Sequence
from decimal import Decimal
from numbers import Integral, Real
from typing import Any, NamedTuple

import pyarrow as pa
lazy import pandas as pd

from irisbench.data import limits
from irisbench.data.cells import format_value
from irisbench.data.schema import ColumnKind
from irisbench.data.table import Column, Table, build_table
from irisbench.errors import InputError

STORED_INDEX = "a stored index"
FRAME_ORIGIN = "The DataFrame"


class Percentage(NamedTuple):
    """A number that a workbook stores as a fraction and displays in percent."""

    fraction: float

    def __str__(self) -> str:
        return f"{format_value(Decimal(repr(self.fraction)).scaleb(2))}%"


def read_frame(frame: Any) -> Table:
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"A pandas DataFrame is needed, not {type(frame).__name__}.", key="data")
    limits.check_shape(FRAME_ORIGIN, *frame.shape)
    series = list(frame.items())
    series += [
        (name, frame.index.get_level_values(name).to_series())
        for name in frame.index.names
        if name is not None and name not in frame.columns
    ]
    exclusions = [None] * frame.shape[1] + [STORED_INDEX] * (len(series) - frame.shape[1])
    columns = [
        build_column(name, values, index, exclusion=exclusions[index])
        for index, (name, values) in enumerate(series)
    ]
    table = build_table(FRAME_ORIGIN, columns)
    table.has_header = not all(isinstance(name, Integral) for name in frame.columns)
    return table


def build_column(header: object, values: Any, index: int, **metadata: Any) -> Column:
    """Build a column from an Arrow array, a pandas Series or a list. `metadata` are its fields."""
    if isinstance(values, list):
        values, metadata["is_typed_number"] = _convert_objects(values)
    elif not isinstance(values, pa.Array | pa.ChunkedArray):
        try:
            values = pa.array(values, from_pandas=True)
        except pa.ArrowException, OverflowError, TypeError:  # values of several types
            objects = values.astype(object).where(values.notna(), None).tolist()
            return build_column(header, objects, index, **metadata)
    values = values if isinstance(values, pa.ChunkedArray) else pa.chunked_array([values])
    if pa.types.is_dictionary(values.type):
        chunks = [chunk.dictionary_decode() for chunk in values.chunks]
        values = pa.chunked_array(chunks, values.type.value_type)
        metadata["kind"] = ColumnKind.CATEGORICAL
    if isinstance(values.type, pa.BaseExtensionType):  # such as periods, intervals and UUIDs
        series = values.to_pandas()
        texts = map(format_value, series.astype(object).where(series.notna(), None))
        values = pa.chunked_array([texts], pa.string())
    elif values.type in (pa.large_string(), pa.string_view(), pa.null()):
        values = values.cast(pa.string())
    elif values.type == pa.float16():
        values = values.cast(pa.float32())
    elif pa.types.is_temporal(values.type) and not pa.types.is_duration(values.type):
        metadata["kind"] = ColumnKind.DATETIME
    return Column(format_value(header), values, index, **metadata)


def _convert_objects(values: Sequence[Any]) -> tuple[pa.Array, pa.ChunkedArray | None]:
    """Return a typed array if `values` have one type; else text, and the mask of the numbers."""
    types = set(map(type, values)) - {type(None)}
    if types == {int, float} or (len(types) == 1 and types != {Percentage}):
        try:
            return pa.array(values, from_pandas=True), None
        except pa.ArrowException, OverflowError:  # such as an integer beyond 64 bits
            pass
    is_number = [isinstance(value, Real | Decimal | Percentage) for value in values]
    texts = [None if value is None else format_value(value) for value in values]
    return pa.array(texts, pa.string()), pa.chunked_array([is_number], pa.bool_())
