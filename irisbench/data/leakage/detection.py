"""Running the checks in order, each on what the earlier ones leave."""

from functools import partial

import numpy as np

from irisbench.data.dataset import Note
from irisbench.data.leakage.clusters import find_clusters
from irisbench.data.leakage.duplicates import Hashes, find_copies, hash_rows, mark_repeats
from irisbench.data.leakage.identifiers import Identifier, find_identifiers
from irisbench.data.leakage.oversampling import reject_interpolated_rows
from irisbench.data.leakage.records import Grouping, LabelledTable, LeakageOptions, LeakageReport
from irisbench.data.leakage.sample import Sample, draw_sample
from irisbench.data.leakage.sequences import (
    OrderColumn,
    divide_into_blocks,
    find_sequence,
    find_sequence_by_feature,
)
from irisbench.data.leakage.subjects import find_subjects, group_by_subject, read_keys
from irisbench.data.leakage.suspects import find_suspects
from irisbench.data.parsing.day_codes import decode_day_codes
from irisbench.errors import InputError
from irisbench.text import counted, listed

_MAX_ID_COLUMNS = 4


def detect_leakage(table: LabelledTable, options: LeakageOptions) -> LeakageReport:
    """Decide which columns and rows to leave out, which rows to group, and what to name."""
    report = LeakageReport(np.zeros(len(table.y), bool))
    columns = list(range(len(table.features)))
    hashes = hash_rows(table.X, table.y, columns)
    is_repeat = mark_repeats(hashes)
    identifiers = {
        column: identifier
        for column, identifier in find_identifiers(table, np.flatnonzero(~is_repeat))
        if table.features[column].name not in options.kept_columns
    }
    if identifiers:
        columns = [column for column in columns if column not in identifiers]
        hashes = hash_rows(table.X, table.y, columns)
    _check_copies(report, table, options, columns, hashes)

    ids = [column for column, identifier in identifiers.items() if identifier.may_be_subject]
    # Copies that the suite keeps must not come back as subjects or clusters.
    is_skipped = is_repeat if options.repeated_rows == "keep" else report.is_duplicate
    sample = draw_sample(table, np.flatnonzero(~is_skipped), sorted(columns + ids))
    if options.block_count:
        report.grouping = _divide_as_given(table, options.block_count)
    elif options.detects_groups:
        _check_subjects(report, table, options, sample)
    for column, (reason, evidence, _) in identifiers.items():
        name = table.features[column].name
        if report.excluded_columns.setdefault(name, reason) == reason:
            text = f"Left out '{name}', {reason}: {evidence}. `keep` brings it back."
            report.notes.append(Note("identifier", text, column=name))
    sample = sample.drop_columns(report.excluded_columns)
    if options.uses_test_file:  # copied now, since the excluded columns of `X` are overwritten
        names = [
            *(table.features[column].name for column in ids),
            *(name for name, column in table.other_columns.items() if not column.read_days),
        ]
        rows = np.arange(len(table.y))
        report.id_keys = {name: read_keys(table, name, rows) for name in names[:_MAX_ID_COLUMNS]}

    if options.repeated_rows != "keep" and (options.has_random_split or options.has_time_split):
        reject_interpolated_rows(table, sample)
    if options.detects_groups and options.has_random_split and report.grouping is None:
        sequence = find_sequence(sample, table.y, _list_order_columns(table, identifiers))
        report.grouping, report.time_dependence = sequence or (find_clusters(table, sample), None)
        report.grouping = report.grouping or find_sequence_by_feature(table, sample)
    report.suspects = find_suspects(
        sample, report.grouping.codes if report.grouping else options.groups
    )
    if report.suspects:
        report.notes.append(_describe_suspects(report))
    return report


def _check_copies(
    report: LeakageReport,
    table: LabelledTable,
    options: LeakageOptions,
    columns: list[int],
    hashes: Hashes,
) -> None:
    if options.repeated_rows is not None:
        is_repeat = mark_repeats(hashes)
        repeat_count, evidence = int(is_repeat.sum()), ""
        report.is_duplicate = is_repeat & (options.repeated_rows == "once")
    else:
        report.is_duplicate, repeat_count, evidence = find_copies(table, columns, hashes)
    if copy_count := int(report.is_duplicate.sum()):
        text = f"Left out {counted(copy_count, 'copy', 'copies')} of other rows"
        if evidence and options.uses_test_file:
            text += ", in any split but `predefined`"
        if evidence:
            text += f": {evidence}. `repeated_rows: keep` brings them back"
        report.notes.append(Note("repeated", f"{text}.", "warning" if evidence else "info"))
    elif repeat_count:
        text = f"{counted(repeat_count, 'repeated row')} kept"
        if options.repeated_rows is None:
            text += ": they are few, or arise by chance. `repeated_rows: once` leaves them out"
        report.notes.append(Note("repeated", f"{text}."))


def _divide_as_given(table: LabelledTable, block_count: int) -> Grouping:
    if block_count > len(table.y):
        raise InputError(
            f"{table.origin} has {counted(len(table.y), 'row')}, which cannot form "
            f"{block_count:,} blocks. Lower `blocks`.",
            key="groups",
        )
    return Grouping("blocks", divide_into_blocks(table.y, block_count), "consecutive rows", "")


def _check_subjects(
    report: LeakageReport, table: LabelledTable, options: LeakageOptions, sample: Sample
) -> None:
    candidates = find_subjects(table, sample, options.kept_columns | options.subgroup_columns)
    if not candidates:
        return
    subjects, *finer_ids = candidates
    if options.has_time_split and not options.has_random_split and subjects.agreement < 0.8:
        text = (
            f"Rows share '{subjects.column}', so splits in time score the future of subjects who "
            "are already known. To score new ones, name it in `groups`."
        )
        report.notes.append(Note("groups", text, "warning", subjects.column))
        return
    report.grouping = group_by_subject(table, subjects)
    report.excluded_columns |= {candidate.column: "an identifier" for candidate in finer_ids}
    report.excluded_columns[subjects.column] = "the groups"


def _list_order_columns(
    table: LabelledTable, identifiers: dict[int, Identifier]
) -> list[OrderColumn]:
    """Return the dates, and then the counters, which may give the order of shuffled rows."""
    columns = [
        OrderColumn(name, other.read_days, is_time=True)
        for name, other in table.other_columns.items()
        if other.read_days
    ]
    for column, identifier in identifiers.items():
        if table.features[column].categories is None:
            read_values = partial(np.take, decode_day_codes(table.X[:, column]))
            columns.append(
                OrderColumn(table.features[column].name, read_values, identifier.is_date)
            )
    return sorted(columns, key=lambda column: not column.is_time)


def _describe_suspects(report: LeakageReport) -> Note:
    first = report.suspects[0]
    names = listed(f"'{suspect.column}' ({suspect.reason})" for suspect in report.suspects)
    pronoun = "it" if len(report.suspects) == 1 else "them"
    text = (
        f"Possibly known only after the outcome: {names}. Without {pronoun}, a quick forest's "
        f"balanced accuracy falls from {first.score_with:.2f} to {first.score_without:.2f}. "
        f"`ignore` leaves {pronoun} out."
    )
    return Note("suspects", text, "warning", first.column)
