"""Parsing of numbers, with thousands marks, accounting signs and units."""

import re
from collections.abc import Collection
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
lazy import pandas as pd

from irisbench.arrays import Bools, Floats
from irisbench.data.cells import DOT_MARKER
from irisbench.data.table import Column, cast_to_float64

DURATION_UNIT = "microseconds"
OTHER_MARK = {".": ",", ",": "."}

_PROBE_ROWS = 1_000
_PAIR = r"^(?P<first>[1-9]\d{0,2}|0) ?/ ?(?P<second>[1-9]\d{0,2}|0)$"
_DURATION = r"^(-?\d+ days?,? \+?)?\d+:\d\d:\d\d(\.\d+)?$"


class Numbers(NamedTuple):
    """The result of parsing a column as numbers."""

    values: Floats  # NaN where a cell is missing or invalid. Pairs have the shape (2, row_count).
    is_invalid: Bools  # the cell is neither a number in `unit` nor missing
    unit: str = ""
    has_thousands_mark: bool = False


def build_number_pattern(decimal_mark: str) -> str:
    """Return the RE2 pattern of a number with a sign, a currency and a unit, all optional."""
    mark = f"[{OTHER_MARK[decimal_mark]} '’]"
    grouped = rf"[1-9]\d{{0,2}}(?:{mark}\d{{3}})+|[1-9]\d?(?:{mark}\d\d)+{mark}\d{{3}}"
    digits = rf"(?:(?:{grouped}|\d+)(?:[{decimal_mark}]\d*)?|[{decimal_mark}]\d+)(?:[eE][-+]?\d+)?"
    prefix = r"(?P<sign>[-+(]?)(?P<currency>(?:[A-Z]{0,2}\p{Sc})?) ?(?P<inner_sign>-?)"
    suffix = r" ?(?P<unit>[%°\p{Sc}\pL][\pL/]{0,11}[23]?)?(?P<end>[-)]?)"
    return f"^{prefix}(?P<digits>{digits}){suffix}$"


def parse_numbers(column: Column, markers: Collection[str], decimal_mark: str) -> Numbers:
    """Parse `column`. A numeric marker such as `-999` also matches `-999.0` and typed values."""
    markers = column.add_labelled_codes(markers)
    value_type, is_invalid = column.values.type, np.zeros(len(column.values), bool)
    if pa.types.is_duration(value_type):
        microseconds = column.values.cast(pa.duration("us"), safe=False).cast(pa.int64())
        numbers = Numbers(np.asarray(cast_to_float64(microseconds)), is_invalid, DURATION_UNIT)
    elif column.is_numeric:
        numbers = Numbers(np.asarray(cast_to_float64(column.values)), is_invalid)
    else:
        column = _localize_typed_numbers(column, decimal_mark)
        values = _parse_plain(column.values, markers, decimal_mark) if column.is_text else None
        if values is None:
            numbers = _parse_formatted(column, markers, decimal_mark)
        else:
            numbers = Numbers(values, is_invalid)
    # Adding 0 turns -0 into 0, and copies an array that Arrow owns.
    values = np.add(numbers.values, 0.0, numbers.values if numbers.values.flags.writeable else None)
    for code in _parse_markers(tuple(markers), decimal_mark):
        values[values == code] = np.nan
    return Numbers(values, *numbers[1:])


def parse_pairs(column: Column, markers: Collection[str]) -> Numbers:
    """Parse cells such as `139/85` into two numbers."""
    texts, indices = column.distinct_texts
    texts, is_missing = clean_texts(texts, markers)
    parts = pc.extract_regex(texts, _PAIR).flatten()
    values = np.array([part.cast(pa.float64()).to_numpy(zero_copy_only=False) for part in parts])
    values[:, is_missing] = np.nan
    return Numbers(values[:, indices], (np.isnan(values[0]) & ~is_missing)[indices])


def parse_durations(column: Column, markers: Collection[str]) -> Numbers:
    """Parse cells such as `1 days 04:57:26`, as pandas and Python write durations."""
    texts, indices = column.distinct_texts
    texts, is_missing = clean_texts(texts, markers)
    texts = pc.if_else(pc.match_substring_regex(texts, _DURATION), texts, None)
    durations = pd.to_timedelta(texts.to_pylist(), errors="coerce")
    values = np.array(durations / pd.Timedelta(microseconds=1))
    return Numbers(values[indices], (np.isnan(values) & ~is_missing)[indices], DURATION_UNIT)


def normalize_numerals(texts: Any) -> Any:
    """Strip padding and quotes, and map full-width digits and typographic signs to ASCII."""
    texts = pc.utf8_trim(pc.utf8_trim_whitespace(pc.utf8_normalize(texts, "NFKC")), "'\" ")
    return pc.replace_substring_regex(texts, "[−–]", "-")


def normalize_unit(unit: str) -> str:
    """Return the key under which `KG` equals `kg`, and `years` equals `year`."""
    return re.sub(r"(?<=\w\w)s$", "", unit.casefold()) if len(unit) > 1 else unit


def is_currency(unit: str) -> bool:
    return re.fullmatch(r"[A-Z]{0,2}[^\w%°]", unit) is not None


def get_bounds(values: Floats) -> tuple[float, float]:
    """Return the minimum and the maximum of `values`, which are NaN only if all values are."""
    return float(np.fmin.reduce(values, None)), float(np.fmax.reduce(values, None))


def are_integers(values: Floats) -> bool:
    """Test whether `values`, ignoring NaN, have no fractional part."""
    return not (values > np.floor(values)).any()


def clean_texts(texts: pa.Array, markers: Collection[str]) -> tuple[pa.Array, Bools]:
    """Return the normalised `texts`, and the mask of the missing ones."""
    texts = normalize_numerals(texts)
    return texts, np.asarray(pc.is_in(texts, normalize_numerals(pa.array(["", *markers]))))


def match_texts(texts: Any, pattern: str) -> Bools:
    """Return the mask of the non-null Arrow `texts` in which the RE2 `pattern` occurs."""
    return np.asarray(pc.match_substring_regex(texts, pattern))


@cache
def _parse_markers(markers: tuple[str, ...], decimal_mark: str) -> list[float]:
    codes = []
    for marker in markers:
        with suppress(ValueError):
            codes.append(float(marker.replace(decimal_mark, ".")))
    return [code for code in codes if not np.isnan(code)]


def _localize_typed_numbers(column: Column, decimal_mark: str) -> Column:
    """Give the typed numbers of a mixed column the `decimal_mark` of its text."""
    if column.is_typed_number is None or decimal_mark == ".":
        return column
    localized = pc.replace_substring(column.values, ".", decimal_mark)
    return Column(column.header, pc.if_else(column.is_typed_number, localized, column.values))


def _parse_plain(texts: Any, markers: Collection[str], decimal_mark: str) -> Floats | None:
    """Parse with Arrow's cast. Returns None unless each cell is a plain number or missing."""
    # A cast that fails is slow, so the first rows of a long column are tried alone.
    is_long = len(texts) > _PROBE_ROWS
    if is_long and _parse_plain(texts[:_PROBE_ROWS], markers, decimal_mark) is None:
        return None
    with suppress(pa.ArrowInvalid):
        if decimal_mark == "." and not is_long:
            return np.asarray(texts.cast(pa.float64()))
    with suppress(pa.ArrowInvalid):
        texts = pc.ascii_trim_whitespace(texts)
        texts = pc.if_else(pc.is_in(texts, pa.array(["", *markers])), None, texts)
        if decimal_mark == ",":  # a point may be a thousands mark, so it must fail the cast
            texts = pc.replace_substring(pc.replace_substring(texts, ".", "_"), ",", ".")
        return np.asarray(texts.cast(pa.float64()))
    return None


def _parse_formatted(column: Column, markers: Collection[str], decimal_mark: str) -> Numbers:
    """Parse each distinct value. A number in any unit but the most frequent is invalid."""
    texts, indices = column.distinct_texts
    texts, is_missing = clean_texts(texts, markers)
    is_missing = is_missing | match_texts(texts, DOT_MARKER)
    parts = pc.extract_regex(texts, build_number_pattern(decimal_mark))
    sign, currency, inner_sign, digits, suffix, end = parts.flatten()

    signs = pc.binary_join_element_wise(sign, inner_sign, end, "")
    is_negative = np.asarray(pc.is_in(signs, pa.array(["-", "()"])))
    is_number = (is_negative | np.asarray(pc.is_in(signs, pa.array(["", "+"])))) & ~is_missing
    has_thousands_mark = bool(pc.any(pc.match_substring(digits, OTHER_MARK[decimal_mark])).as_py())
    digits = pc.replace_substring_regex(digits, f"[{OTHER_MARK[decimal_mark]} '’]", "")
    magnitudes = pc.replace_substring(digits, decimal_mark, ".").cast(pa.float64())
    values = magnitudes.to_numpy(zero_copy_only=False) * np.where(is_negative, -1, 1)

    encoded = pc.binary_join_element_wise(currency, suffix, "").fill_null("").dictionary_encode()
    units, unit_indices = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
    # Zero needs no unit, and an amount of money needs no currency in every row.
    is_bare = np.equal(units, "")[unit_indices]
    counts = np.bincount(indices) * (is_number & ~(is_bare & (values == 0)))
    unit = units[np.bincount(unit_indices, counts).argmax()] if counts.any() else ""
    has_unit = np.array([normalize_unit(other) == normalize_unit(unit) for other in units])
    is_number &= has_unit[unit_indices] | (is_bare & (is_currency(unit) | (values == 0)))
    values[~is_number] = np.nan
    return Numbers(values[indices], (~is_number & ~is_missing)[indices], unit, has_thousands_mark)
