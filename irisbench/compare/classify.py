"""Give each pair of cells, unpaired cell and classifier its status."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from math import isnan
from typing import Any

import pandas as pd

from irisbench.analysis.inference import TIED_FROM
from irisbench.analysis.regressions import together
from irisbench.compare.pairing import find_changes
from irisbench.compare.records import Record, Status
from irisbench.compare.scores import are_comparable
from irisbench.engine.cells import Cell
from irisbench.results.run import RunData
from irisbench.text import counted

_MAX_OVERLAP_RISE = 0.02  # as a share of the test rows

Pairs = Sequence[tuple[Cell, Cell]]


def classify_pairs(
    new: RunData, pairs: Pairs, tests: pd.DataFrame, max_drops: Mapping[str, float], margin: float
) -> Iterator[Record]:
    """Yield one record for a pair that cannot be scored, and otherwise one for each metric."""
    by_pair: dict[int, list[Any]] = {}
    for test in tests.itertuples():
        by_pair.setdefault(test.pair, []).append(test)
    for index, (before, after) in enumerate(pairs):
        record = Record(
            Status.UNCHANGED,
            after.labels,
            old_cell=before.row,
            new_cell=after.row,
            changes=find_changes(before, after),
        )
        if reason := _describe_failure(after):
            status = Status.NO_SCORE if _describe_failure(before) else Status.NEWLY_FAILING
            yield replace(record, status=status, reason=reason)
        elif _describe_failure(before):
            yield replace(record, status=Status.NO_LONGER_FAILING, reason="every fit finishes")
        elif not are_comparable(before, after):
            reason = "one score is on training rows, and the other on held-out rows"
            yield replace(record, status=Status.NOT_COMPARABLE, reason=reason)
        elif (overlap := _measure_overlap(after)) > _measure_overlap(before) + _MAX_OVERLAP_RISE:
            reason = f"{overlap:.0%} of the new run's test rows overlap its training rows"
            yield replace(record, status=Status.NOT_COMPARABLE, reason=reason)
        else:
            for test in by_pair[index]:
                yield _classify_test(new, record, test, max_drops[test.metric], margin)


def classify_classifiers(tests: pd.DataFrame) -> Iterator[Record]:
    """Yield the classifiers whose change in a metric shows in no single cell."""
    shown = tests[tests["p_value"] < TIED_FROM]
    reported = set(zip(shown["metric"], shown["classifier"], shown["drop"] > 0, strict=True))
    for test in together(tests).itertuples():
        (metric, classifier), is_worse = test.Index, test.drop > 0
        if test.p_value < TIED_FROM and (metric, classifier, is_worse) not in reported:
            yield Record(
                Status.WORSE_TOGETHER if is_worse else Status.BETTER_TOGETHER,
                {"classifier": classifier},
                metric,
                before=test.before,
                after=test.after,
                drop=test.drop,
                p_value=test.p_value,
                cell_count=test.cells,
            )


def classify_unpaired(
    old: RunData, new: RunData, pairs: Pairs, allow_missing: bool
) -> Iterator[Record]:
    paired_old, paired_new = ({cell.row for cell in side} for side in zip(*pairs, strict=True))
    for cell in new.cells:
        if cell.row not in paired_new:
            yield Record(Status.ADDED, cell.labels, new_cell=cell.row)
            if reason := _describe_failure(cell):
                yield Record(Status.NEWLY_FAILING, cell.labels, new_cell=cell.row, reason=reason)
    recommended = set() if allow_missing else set(old.verdicts["simplest"].dropna())
    compared = {_get_model_key(cell) for cell, _ in pairs if cell.problem.scoring != "training"}
    for cell in old.cells:
        if cell.row not in paired_old:
            is_required = cell.row in recommended and _get_model_key(cell) not in compared
            status = Status.RECOMMENDED_MISSING if is_required else Status.MISSING
            yield Record(status, cell.labels, old_cell=cell.row)


def _get_model_key(cell: Cell) -> Hashable:
    """The same for one model under different splits."""
    return cell.problem.dataset, cell.problem.classes, cell.candidate


def _classify_test(
    new: RunData, record: Record, test: Any, max_drop: float, margin: float
) -> Record:
    if isnan(test.old_score - test.new_score):
        before, after = _to_optional(test.old_score), _to_optional(test.new_score)
        record = replace(record, metric=test.metric, before=before, after=after)
        if after is not None:
            return replace(record, status=Status.GAINED_SCORE)
        status = Status.NO_SCORE if before is None else Status.LOST_SCORE
        return replace(record, status=status, reason=new.summary["note"].iat[record.new_cell])
    is_tested = not isnan(test.p_value)
    if not test.moved:
        status = Status.UNCHANGED
    elif test.p_value < TIED_FROM:
        status = Status.WORSE if test.drop > 0 else Status.BETTER
    elif test.drop >= max_drop * (1 - 1e-9):
        status = Status.PAST_MAX_DROP
    elif is_tested:
        status = Status.WITHIN_NOISE
    else:
        # An explicit `max_drop` takes precedence over the suite's margin.
        is_large = test.drop > margin and max_drop == float("inf")
        status = Status.UNTESTED_DROP if is_large else Status.UNTESTED_CHANGE
    return replace(
        record,
        status=status,
        metric=test.metric,
        before=_to_optional(test.before),
        after=_to_optional(test.after),
        drop=_to_optional(test.drop),
        p_value=_to_optional(test.p_value),
        test=None if not is_tested else "paired" if test.shared else "unpaired",
        shared_resamples=test.shared,
        detectable_drop=_to_optional(test.missable),
    )


def _measure_overlap(cell: Cell) -> float:
    """Return the share of test rows that are training rows, or belong to their subjects."""
    problem, is_overlap = cell.problem, cell.problem.dataset.overlaps_training
    return 0 if is_overlap is None else float(is_overlap[problem.rows[problem.tested]].mean())


def _describe_failure(cell: Cell) -> str:
    """Return an empty string if every fit of `cell` finished."""
    finished = cell.fits.ok[cell.position]
    if finished.all():
        return ""
    message = cell.fits.text("message", cell.position, int(finished.argmin()))
    return f"{(~finished).sum():,} of {counted(len(finished), 'fit')} did not finish: {message}"


def _to_optional(value: float) -> float | None:
    return None if isnan(value) else float(value)
