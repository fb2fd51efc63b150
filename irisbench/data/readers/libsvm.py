"""LIBSVM (SVMlight) text. The label is the column `c1`, and feature n is the column c(n + 1)."""

import re
from collections.abc import Iterable, Iterator
from io import BytesIO
from itertools import islice

import numpy as np
import pyarrow as pa
lazy from sklearn.datasets import load_svmlight_file

from irisbench.data import limits
from irisbench.data.readers.files import DataFile
from irisbench.data.table import Column, Table, build_table
from irisbench.errors import InputError
from irisbench.suite.source import Source

_NUMBER = r"[-+]?(?:[\d.]+(?:e[-+]?\d+)?|nan|inf)"
_LABEL = r"[\w.+-]+|\d+(?:,\d+)+"  # includes words and lists, so that a message can name them
_ROW = re.compile(rf"(?:(?P<label>{_LABEL})(?:\s+|$))?(?:(?:qid|\d+):{_NUMBER}(?:\s+|$))*+", re.I)
_TIMES_OF_DAY = re.compile(r"\S*(\s+[0-2]?\d:[0-5]\d)*")
_SAMPLE_ROWS = 50


def is_libsvm(lines: Iterable[str]) -> bool:
    """Test whether most lines are a label and `index:value` pairs that are not times of day."""
    rows = [text for _, text in islice(_iter_rows(lines), _SAMPLE_ROWS)]
    matching = [text for text in rows if _ROW.fullmatch(text)]
    return (
        len(matching) > 0.8 * len(rows)
        and rows[0] in matching
        and not all(_TIMES_OF_DAY.fullmatch(text) for text in matching if ":" in text)
    )


def read_libsvm(file: DataFile, source: Source) -> Table:
    text = file.read_text(source.encoding)
    try:
        # Detection of the first index could differ between a file and its test file.
        X, y, queries = load_svmlight_file(BytesIO(text.encode()), zero_based=True, query_id=True)
    except (ValueError, OverflowError) as error:
        raise _build_error(file.name, text, error) from None
    start = 0 if 0 in X.indices else 1
    width = max(X.shape[1], len(source.columns or ()) - 1 + start - bool(len(queries)))
    limits.check_shape(file.name, len(y), width + 1 - start)
    X.resize(len(y), width)

    names = [f"c{index + 1 if index else 0}" for index in range(start, width)]
    arrays = {"c1": y, **dict(zip(names, X.toarray(order="F").T[start:], strict=True))}
    arrays |= {"qid": queries} if len(queries) == len(y) else {}
    columns = [
        Column(name, pa.chunked_array([np.ascontiguousarray(values)]), index)
        for index, (name, values) in enumerate(arrays.items())
    ]
    table = build_table(file.name, columns)
    table.has_header, table.target, table.is_sparse = False, "c1", True
    if "qid" in arrays:
        table.update_column("qid", exclusion="a query id")
    return table


def _iter_rows(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Yield the line number and the text of each line that is not blank or a comment."""
    texts = enumerate((line.partition("#")[0].strip() for line in lines), 1)
    return ((line, text) for line, text in texts if text)


def _build_error(origin: str, text: str, error: Exception) -> InputError:
    location, cause = origin, str(error).rstrip(".")
    for line, row in _iter_rows(text.split("\n")):
        match = _ROW.fullmatch(row)
        indices = [int(index) for index in re.findall(r"\s(\d{1,18}):", row)]
        if not match or not re.fullmatch(_NUMBER, match["label"] or "", re.I):
            cause = "A row is one number as its label, and then pairs such as 3:0.5"
        elif indices != sorted(set(indices)):
            cause = "The feature indices of a row must be distinct and in ascending order"
        else:
            continue
        location = f"{origin}, line {line},"
        break
    message = f"{location} cannot be read as LIBSVM. {cause}. Correct it, or save the file as CSV."
    return InputError(message, key="path")
