"""A comparison's records as lines for the terminal."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from irisbench.compare.records import FAILING_STATUSES, Record, Status
from irisbench.plan.naming import classifier_name, shown
from irisbench.text import counted, figure, listed, shortened

_MAX_LISTED = 20  # lines under one heading
_MAX_VALUE_LENGTH = 80
_UNLISTED = (Status.WITHIN_NOISE, Status.UNCHANGED)
_UNVERIFIED = (Status.UNTESTED_CHANGE, Status.MISSING, Status.NO_SCORE, Status.METRIC_NOT_COMPARED)


def format_comparison(records: Sequence[Record], metrics: Sequence[str]) -> Iterator[str]:
    by_status: dict[Status, list[Record]] = {status: [] for status in Status}
    for record in sorted(records, key=lambda record: -abs(record.drop or 0)):
        by_status[record.status].append(record)
    scored = [record for record in records if record.shared_resamples is not None]
    yield from _format_totals(scored, metrics)
    yield from _format_section("What changed", _format_changes(records))
    for status, matching in by_status.items():
        if status not in _UNLISTED:
            yield from _format_section(status.capitalize(), map(_format_record, matching))
    yield from _format_limits(scored, metrics)
    yield ""
    counts = {status: len(matching) for status, matching in by_status.items() if matching}
    if causes := [f"{n:,} {status}" for status, n in counts.items() if status in FAILING_STATUSES]:
        yield f"Regression: {listed(causes)}."
        if Status.RECOMMENDED_MISSING in counts:
            yield "If those cells were removed on purpose, add --allow-missing."
    elif gaps := [f"{n:,} {status}" for status, n in counts.items() if status in _UNVERIFIED]:
        yield f"No regression in what could be tested. Not tested: {listed(gaps)}."
    else:
        yield "No regression."


def _format_totals(scored: Sequence[Record], metrics: Sequence[str]) -> Iterator[str]:
    for metric in metrics:
        counts = Counter(record.status for record in scored if record.metric == metric)
        yield (
            f"Compared {counted(counts.total(), 'cell')} by {metric}: "
            f"{counts[Status.UNCHANGED]:,} unchanged, "
            f"{counts[Status.WITHIN_NOISE]:,} moved within noise."
        )
    if unpaired := {record.new_cell for record in scored if record.test == "unpaired"}:
        yield (
            f"An unpaired test, which needs a larger drop, was used for "
            f"{counted(len(unpaired), 'cell')}. A paired test needs the same rows, labels and seed."
        )


def _format_section(heading: str, entries: Iterable[str]) -> Iterator[str]:
    if lines := list(entries):
        yield from ("", f"{heading} ({len(lines):,}):")
        yield from (f"  {line}" for line in lines[:_MAX_LISTED])
        if len(lines) > _MAX_LISTED:
            yield f"  and {len(lines) - _MAX_LISTED:,} more"


def _format_changes(records: Sequence[Record]) -> Iterator[str]:
    cells: dict[tuple[str, str], set[int | None]] = {}
    for record in records:
        for name, values in record.changes.items():
            key = record.labels["dataset"], _format_change(name, *values)
            cells.setdefault(key, set()).add(record.new_cell)
    for (dataset, change), rows in cells.items():
        yield f"{dataset}: {change}, in {counted(len(rows), 'cell')}"


def _format_change(name: str, old: Any, new: Any) -> str:
    if name == "features" and {*(before := old.split("+"))} & {*(after := new.split("+"))}:
        changed = {
            "lost": [column for column in before if column not in after],
            "gained": [column for column in after if column not in before],
        }
        if parts := [f"{verb} {listed(names, 5)}" for verb, names in changed.items() if names]:
            return f"features {' and '.join(parts)}"
    values = ("unset" if v is None else shortened(shown(v), _MAX_VALUE_LENGTH) for v in (old, new))
    return f"{name} {' -> '.join(values)}"


def _format_label(record: Record) -> str:
    labels = dict(record.labels)
    if "params" in labels:
        labels["classifier"] = classifier_name(
            labels["classifier"], json.loads(labels.pop("params"))
        )
        labels["features"] = shortened(labels["features"], _MAX_VALUE_LENGTH)
    return " | ".join(labels.values())


def _format_record(record: Record) -> str:
    scores = [figure(score) for score in (record.before, record.after) if score is not None]
    parts = [record.metric, " -> ".join(scores)]
    if record.cell_count:
        parts.append(f"on average over the {record.cell_count:,} cells that moved")
    if record.p_value is not None:
        evidence = [f"p {record.p_value:.2g}"]
        if record.test:
            resamples = record.shared_resamples
            evidence.append(counted(resamples, "resample") if resamples else record.test)
        parts.append(f"({listed(evidence)})")
    summary = ": ".join(filter(None, [_format_label(record), " ".join(filter(None, parts))]))
    if not record.labels:
        return f"{summary}: {record.reason}"
    changes = (_format_change(name, *values) for name, values in record.changes.items())
    return "; ".join(filter(None, [summary, *changes, record.reason]))


def _format_limits(scored: Sequence[Record], metrics: Sequence[str]) -> Iterator[str]:
    moved = [record for record in scored if record.status != Status.UNCHANGED]
    if moved:
        yield ""
    for metric in metrics:
        if not (records := [record for record in moved if record.metric == metric]):
            continue
        worst = max(records, key=lambda record: record.drop or 0)
        line = f"{metric}: No cell dropped."
        if worst.drop and worst.drop > 0:
            line = f"{metric}: The largest drop is {figure(worst.drop)}, in {_format_label(worst)}."
        undecided = (r for r in records if r.status not in (Status.WORSE, Status.BETTER))
        if missable := max((record.detectable_drop or 0 for record in undecided), default=0):
            line += f" A real drop of up to {figure(missable)} in one cell could have been missed."
        yield line
