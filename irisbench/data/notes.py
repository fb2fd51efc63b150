"""The notes that summarise a dataset's classes and columns."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from irisbench.arrays import Floats
from irisbench.data.cells import format_yaml
from irisbench.data.dataset import Dataset, Note
from irisbench.text import counted, listed

_SAMPLE_ROWS = 10_000


def add_summary_notes(dataset: Dataset) -> Dataset:
    counts = zip(dataset.labels, np.bincount(dataset.y), strict=True)
    classes = listed((f"{label} ({count:,})" for label, count in counts), 12)
    notes = [Note("classes", f"{len(dataset.labels)} classes: {classes}."), *dataset.notes]
    described = {note.column for note in notes if note.kind == "identifier"}
    if reasons := {name: text for name, text in dataset.left_out.items() if name not in described}:
        names = listed((f"{name} ({reason})" for name, reason in reasons.items()), 12)
        can_be_kept = not set(reasons.values()) <= {"ignored", "the groups", "empty"}
        hint = " `keep` brings one back." if can_be_kept else ""
        notes.append(Note("left_out", f"Left out of the features: {names}.{hint}"))
    if dataset.in_test_file is not None:
        untrained_codes = np.setdiff1d(dataset.y, dataset.y[~dataset.in_test_file])
        if names := listed(dataset.labels[code] for code in untrained_codes):
            text = f"Only the test file has the classes {names}, so no fit can get them right."
            notes.append(Note("untrained", text, "warning"))
    return replace(dataset, notes=(*notes, *_describe_features(dataset)))


def _describe_features(dataset: Dataset) -> Iterator[Note]:
    X, features = dataset.X, dataset.features
    counts = [
        np.count_nonzero(feature.is_missing(values))
        for feature, values in zip(features, X.T, strict=True)
    ]
    if indices := np.flatnonzero(counts).tolist():
        names = listed((f"{features[index].name} ({counts[index]:,})" for index in indices), 8)
        yield Note("missing", f"{counted(int(sum(counts)), 'missing value')}: {names}.")
    # The first rows rule out most columns.
    candidates = np.flatnonzero(~(np.fmin.reduce(X[:100]) < np.fmax.reduce(X[:100]))).tolist()
    indices = [i for i in candidates if np.fmin.reduce(X[:, i]) == np.fmax.reduce(X[:, i])]
    if indices:
        names = listed((features[index].name for index in indices), 8)
        yield Note("constant", f"Constant, and so of no use: {names}.")
    rows = np.random.default_rng(0).choice(len(X), min(len(X), _SAMPLE_ROWS), replace=False)
    sample = X if len(rows) == len(X) else X[rows]
    has_zeros = np.count_nonzero(sample == 0, axis=0) >= max(3, len(rows) / 200)
    candidates = [i for i in np.flatnonzero(has_zeros).tolist() if not features[i].categories]
    if zero_names := [features[i].name for i in candidates if _has_isolated_zeros(sample[:, i])]:
        text = (
            f"Zeros stand far from the other values of {listed(zero_names, 8)}. Where they mean "
            f"'not measured', say so, as in `missing: {format_yaml({zero_names[0]: [0]})}`."
        )
        yield Note("zeros", text, column=zero_names[0])


def _has_isolated_zeros(values: Floats) -> bool:
    """Test whether the non-zero `values` are positive measurements that never approach zero."""
    if np.nanmin(values) < 0 or len(distinct := np.unique(values[values > 0])) < 10:
        return False
    return bool(distinct[0] >= max(np.median(values[values > 0]) / 10, 4 * np.diff(distinct).min()))
