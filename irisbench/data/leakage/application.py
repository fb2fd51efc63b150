"""Acting on the checks' decisions, once any test file has been read."""

from dataclasses import replace

import numpy as np

from irisbench.arrays import Ints, in_order_of_appearance, recode
from irisbench.data.cells import format_yaml
from irisbench.data.dataset import Dataset, Note
from irisbench.data.leakage.duplicates import hash_rows, mark_repeats
from irisbench.data.leakage.forest import count_groups_by_class
from irisbench.data.leakage.overlap import TextReader, find_overlap, match_subjects
from irisbench.data.leakage.records import Grouping, LeakageOptions, LeakageReport
from irisbench.errors import InputError
from irisbench.text import counted, listed


def apply_leakage(
    dataset: Dataset,
    report: LeakageReport,
    options: LeakageOptions,
    read_test_text: TextReader,
) -> Dataset:
    """Return `dataset` with its groups, suspects and notes, and without its copies.

    `dataset` holds the main file's rows and then any test file's, without the report's
    `excluded_columns`. `read_test_text` reads a column of the test file, or returns None.
    """
    main_count, notes = len(report.is_duplicate), list(report.notes)
    is_duplicate = np.pad(report.is_duplicate, (0, len(dataset.y) - main_count))
    if grouping := report.grouping:
        codes = match_subjects(grouping, read_test_text) if len(dataset.y) > main_count else None
        test_groups = (np.arange(len(dataset.y)) if codes is None else codes)[main_count:]
        # The test file is the user's protocol, so its rows form groups of their own.
        groups = np.concatenate([grouping.codes, test_groups + grouping.codes.max() + 1])
        dataset = replace(
            dataset, groups=groups, grouped_by=grouping.column, has_blocks=grouping.kind == "blocks"
        )
    if options.uses_test_file:
        is_dependent, overlap_notes = find_overlap(dataset, report, options, read_test_text)
        notes += overlap_notes
        dataset = replace(dataset, overlaps_training=is_dependent if is_dependent.any() else None)
        if options.repeated_rows == "once":
            is_duplicate = mark_repeats(hash_rows(dataset.X, dataset.y, range(dataset.X.shape[1])))

    dataset = replace(dataset, suspects=report.suspects, time_dependence=report.time_dependence)
    if is_duplicate.any() and options.uses_test_file and options.repeated_rows is None:
        dataset = replace(dataset, is_duplicate=is_duplicate)
    elif is_duplicate.any():
        dataset = dataset.select_rows(np.flatnonzero(~is_duplicate))
    if dataset.groups is not None:
        dataset = replace(
            dataset, groups=recode(dataset.groups, in_order_of_appearance(dataset.groups))
        )
        notes.append(_describe_groups(dataset, grouping))
        if grouping and grouping.evidence and options.has_random_split:
            _reject_untestable_classes(dataset, grouping)
    return replace(dataset, notes=(*dataset.notes, *notes))


def _get_main_groups(dataset: Dataset) -> tuple[Ints, Ints]:
    """Return the groups and the labels of the main file's rows."""
    assert dataset.groups is not None
    is_main = slice(None) if dataset.in_test_file is None else ~dataset.in_test_file
    return dataset.groups[is_main], dataset.y[is_main]


def _describe_groups(dataset: Dataset, grouping: Grouping | None) -> Note:
    assert dataset.groups is not None
    groups = dataset.groups if grouping is None else _get_main_groups(dataset)[0]
    count = counted(int(np.count_nonzero(np.bincount(groups))), "group")
    source = f"'{dataset.grouped_by}'" if grouping is None else grouping.description
    text = f"{count}, {'by' if dataset.grouped_by else 'of'} {source}, which no split separates"
    if grouping and grouping.evidence:
        text += f": {grouping.evidence}. If the rows are independent, set `groups: false`"
    return Note("groups", f"{text}.", column=dataset.grouped_by)


def _reject_untestable_classes(dataset: Dataset, grouping: Grouping) -> None:
    """Stop where groups that the suite did not ask for hold all of a class in one of them."""
    groups, y = _get_main_groups(dataset)
    group_counts = count_groups_by_class(groups, y)
    if len(codes := np.flatnonzero((group_counts == 1) & (np.bincount(y) > 1))):
        names = listed(f"'{dataset.labels[code]}'" for code in codes)
        markers = listed(format_yaml(dataset.labels[code]) for code in codes)
        raise InputError(
            f"{dataset.file_name or dataset.name}: {grouping.description} gives the groups: "
            f"{grouping.evidence}. But one group has all the rows of the class {names}, which then "
            f"cannot be tested on a new group. Set `missing: {{{format_yaml(dataset.target)}: "
            f"[{markers}]}}` to leave those rows out, or `groups: false` if the rows are "
            "independent.",
            key="groups",
            settings={"missing": {dataset.target: [dataset.labels[code] for code in codes]}},
        )
