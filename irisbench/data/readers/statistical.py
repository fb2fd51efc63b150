"""Stata, SPSS and SAS files, which store codes and may store a label for each code."""

import re
import struct
import warnings
from collections.abc import Callable
from functools import partial
from io import BufferedReader
from typing import Any

import numpy as np
import pyarrow as pa
lazy import pandas as pd
lazy import pyreadstat

from irisbench.data import limits
from irisbench.data.cells import format_value, normalize_text
from irisbench.data.readers.files import DataFile
from irisbench.data.readers.frames import build_column
from irisbench.data.table import Table, build_table
from irisbench.errors import InputError
from irisbench.suite.source import Source

# Extension -> the program, and pyreadstat's function.
FORMATS = {
    ".dta": ("Stata", "read_dta"),
    ".sav": ("SPSS", "read_sav"),
    ".zsav": ("SPSS", "read_sav"),
    ".sas7bdat": ("SAS", "read_sas7bdat"),
    ".xpt": ("SAS", "read_xport"),
}
# Stata's date formats, by letter -> NumPy's unit, and the units in one step. `%ty` is a number.
_STATA_PERIODS = {"c": ("ms", 1), "d": ("D", 1), "m": ("M", 1), "q": ("M", 3), "h": ("M", 6)}
_PANDAS_ERRORS = (ValueError, OverflowError, LookupError, struct.error)  # for a damaged file


def read_statistical(file: DataFile, source: Source) -> Table:
    limits.check_size(file.name, file.size, limits.MAX_FILE_MB)
    program, function_name = FORMATS[file.extension]
    # pyreadstat takes iconv's encoding names. Latin-1 preserves the bytes for Python's codec.
    read_file = partial(
        getattr(pyreadstat, function_name),
        encoding=source.encoding and "ISO-8859-1",
        output_format="dict",
        disable_datetime_conversion=program == "Stata",
    )

    def decode_value(value: Any) -> Any:
        is_encoded = source.encoding and isinstance(value, str)
        return value.encode("latin-1").decode(source.encoding) if is_encoded else value

    try:
        _, metadata = read_file(file.open_binary(), metadataonly=True)
        limits.check_shape(file.name, metadata.number_rows or 0, metadata.number_columns or 0)
        data = _read_stata_numbers(file, metadata) if program == "Stata" else {}
        if names := [name for name in metadata.column_names if name not in data]:
            usecols = names if data else None
            data |= read_file(BufferedReader(file.open_binary()), usecols=usecols)[0]
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, *_PANDAS_ERRORS) as error:
        raise InputError(
            f"{file.name} cannot be read as a file of {program} ({str(error).rstrip('.')}). Set "
            "`encoding` if that is the cause, or save it again. If it is text, name it .csv.",
            key="path",
        ) from None
    columns = []
    for index, name in enumerate(metadata.column_names):
        values = _convert_values(data.pop(name), name, metadata, decode_value)
        value_labels = {
            format_value(decode_value(code)): normalize_text(decode_value(label))
            for code, label in metadata.variable_value_labels.get(name, {}).items()
            if label
        }
        columns.append(build_column(decode_value(name), values, index, value_labels=value_labels))
    return build_table(file.name, columns)


def _read_stata_numbers(file: DataFile, metadata: Any) -> dict[str, Any]:
    """Read the numeric columns with pandas, which is far faster but has no `encoding`."""
    options = {"convert_dates": False, "convert_categoricals": False, "iterator": True}
    types = metadata.readstat_variable_types
    with (
        warnings.catch_warnings(action="ignore"),
        pd.read_stata(BufferedReader(file.open_binary()), **options) as reader,
    ):
        pairs = zip(reader.variable_labels(), metadata.column_names, strict=True)
        names = {pandas_name: name for pandas_name, name in pairs if types[name] != "string"}
        return dict(reader.read(columns=list(names)).rename(columns=names).items())


def _convert_values(values: Any, name: str, metadata: Any, decode: Callable[[Any], Any]) -> Any:
    """Restore the storage type, and convert Stata's dates, which count periods from 1960."""
    storage_type = metadata.readstat_variable_types[name]
    if storage_type == "string":
        return list(map(decode, values))
    period = re.match(r"%-?(?:t([cCdwmqh])|d)", metadata.original_variable_types[name] or "")
    if period is None:
        return pa.array(values, pa.float32() if storage_type == "float" else None, from_pandas=True)
    steps, epoch = np.array(values, float), np.datetime64("1960")
    if period[1] == "w":  # 52 weeks in each year
        dates = epoch + (steps // 52).astype("m8[Y]") + (steps % 52 * 7).astype("m8[D]")
    else:
        unit, step_size = _STATA_PERIODS[(period[1] or "d").lower()]
        dates = epoch + (steps * step_size).astype(f"m8[{unit}]")
    return pa.array(dates.astype("M8[ms]"), from_pandas=True)
