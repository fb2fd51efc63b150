"""What `report_rows: false` keeps off the page: rare levels, and values that notes quote."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from irisbench.arrays import Ints
from irisbench.data.dataset import Dataset, Note

MIN_LEVEL_ROWS = 10
_PLACEHOLDER = "[hidden]"
_QUOTED = re.compile(r"(?<!\w)'(.+?)'(?!\w)")


def count_levels(dataset: Dataset, rows: Ints | slice) -> Iterator[tuple[str, str | None, int]]:
    """Yield (feature, level, its count in `rows`). The level None is the missing value."""
    for index, feature in enumerate(dataset.features):
        if feature.categories is not None:
            codes = dataset.X[rows, index]
            counts = np.bincount(codes[codes >= 0].astype(int), minlength=len(feature.categories))
            for level, count in zip(feature.categories, counts.tolist(), strict=True):
                yield feature.name, level, count


def redact_notes(dataset: Dataset) -> list[Note]:
    """Return the notes without rare levels, or quoted text that could be a row's value."""
    counts = [(level, count) for _, level, count in count_levels(dataset, slice(None)) if level]
    public = {
        dataset.target,
        *dataset.labels,
        *dataset.left_out,
        *dataset.subgroups,
        *(feature.name for feature in dataset.features),
        *(level for level, count in counts if count >= MIN_LEVEL_ROWS),
    }
    # An unquoted number or letter in a note is part of the sentence, such as a count.
    rare = {level for level, _ in counts if len(level) > 2 and not level.isdecimal()} - public

    def redact(text: str) -> str:
        text = _QUOTED.sub(lambda match: match[0] if match[1] in public else _PLACEHOLDER, text)
        for level in sorted((level for level in rare if level in text), key=len, reverse=True):
            text = re.sub(rf"(?<!\w){re.escape(level)}(?!\w)", _PLACEHOLDER, text)
        return text

    return [replace(note, text=redact(note.text)) for note in dataset.notes]
