"""Inference of a column's schema from its values in the main file. Names are never evidence."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from irisbench.arrays import Floats, Ints
from irisbench.data.cells import format_value, quote_value
from irisbench.data.conversion import convert_dates, reject_invalid_numbers
from irisbench.data.dataset import Note
from irisbench.data.parsing.categories import (
    Categories,
    apply_value_labels,
    merge_spellings,
    parse_categories,
)
from irisbench.data.parsing.dates import infer_day_first, is_datetime
from irisbench.data.parsing.numbers import (
    OTHER_MARK,
    Numbers,
    are_integers,
    get_bounds,
    match_texts,
    parse_durations,
    parse_numbers,
    parse_pairs,
)
from irisbench.data.parsing.sentinels import find_sentinels, replace_sentinels
from irisbench.data.schema import ColumnKind, ColumnSchema, NumberFormat
from irisbench.data.table import Column
from irisbench.text import listed

_HEAD_ROWS = 10_000
_DISTINCT_SHARE = 0.9
_MAX_FEW_LEVELS = 12
_MAX_EXACT_INTEGER = 2**53
_RANGE = re.compile(r"[<>≤≥+]|\d ?(-|to) ?\d|\b(more|less|over|under|plus)\b", re.I)  # `10+ years`
_EXTENDED_CODE = re.compile(r"(\d{4,})-(\d+)")  # such as the ZIP+4 code 12345-6789
_LETTERED_NUMBER = re.compile(r"[A-Z]+-?\d{3,}|\d+[a-dA-D]")  # such as C536379 or 207a
_SERIAL_NUMBER = re.compile(r"[A-Za-z]+[-_]?\d+|\d+[a-dA-D]|\d{3,}([A-Z]|[-_/]\w+)")


class ColumnOptions(NamedTuple):
    """The dataset keys that apply to one column."""

    markers: tuple[str, ...]
    decimal_mark: str = "."
    letter_case: str | None = None
    is_kept: bool = False
    is_categorical: bool = False
    has_default_markers: bool = True  # `NA` is a marker only by default
    detects_sentinels: bool = True


class InferredColumn(NamedTuple):
    """A column's schema with its converted values, or with the reason why it is no feature."""

    schema: ColumnSchema
    values: Floats | None = None  # of shape (row_count,), or (2, row_count) for pairs
    notes: Sequence[Note] = ()
    exclusion: str | None = None


def infer_column(column: Column, options: ColumnOptions) -> InferredColumn:
    """Decide the kind and the format of `column`, and convert it if it is a feature."""
    if pa.types.is_nested(column.values.type):
        return _exclude_column(column, ColumnKind.TEXT, "neither numbers nor text")
    if options.is_categorical:
        return infer_categorical(column, options)
    if not options.is_kept and (inferred := _exclude_by_head(column, options)):
        return inferred
    if column.kind == ColumnKind.DATETIME:
        return infer_datetime(column, options)
    numbers = None
    if not _is_nominal(column, options):
        numbers = parse_numbers(column, options.markers, options.decimal_mark)
        if not numbers.is_invalid.any() and not _has_long_codes(column, numbers, options):
            return infer_numeric(column, numbers, options)
    if is_datetime(column, options.markers):
        return infer_datetime(column, options)
    categories = parse_categories(column, options.markers)
    if numbers and (measurements := _find_measurements(column, numbers, categories, options)):
        return infer_numeric(column, measurements, options)
    if not options.is_kept and (reason := _get_text_reason(categories)):
        return _exclude_column(column, ColumnKind.TEXT, reason)
    inferred = infer_categorical(column, options, categories)
    if numbers and numbers.is_invalid.any() and _is_mostly_valid(numbers) and not numbers.unit:
        word = quote_value(categories.levels[categories.codes[numbers.is_invalid.argmax()]] or "")
        text = (
            f"'{column.name}' mixes numbers with words such as {word}, and was read as categories. "
            "If the words stand for a missing value, list them in `missing`."
        )
        note = Note("mixed", text, "warning", column.name)
        return inferred._replace(notes=[*inferred.notes, note])
    return inferred


def infer_categorical(
    column: Column, options: ColumnOptions, categories: Categories | None = None
) -> InferredColumn:
    """Infer the levels of `column`. `categories` is its `parse_categories`, if already computed."""
    markers = options.markers
    categories = categories or parse_categories(column, markers)
    codes = [level for level in categories.levels if level is not None]
    are_letter_pairs = codes and all(re.fullmatch("[A-Z]{2}", code) for code in codes)
    if are_letter_pairs and options.has_default_markers:  # NA is North America or Namibia
        markers = tuple(marker for marker in markers if marker != "NA")
        categories = parse_categories(column, markers)
    labelled = apply_value_labels(categories, column.value_labels)
    categories, notes = merge_spellings(column, labelled or categories, options.letter_case)
    schema = ColumnSchema(
        column.name,
        ColumnKind.CATEGORICAL,
        tuple(column.add_labelled_codes(markers)),
        int(np.count_nonzero(categories.is_missing)),
        levels=categories.levels,
        value_labels=dict(column.value_labels) if labelled else {},
    )
    return InferredColumn(schema, categories.codes.astype(np.float64), notes)


def _is_nominal(column: Column, options: ColumnOptions) -> bool:
    """Test whether `column` is declared categorical, has a label for each code, or has no digit."""
    if column.kind == ColumnKind.CATEGORICAL:
        return True
    if labels := column.value_labels:
        return apply_value_labels(parse_categories(column, options.markers), labels) is not None
    # The first rows show most numeric columns, which are slow to deduplicate.
    if not column.is_text or match_texts(column.values[:100].fill_null(""), r"\pN").any():
        return False
    return not match_texts(column.distinct_texts[0], r"\pN").any()


def _exclude_column(column: Column, kind: ColumnKind, reason: str) -> InferredColumn:
    return InferredColumn(ColumnSchema(column.name, kind), exclusion=reason)


def _exclude_by_head(column: Column, options: ColumnOptions) -> InferredColumn | None:
    """Exclude a column from its first rows, which avoids parsing a million distinct strings."""
    head = column.get_head(1_000) if column.is_unnamed else None
    if head and parse_categories(head, options.markers).is_missing.mean() > 0.5:
        return _exclude_column(column, ColumnKind.TEXT, "unnamed and mostly empty")
    if not column.is_text or len(column.values) <= _HEAD_ROWS:
        return None
    head = column.get_head(_HEAD_ROWS)
    if len(head.distinct_texts[0]) <= _HEAD_ROWS / 2:
        return None
    numbers = parse_numbers(head, options.markers, options.decimal_mark)
    if numbers.is_invalid.mean() <= 0.5:
        return None
    if is_datetime(head, options.markers):
        return _exclude_column(column, ColumnKind.DATETIME, "a date or time")
    categories = parse_categories(head, options.markers)
    if _find_measurements(head, numbers, categories, options):
        return None
    # With many categories, few values repeat within the first rows.
    is_distinct = pc.count_distinct(column.values).as_py() >= _DISTINCT_SHARE * len(column.values)
    reason = _get_text_reason(categories) if is_distinct else None
    return _exclude_column(column, ColumnKind.TEXT, reason) if reason else None


def infer_datetime(column: Column, options: ColumnOptions) -> InferredColumn:
    if not options.is_kept:
        return _exclude_column(column, ColumnKind.DATETIME, "a date or time")
    day_first = infer_day_first(column)
    schema = ColumnSchema(column.name, ColumnKind.DATETIME, options.markers, day_first=day_first)
    days = convert_dates(column, schema)
    return InferredColumn(replace(schema, missing_count=int(np.isnan(days).sum())), days)


def infer_numeric(column: Column, numbers: Numbers, options: ColumnOptions) -> InferredColumn:
    name, values, markers, notes = column.name, numbers.values, options.markers, []
    low, high = get_bounds(values)
    if np.isinf(high - low) or numbers.is_invalid.any():
        reject_invalid_numbers(column, numbers, is_main_file=True)
    if np.isnan(low) and not options.is_kept:
        return _exclude_column(column, ColumnKind.NUMERIC, "empty")
    detects_sentinels = options.detects_sentinels and values.ndim == 1
    if detects_sentinels and (sentinels := find_sentinels(values)):
        notes.append(replace_sentinels(name, values, sentinels))
        low, high = get_bounds(values)
        markers += tuple(map(format_value, sentinels))
    if numbers.unit or values.ndim == 2:
        form = f"numbers, in the unit '{numbers.unit}'" if numbers.unit else "two numbers"
        notes.append(Note("unit", f"'{name}' was read as {form}.", column=name))
    if labels := [f"{code} is {quote_value(label)}" for code, label in column.value_labels.items()]:
        text = (
            f"'{name}' keeps its codes, since only some have a label: {listed(labels, 4)}. "
            "List any that stands for a missing value in `missing`."
        )
        notes.append(Note("layout", text, "warning", name))
    marks = "" if are_integers(values[..., :1_000]) else options.decimal_mark
    number_format = NumberFormat(
        numbers.unit,
        marks + (OTHER_MARK[options.decimal_mark] if numbers.has_thousands_mark else ""),
        bounds=(0.0, 0.0) if np.isnan(low) else (low, high),
        stores_fractions=numbers.unit == "%" and column.is_typed_number is not None,
        is_pair=values.ndim == 2,
    )
    missing_count = int(np.count_nonzero(np.isnan(values))) // values.ndim
    markers = tuple(column.add_labelled_codes(markers))
    schema = ColumnSchema(
        name,
        ColumnKind.NUMERIC,
        markers,
        missing_count,
        number_format,
        value_labels=dict(column.value_labels),
        detects_sentinels=detects_sentinels,
    )
    return InferredColumn(schema, values, notes)


def _has_long_codes(column: Column, numbers: Numbers, options: ColumnOptions) -> bool:
    """Test for integers that a float64 cannot distinguish, which are codes and not quantities."""
    if pa.types.is_floating(column.values.type) or numbers.unit:
        return False
    if not (np.abs(numbers.values) >= _MAX_EXACT_INTEGER).any():
        return False
    categories = parse_categories(column, options.markers)
    are_digits = all(level.lstrip("-").isdecimal() for level in filter(None, categories.levels))
    return are_digits and not (options.is_kept and _get_text_reason(categories))


def _find_measurements(
    column: Column, numbers: Numbers, categories: Categories, options: ColumnOptions
) -> Numbers | None:
    """Return the numbers of a column with invalid cells, unless its values are levels or codes."""
    invalid_codes = np.unique(categories.codes[numbers.is_invalid])
    words = [categories.levels[code] or "" for code in invalid_codes]
    sample, compound = "\n".join(words[:100]), None
    if re.search(r"\d days?,? \+?\d+:", sample):
        compound = parse_durations(column, options.markers)
    elif len(words) > _MAX_FEW_LEVELS and "/" in sample:
        pairs = parse_pairs(column, options.markers)
        # A part that never exceeds 12 may be a month, as in 8/29 and 1/86.
        compound = pairs if (pairs.values > 12).any(axis=1).all() else None
    if compound:
        stray_count = len(np.unique(categories.codes[compound.is_invalid]))
        if stray_count <= min(3, len(words) // _MAX_FEW_LEVELS):
            return compound
    word_counts = categories.counts[invalid_codes]
    return numbers if words and _are_typos(numbers, words, word_counts) else None


def _are_typos(numbers: Numbers, words: list[str], word_counts: Ints) -> bool:
    """Test whether the `words` among `numbers` are errors, and not levels or codes."""
    values = np.unique(numbers.values[np.isfinite(numbers.values)])
    if not len(values) or numbers.unit in ("st", "nd", "rd", "th"):
        return False
    if _are_levels(numbers, len(values), words, word_counts):
        return False
    if not _is_mostly_valid(numbers):
        return len(values) > 10 and len(words) <= 3  # such as `unknown` in most rows
    if not are_integers(values):
        return True
    are_ranges = len(values) <= 2 * _MAX_FEW_LEVELS and all(map(_RANGE.search, words))
    extensions = map(_EXTENDED_CODE.fullmatch, words)
    are_extended = all(match and len(match[1]) > len(match[2]) for match in extensions)
    is_distinct = len(values) >= _DISTINCT_SHARE * np.count_nonzero(~np.isnan(numbers.values))
    pattern = _SERIAL_NUMBER if is_distinct else _LETTERED_NUMBER
    are_serials = not numbers.unit and all(map(pattern.fullmatch, words))
    are_codes = len(words) > 20 and numbers.is_invalid.mean() >= 0.1
    return not (are_ranges or are_extended or are_serials or are_codes)


def _are_levels(numbers: Numbers, value_count: int, words: list[str], word_counts: Ints) -> bool:
    """Test whether the numbers are a few recurring levels, and the `words` are further ones."""
    number_count = np.count_nonzero(~np.isnan(numbers.values))
    if value_count > _MAX_FEW_LEVELS or number_count < 2 * value_count:
        return False
    are_frequent = word_counts.min() >= 3 and numbers.is_invalid.mean() >= 0.05
    if value_count <= 6 and are_integers(numbers.values) and (are_frequent or numbers.unit):
        return True
    # A rare word beside two numbers may spell one of them, as `true` does beside 0 and 1.
    pattern = r"[^\W\d_]" if are_frequent else r"^[^\W\d_]{4,}(?:[ -]\w+)*$"
    return value_count > 2 and all(re.search(pattern, word) for word in words)


def _is_mostly_valid(numbers: Numbers) -> bool:
    return bool(np.count_nonzero(~np.isnan(numbers.values)) >= numbers.is_invalid.sum())


def _get_text_reason(categories: Categories) -> str | None:
    """Return why the values are text and not categories, or None if they are categories."""
    levels = [level for level in categories.levels if level is not None]
    if not levels:
        return "empty"
    counts = categories.counts[[level is not None for level in categories.levels]]
    distinct_share = len(levels) / counts.sum()
    word_count = np.mean([level.count(" ") + 1 for level in levels[:1_000]])
    if distinct_share >= _DISTINCT_SHARE and len(levels) > 2:
        return "free text" if word_count > 3 else "an identifier"
    if len(levels) <= 50:
        return None
    if word_count > 6 or (word_count > 3 and distinct_share > 0.5):
        return "free text"
    repeated_share = counts[counts > 1].sum() / counts.sum()
    return "values that seldom repeat" if distinct_share > 0.5 and repeated_share < 0.6 else None
