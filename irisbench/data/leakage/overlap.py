"""The rows of a test file that are not independent of the training rows."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from irisbench.arrays import Bools, Ints
from irisbench.data.dataset import Dataset, Note
from irisbench.data.leakage.clusters import find_clusters
from irisbench.data.leakage.duplicates import find_copies, hash_rows
from irisbench.data.leakage.oversampling import reject_interpolated_rows
from irisbench.data.leakage.records import Grouping, LabelledTable, LeakageOptions, LeakageReport
from irisbench.data.leakage.sample import draw_sample, measure_agreement
from irisbench.data.leakage.subjects import encode_keys
from irisbench.errors import InputError
from irisbench.text import counted

type TextReader = Callable[[str], pa.Array | None]

_MAX_COPIED_SHARE = 0.9  # of a test file; more is the training file again
_MIN_MATCHES = 20
_EFFECT = "They do not count towards the score to expect"


class Overlap(NamedTuple):
    """A mask over the dataset's rows, which is true for test rows alone."""

    is_dependent: Bools
    notes: list[Note]


def find_overlap(
    dataset: Dataset, report: LeakageReport, options: LeakageOptions, read_test_text: TextReader
) -> Overlap:
    """Find the test rows that are copies, or share a subject or a cluster with training rows."""
    main_count, columns = len(report.is_duplicate), range(dataset.X.shape[1])
    origin = dataset.file_name or dataset.name
    table = LabelledTable(origin, dataset.features, dataset.X, dataset.y, dataset.labels)
    is_test, notes = np.arange(len(table.y)) >= main_count, []
    is_used = ~np.pad(report.is_duplicate, (0, len(table.y) - main_count))
    is_dependent = np.zeros(len(table.y), bool)
    if options.repeated_rows != "keep":
        is_dependent = _mark_copies(table, is_test, is_used)
    if is_dependent.any() and options.repeated_rows is None:
        text = (
            f"{counted(int(is_dependent.sum()), 'row')} of the test file are copies of training "
            f"rows. {_EFFECT}. If they are distinct cases, set `repeated_rows: keep`."
        )
        notes.append(Note("shared_rows", text, "warning"))
    sample = draw_sample(table, np.flatnonzero(is_used & ~is_dependent), columns)
    if options.repeated_rows != "keep":  # oversampling the training rows alone is no leak
        reject_interpolated_rows(table, sample, is_test[sample.rows])
    if not options.detects_groups:
        return Overlap(is_dependent, notes)

    grouping = report.grouping
    if grouping and grouping.column:
        description, codes = grouping.description, match_subjects(grouping, read_test_text)
        if codes is None:
            text = f"The test file lacks '{grouping.column}', so its subjects are taken to be new."
            return Overlap(is_dependent, [*notes, Note("groups", text, "warning")])
    elif shared := _find_shared_id(table, report, read_test_text):
        description, codes = shared
    elif clusters := find_clusters(table, sample):
        description, codes = clusters.description, clusters.codes
    else:
        return Overlap(is_dependent, notes)
    if (is_shared := is_test & np.isin(codes, codes[:main_count])).any():
        text = (
            f"Going by {description}, {counted(int(is_shared.sum()), 'row')} of the test file "
            f"belong to subjects in the training rows. {_EFFECT}. If they are independent, set "
            "`groups: false`."
        )
        notes.append(Note("shared_subjects", text, "warning"))
    return Overlap(is_dependent | is_shared, notes)


def match_subjects(grouping: Grouping, read_test_text: TextReader) -> Ints | None:
    """Code the subjects of both files' rows, or return None if the test file does not name them."""
    text = read_test_text(grouping.column) if grouping.column else None
    if text is None or grouping.keys is None or grouping.derive_keys is None:
        return None
    return encode_keys(pa.concat_arrays([grouping.keys, grouping.derive_keys(text)]))


def _find_shared_id(
    table: LabelledTable, report: LeakageReport, read_test_text: TextReader
) -> tuple[str, Ints] | None:
    """Find an id that no two training rows share, but whose test row has its training row's label.

    Row numbers that restart in the test file agree no better than their neighbours do.
    """
    main_count = len(report.is_duplicate)
    for name, keys in report.id_keys.items():
        if (text := read_test_text(name)) is None:
            continue
        codes = encode_keys(pa.concat_arrays([keys, text]))
        main_rows = np.full(codes.max() + 1, -1)
        main_rows[codes[:main_count]] = np.arange(main_count)
        test_rows = main_count + np.flatnonzero(main_rows[codes[main_count:]] >= 0)
        is_distinct = np.count_nonzero(main_rows >= 0) >= main_count / 2
        if is_distinct and len(test_rows) >= _MIN_MATCHES:
            matches = main_rows[codes[test_rows]]
            agreement, control = (
                measure_agreement(table.y, test_rows, (matches + step) % main_count)
                for step in (0, 1)
            )
            if agreement - control >= max(0.2, 4 / np.sqrt(len(test_rows))):
                return f"'{name}'", codes
    return None


def _mark_copies(table: LabelledTable, is_test: Bools, is_used: Bools) -> Bools:
    """Mark the test rows that are copies of training rows, and refuse a file of little else."""
    columns = range(table.X.shape[1])
    hashes = hash_rows(table.X, table.y, columns)
    is_copied = is_test & np.isin(hashes, hashes[~is_test])
    if is_copied.any() and not np.array_equal(np.sort(hashes[is_test]), np.sort(hashes[~is_test])):
        used = LabelledTable("", table.features, table.X[is_used], table.y[is_used], table.labels)
        is_copied[is_used] &= find_copies(used, columns, hashes[is_used]).is_copy
    if is_copied.sum() >= _MAX_COPIED_SHARE * is_test.sum():
        raise InputError(
            f"{table.origin}: {is_copied.sum():,} of the {is_test.sum():,} test rows are training "
            "rows too, so their score would say nothing of new rows. Point `test_path` at other "
            "rows, and name a workbook's sheet of test rows with `test_sheet`. To score on the "
            "training rows, use the split `train_all`.",
            key="test_path",
        )
    return is_copied
