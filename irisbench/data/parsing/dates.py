"""Recognition of dates and times from their values, and conversion to days since 1970."""

import warnings
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
lazy import pandas as pd

from irisbench.arrays import Bools, Floats
from irisbench.data.parsing.numbers import clean_texts, match_texts
from irisbench.data.schema import ColumnKind
from irisbench.data.table import Column

_MONTH = (
    "(jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_YEAR = r"(?:[12]\d{3}|9999)"
_MONTH_NUMBER = "(?:0?[1-9]|1[0-2])"
_DAY = r"(?:0?[1-9]|[12]\d|3[01])"
_ORDINAL = rf"{_DAY}(?:st|nd|rd|th|\.)?"
_TIME = (
    r"(?:[01]?\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:[.,]\d+)?)?(?: ?[ap]\.?m\.?)?"
    r"(?: ?(?:z|utc|gmt))?(?: ?[-+]\d\d?(?::?\d\d)?)?"
)
_YEAR_LAST = rf"^(?P<first>{_DAY})(?P<mark>[-/.])(?P<second>{_DAY})[-/.](?P<year>{_YEAR}|\d\d)\b"
_DATE_FORMS = [
    rf"{_YEAR}[-/.]{_MONTH_NUMBER}[-/.]{_DAY}",
    r"(?:19|20)\d\d[-/](?:0[1-9]|1[0-2])",
    rf"{_MONTH_NUMBER}/(?:19|20)\d\d",
    *(
        rf"(?:{_DAY}{m}{_MONTH_NUMBER}|{_MONTH_NUMBER}{m}{_DAY}){m}(?:{_YEAR}|\d\d)"
        for m in ("-", "/", r"\.")
    ),
    rf"{_ORDINAL}[- /]?{_MONTH}[- /,]*(?:{_YEAR}|\d\d)",
    rf"{_MONTH}[- ](?:{_ORDINAL}[-, ]+)?(?:{_TIME} )?{_YEAR}",
    rf"{_YEAR}[- ]{_MONTH}(?:[- ]{_DAY})?",
]
_DATE = rf"^(?:(?:{'|'.join(_DATE_FORMS)})(?:,?[ t]{_TIME})?|{_TIME})$"
# Forms that version numbers (2.1.14), blends (10-26-26) and ratios (1:20) also have.
_WEAK_DATE = r"^(\d\d?[-.]\d\d?[-.]\d\d|\d\d?:\d\d)$"
_MAX_WEAK_LEVELS = 12
# Rewrites of the spellings that pandas rejects or misreads, as RE2 patterns and replacements.
_REWRITES = [
    (r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ", ""),
    (r"^(\d{4}) ?[年년] ?(\d\d?) ?[月월]$", r"\1-\2-1"),
    (r"^(\d{4}) ?[年년.] ?(\d\d?) ?[月월.] ?(\d\d?) ?[日일.]", r"\1-\2-\3"),
    (r"^q([1-4])[- /]?(\d{4})$", r"\2q\1"),
    *((rf"^(\d{{4}})[- ]?q{quarter + 1}$", rf"\1-{3 * quarter + 1}-1") for quarter in range(4)),
    (rf"^{_MONTH}-(\d\d)$", r"1 \1 \2"),
    (r"([a-z]\d{4}):", r"\1 "),  # SAS: 15JAN2024:10:00:00
    (r"(gmt|utc) ?([-+]\d)", r"\2"),  # dateutil reads GMT+8 as POSIX does, which is UTC-8
]
_SAMPLE_ROWS = 1_000


def is_datetime(column: Column, markers: Collection[str]) -> bool:
    """Test whether the file declares dates, or over 80% of the first values are dates."""
    if column.kind == ColumnKind.DATETIME or not column.is_text:
        return column.kind == ColumnKind.DATETIME
    texts, indices = column.distinct_texts
    texts, is_missing = clean_texts(texts[:_SAMPLE_ROWS], markers)
    if not match_texts(texts, r"\d.*\d").any():
        return False
    is_date = match_texts(_rewrite_dates(texts), _DATE) & ~is_missing
    is_weak = match_texts(texts, _WEAK_DATE)[is_date].all()
    if is_weak and (is_date.sum() <= _MAX_WEAK_LEVELS or (is_date | is_missing).mean() < 0.95):
        return False
    counts = np.bincount(indices)[:_SAMPLE_ROWS]
    return bool(counts[is_date].sum() > 0.8 * counts[~is_missing].sum())


def parse_dates(
    column: Column, markers: Collection[str], day_first: bool | None
) -> tuple[Floats, Bools]:
    """Return the days since 1970, and the mask of the cells that are neither dates nor missing."""
    if pa.types.is_timestamp(column.values.type) or pa.types.is_date(column.values.type):
        return _to_days(column.values.to_numpy()), np.zeros(len(column.values), bool)
    texts, indices = column.distinct_texts
    texts, is_missing = clean_texts(texts, markers)
    texts = _rewrite_dates(texts)
    texts = pc.if_else(match_texts(texts, _DATE + r"|^\d{8}(t\d+z?)?$") & ~is_missing, texts, None)
    texts = pc.replace_substring_regex(texts, _YEAR_LAST, r"\3/\1/\4" if day_first else r"\1/\3/\4")
    texts = pc.replace_substring_regex(texts, r"^\d\d?:", r"1970-01-01 \0")
    series, days = pc.utf8_upper(texts).to_pandas(), np.full(len(texts), np.nan)
    for date_format in ("ISO8601", None, "mixed"):  # from fast to general; None infers one format
        if (is_pending := np.isnan(days) & series.notna().to_numpy()).any():
            with warnings.catch_warnings(action="ignore"), suppress(ValueError):
                dates = pd.to_datetime(
                    series[is_pending], format=date_format, utc=True, errors="coerce"
                )
                days[is_pending] = _to_days(dates.dt.tz_localize(None).to_numpy())
    return days[indices], (np.isnan(days) & ~is_missing)[indices]


def infer_day_first(column: Column, expected: bool | None = None) -> bool | None:
    """Return whether 01/02/2024 is in February, or None if no date has that form.

    Raises InputError if no date shows the order, or one contradicts `expected` or another date.
    """
    if not column.is_text:
        return expected
    texts, indices = column.distinct_texts
    parts = pc.extract_regex(_rewrite_dates(clean_texts(texts, ())[0]), _YEAR_LAST)
    first, mark, second, _ = parts.flatten()
    first, second = (part.cast(pa.int8()).fill_null(0).to_numpy() for part in (first, second))
    is_month_first = second > 12
    is_day_first = (first > 12) | (match_texts(mark.fill_null(""), r"\.") & ~is_month_first)
    if expected is None and (is_day_first.any() or is_month_first.any()):
        expected = bool(is_day_first.any())
    if expected is None:
        is_invalid, cause = first != second, "the day or the month may be first"
    else:
        is_invalid = is_month_first if expected else is_day_first
        cause = f"other rows have the {'day' if expected else 'month'} first"
    column.reject_cells(is_invalid[indices], f"is ambiguous: {cause}. Write dates like 2024-01-31.")
    return expected


def _rewrite_dates(texts: pa.Array) -> pa.Array:
    texts = pc.replace_substring_regex(pc.utf8_lower(texts), r"\s\s+", " ")
    for pattern, replacement in _REWRITES:
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    return texts


def _to_days(dates: Any) -> Floats:
    dates = dates.astype("M8[us]") if dates.dtype == "M8[ns]" else dates  # exact as a float64
    return np.array((dates - np.datetime64(0, "D")) / np.timedelta64(1, "D"))
