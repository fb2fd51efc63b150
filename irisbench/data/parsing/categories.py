"""Coding of values as categories, and matching of their spellings."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from irisbench.arrays import Bools, Ints
from irisbench.data.cells import (
    DEFAULT_MISSING_MARKERS,
    DOT_MARKER,
    format_value,
    normalize_text,
    quote_value,
)
from irisbench.data.dataset import Note
from irisbench.data.schema import ColumnSchema
from irisbench.data.table import Column
from irisbench.errors import InputError
from irisbench.text import counted, listed

_MAX_CODE_LEVELS = 12
_PANDAS_MISSING_MARKERS = {*DEFAULT_MISSING_MARKERS, "None"} - {"?"}


class Categories(NamedTuple):
    """The distinct values of a column, and each row's index into them."""

    levels: tuple[str | None, ...]  # in order of first appearance; None is the missing value
    codes: Ints

    @property
    def counts(self) -> Ints:
        return np.bincount(self.codes, minlength=len(self.levels))

    @property
    def is_missing(self) -> Bools:
        return np.array([level is None for level in self.levels])[self.codes]

    def map_levels(
        self, levels: Iterable[str | None], known: Iterable[str | None] = ()
    ) -> Categories:
        """Rename the levels, and merge those that become equal. `known` levels keep their codes."""
        code_by_level = {level: code for code, level in enumerate(known)}
        codes = np.array([code_by_level.setdefault(level, len(code_by_level)) for level in levels])
        return Categories(tuple(code_by_level), codes[self.codes])


def parse_categories(column: Column, markers: Collection[str]) -> Categories:
    """Code the normalised values of `column`, without applying its value labels."""
    texts, indices = column.distinct_texts
    missing_texts = {"", *column.add_labelled_codes(markers)}
    levels = map(normalize_text, texts.to_pylist())
    return Categories((), indices).map_levels(
        None if text in missing_texts else text for text in levels
    )


def apply_value_labels(categories: Categories, labels: Mapping[str, str]) -> Categories | None:
    """Replace the codes by their `labels`. Returns None unless every code has one."""
    if not labels or not set(categories.levels) <= {None, *labels}:
        return None
    return categories.map_levels(level and labels[level] for level in categories.levels)


def merge_spellings(
    column: Column, categories: Categories, letter_case: str | None
) -> tuple[Categories, list[Note]]:
    """Merge levels that have one `fold_case` into the most frequent of them.

    If `letter_case` is None, raises InputError where the case may carry meaning, as in Aa and AA.
    """
    spellings: dict[str | None, dict[str, int]] = {}
    for level, count in zip(categories.levels, categories.counts.tolist(), strict=True):
        if level is not None and letter_case != "keep":
            spellings.setdefault(fold_case(level), {})[level] = count
    replacements: dict[str | None, str] = {}
    variants = [counts for counts in spellings.values() if len(counts) > 1]
    # Among many levels, such as initials, the rare spellings are judged together.
    are_typos = len(spellings) > _MAX_CODE_LEVELS and _are_variants_rare(variants)
    for counts in variants:
        common, *others = sorted(counts, key=counts.__getitem__, reverse=True)
        replacements |= dict.fromkeys(others, common)
        if letter_case is None and not are_typos and _is_case_significant(counts):
            row = np.argmax(categories.codes == categories.levels.index(others[-1]))
            raise InputError(
                f"{column.describe_cell(int(row))} ({counted(counts[others[-1]], 'row')}) and "
                f"{quote_value(common)} ({counted(counts[common], 'row')}) differ only in letter "
                "case. Set `letter_case: merge` if they are the same, or else `letter_case: keep`.",
                key="letter_case",
                settings={"letter_case": "merge"},
            )
    if not replacements:
        return categories, []
    pairs = (f"{quote_value(old or '')} as {quote_value(new)}" for old, new in replacements.items())
    text = f"In '{column.name}', read {listed(pairs, 4)}. `letter_case: keep` separates them."
    merged = categories.map_levels(replacements.get(level, level) for level in categories.levels)
    return merged, [] if letter_case else [Note("spelling", text, column=column.name)]


def match_levels(
    column: Column, schema: ColumnSchema, letter_case: str | None, *, is_frame: bool = False
) -> Categories:
    """Code `column` by `schema.levels`, in any spelling. Unseen levels get the following codes.

    `is_frame` marks a DataFrame, in which pandas has read a level such as `None` as missing.
    """
    known_levels = set(schema.levels)
    levels_by_key: dict[str, list[str]] = {}
    for level in filter(None, schema.levels):
        levels_by_key.setdefault(_get_level_key(level, letter_case), []).append(level)

    def find_level(text: str) -> str | None:
        matches = levels_by_key.get(_get_level_key(text, letter_case), [])
        return text if text in known_levels else matches[0] if len(matches) == 1 else None

    categories = parse_categories(column, schema.missing_markers)
    texts = list(filter(None, categories.levels))
    labels = _resolve_value_labels(column, categories, schema)
    # Codes and labels are never mixed: with labels such as 4, 6 and 8, a code may equal a level.
    label_count = sum(find_level(labels.get(text, text)) is not None for text in texts)
    if not schema.value_labels and label_count < sum(map(bool, map(find_level, texts))):
        labels = {}
    lost_levels = [level for level in schema.levels if level in _PANDAS_MISSING_MARKERS]

    def match_level(text: str | None) -> str | None:
        if text is None:
            return lost_levels[0] if is_frame and lost_levels and None not in known_levels else None
        text = labels.get(text, text)
        if text in schema.missing_markers:
            return None
        is_dot = schema.missing_markers and re.match(DOT_MARKER, text)  # a target has no markers
        return find_level(text) or (None if is_dot else text)

    return categories.map_levels(map(match_level, categories.levels), schema.levels)


def _resolve_value_labels(
    column: Column, categories: Categories, schema: ColumnSchema
) -> Mapping[str, str]:
    """Return the labels of the codes in `column`: its own, or else those of the main file."""
    if not schema.value_labels:
        return column.value_labels
    labels, clashes = {}, []
    for text in filter(None, categories.levels):
        key = _get_level_key(text, "keep")
        if text in column.value_labels or key not in schema.value_labels:
            continue
        if {text, key}.isdisjoint(schema.levels):
            labels[text] = schema.value_labels[key]
        elif schema.value_labels[key] not in (text, key):
            clashes.append(categories.levels.index(text))
    if labels:
        problem = "may be a code or a value label of the training data. Write the labels."
        column.reject_cells(np.isin(categories.codes, clashes), problem, "test_path")
    return {**labels, **column.value_labels}


def fold_case(text: str) -> str:
    """Remove differences of letter case, letter width, and a final `.` or `.0`."""
    return re.sub(r"(?<=\w)\.$|(?<=\d)\.0$", "", unicodedata.normalize("NFKC", text).casefold())


def _get_level_key(text: str, letter_case: str | None) -> str:
    """Return a key that survives retyping by a spreadsheet: `01` to 1, `true` to TRUE or 1."""
    if re.fullmatch(r"[-+]?[0-9]+([.,][0-9]+)?", text):
        return format_value(Decimal(text.replace(",", ".")))
    booleans = {"true": "1", "false": "0"}
    return booleans.get(text.casefold(), text if letter_case == "keep" else fold_case(text))


def _are_variants_rare(variants: Collection[Mapping[str, int]]) -> bool:
    """Test whether the most frequent spellings have ten times as many rows as the others."""
    common_count = sum(max(counts.values()) for counts in variants)
    return 11 * common_count >= 10 * sum(sum(counts.values()) for counts in variants)


def _is_case_significant(counts: Mapping[str, int]) -> bool:
    """Test whether the spellings in `counts` may be distinct codes, and not typing variants."""
    words = {
        re.sub(r"[\W\d_]+", " ", unicodedata.normalize("NFKC", text)).strip() for text in counts
    }
    is_typo = sum(counts.values()) - max(counts.values()) <= 2 and _are_variants_rare([counts])
    letters = min(words).casefold()
    are_regular = [
        all(part in (part.lower(), part.upper(), part.title()) for part in word.split())
        for word in words
    ]
    # A genotype such as AaBb repeats each letter, and a haplotype such as cDE is short.
    is_long_word = len(set(letters)) > max(3, len(letters) / 2) and any(are_regular)
    is_word = (len(set(letters)) > 1 or letters in ("m", "f", "y", "n")) and all(are_regular)
    return len(words) > 1 and not (is_typo or is_word or is_long_word)
