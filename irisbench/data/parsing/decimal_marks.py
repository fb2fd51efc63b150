"""Inference of a file's decimal mark. A cell such as `1,234` is valid under both marks."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from irisbench.arrays import Bools
from irisbench.data.parsing.numbers import build_number_pattern, match_texts, normalize_numerals
from irisbench.data.schema import TableSchema
from irisbench.data.table import Column
from irisbench.errors import InputError

_SAMPLE_CELLS = 50_000
_MIN_GROUPED_VALUES = 20
# Amounts have no three decimals, except for unit prices under 10 such as `€1,459`.
_GROUPED_AMOUNT = r"\p{{Sc}} ?\d\d+[{0}]|\d\d[{0}]\d+ ?\p{{Sc}}"


def infer_decimal_mark(
    columns: Sequence[Column], separator: str | None, schema: TableSchema | None = None
) -> str:
    """Return the mark that a sample of `columns` proves, or raise InputError if it is ambiguous.

    `schema` resolves an ambiguous cell whose mark the main file has in the same column.
    """
    if not (columns := [column for column in columns if column.is_text]):
        return "."
    row_count = len(columns[0].values)
    rows = np.arange(0, row_count, len(columns) * row_count // _SAMPLE_CELLS + 1)
    sample = pa.table(list(map(_mask_typed_numbers, columns)), [""] * len(columns)).take(rows)
    texts = pa.chunked_array([chunk for values in sample.columns for chunk in values.chunks])
    texts = normalize_numerals(texts.fill_null(""))

    def match_cells(pattern: str) -> Bools:
        """Return a mask of shape (column_count, sample_size)."""
        return match_texts(texts, pattern).reshape(len(columns), -1)

    # Without such a sign, `10.100.200` is a code and no evidence of a decimal comma.
    may_use_comma = separator == ";" or (schema and schema.decimal_mark == ",")
    if not may_use_comma and not match_cells(r"\d,\d").any():
        return "."
    fits_point, fits_comma = (match_cells(build_number_pattern(mark)) for mark in ".,")
    if (fits_point != fits_comma).any():
        return "," if fits_comma.sum() > fits_point.sum() else "."
    has_hundreds = match_cells(r"^\d{3}$").any(axis=1)
    for mark, other_mark, pattern in ((",", ".", r"[$£¥₹] ?\d+,|"), (".", ",", "")):
        is_ambiguous = fits_point & match_cells(f"[{mark}]")
        indices = np.flatnonzero(is_ambiguous.any(axis=1))
        names = [columns[index].name for index in indices]
        if names and schema and all(schema.has_mark(name, mark) for name in names):
            return schema.decimal_mark
        if names and (mark == "," or separator == ";"):
            # As decimals, many values would all have three places, and those of 100 to 999 none.
            is_grouped = any(
                len(sample.column(index).filter(is_ambiguous[index]).unique())
                >= _MIN_GROUPED_VALUES
                for index in indices[has_hundreds[indices]].tolist()
            )
            is_amount = is_ambiguous & match_cells(pattern + _GROUPED_AMOUNT.format(mark))
            if is_grouped or is_amount.any():
                return other_mark
            cell = columns[indices[0]].describe_cell(rows[is_ambiguous[indices[0]].argmax()])
            raise InputError(
                f"{cell} may have a decimal mark or a thousands mark. "
                'Set `decimal: "."` or `decimal: ","`.',
                key="decimal",
                settings={"decimal": "," if separator == ";" else "."},
            )
    return "."


def _mask_typed_numbers(column: Column) -> pa.ChunkedArray:
    if column.is_typed_number is None:
        return column.values
    return pc.if_else(column.is_typed_number, None, column.values)
