"""Which of a dataset's two classes is the positive one."""

import re
import unicodedata
from dataclasses import replace

import numpy as np

from irisbench.data.cells import format_yaml
from irisbench.data.dataset import Dataset, Note
from irisbench.data.labels import get_class_code
from irisbench.errors import InputError
from irisbench.text import natural_key, normalize_words

# Pairs of labels of which the second is positive by convention.
_SIGNED_PAIRS = {
    *(("0", "1"), ("-1", "1"), ("-", "+"), ("no", "yes"), ("n", "y"), ("false", "true")),
    *(("f", "t"), ("negative", "positive"), ("neg", "pos"), ("n", "p")),
}
_CONTROL = re.compile(
    r"(healthy |normal )?(controls?|ctrl|healthy|normal|benign|negative|absent|none|placebo"
    r"|well|legit|legitimate|genuine|ham|un(affected|infected|exposed|treated))"
    r"( (group|tissue|subjects?|samples?))?"
)
_NEGATION = re.compile(
    r"(not|non|no|without|never)\b ?(.+)|(?:not|non|no)(\w{3,})|(.+) (?:free|negative)"
)


def assign_positive_class(dataset: Dataset, label: str | None) -> Dataset:
    """Return `dataset` with its positive class and a note, if it has two classes.

    `label` is the value of the key `positive`.
    """
    if len(dataset.labels) > 2:
        if label is not None:
            raise InputError(
                f"{dataset.name} has {len(dataset.labels)} classes, and `positive` is for two. To "
                "tell one from the rest, set "
                f"`class_pairs: {{one_vs_rest: {format_yaml(label)}}}`.",
                key="positive",
            )
        return dataset
    code, reason = (
        (get_class_code(dataset, label, "positive"), "") if label else _infer_positive(dataset)
    )
    advice = f", {reason}. `positive` chooses the other" if reason else ""
    note = Note("positive", f"The positive class is '{dataset.labels[code]}'{advice}.")
    return replace(dataset, positive=code, notes=(*dataset.notes, note))


def _infer_positive(dataset: Dataset) -> tuple[int, str]:
    """Return the class's code, and the reason unless the labels are a conventional pair."""
    labels = [unicodedata.normalize("NFKC", label).casefold() for label in dataset.labels]
    signs = tuple(re.sub(r"^\+(?=1)|\.0?$", "", label.replace("−", "-")) for label in labels)
    if signs in _SIGNED_PAIRS or signs[::-1] in _SIGNED_PAIRS:
        return int(signs in _SIGNED_PAIRS), ""
    first, second = map(normalize_words, dataset.labels)
    are_controls = [bool(_CONTROL.fullmatch(text)) for text in (first, second)]
    are_negations = [_is_negated(first, second), _is_negated(second, first)]
    for kind, is_negative in (("control", are_controls), ("negation", are_negations)):
        if sum(is_negative) == 1:
            return is_negative.index(False), f"since the other is a {kind}"
    # A test file decides nothing, and copies that were left out do not count.
    y = dataset.y if dataset.in_test_file is None else dataset.y[~dataset.in_test_file]
    counts = np.bincount(y, minlength=2)
    if counts[0] != counts[1]:
        return int(counts.argmin()), "the rarer one"
    is_ascending = natural_key(dataset.labels[0]) <= natural_key(dataset.labels[1])
    return int(is_ascending), "the later of two that are equally common"


def _is_negated(label: str, other: str) -> bool:
    """A prefix that is written solid counts only before the other label: `north` is no negation."""
    match = _NEGATION.fullmatch(label)
    return match is not None and (match[3] is None or other.startswith(match[3][:4]))
