"""Pair the cells of two runs, and test which got better or worse in any shared metric."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf, isfinite
from typing import Any

import pandas as pd

from irisbench.analysis.board import Options
from irisbench.analysis.regressions import adjusted
from irisbench.compare.classify import classify_classifiers, classify_pairs, classify_unpaired
from irisbench.compare.pairing import pair_cells
from irisbench.compare.records import Record, Status
from irisbench.compare.scores import measure_pairs, resolve_metric
from irisbench.compare.text import format_comparison
from irisbench.errors import InputError
from irisbench.local_code import LocalCode
from irisbench.registry import Registry
from irisbench.results.run import RunData
from irisbench.text import listed, printable, unknown

__all__ = ["Comparison", "Record", "Status", "compare"]


@dataclass(frozen=True)
class Comparison:
    """The result of `compare`. `pandas.DataFrame(comparison.records)` gives it as a table."""

    metrics: tuple[str, ...]
    records: tuple[Record, ...]

    @property
    def failed(self) -> bool:
        """Whether any record is a regression, or a check that could not be made."""
        return any(record.failed for record in self.records)

    @cached_property
    def lines(self) -> tuple[str, ...]:
        """Plain text for the terminal."""
        return tuple(map(printable, format_comparison(self.records, self.metrics)))

    def to_dict(self) -> dict[str, Any]:
        """Return the object that `irisbench compare --json` prints."""
        records = [record.to_dict() for record in self.records]
        return {"failed": self.failed, "metrics": list(self.metrics), "records": records}


def compare(
    old: RunData,
    new: RunData,
    max_drop: float | None = None,
    metrics: str | Sequence[str] | None = None,
    allow_missing: bool = False,
) -> Comparison:
    """Compare two runs in `metrics`, or by default in every metric that they share.

    A drop of `max_drop` or more fails even if it could be noise. A cell that `old` recommends and
    `new` lacks fails unless `allow_missing` is true. Raises InputError if the runs have no metric
    or no cell in common.
    """
    if max_drop is not None and not max_drop >= 0:
        raise InputError(f"the allowed drop must be 0 or more, such as 0.05, not {max_drop:g}.")
    requested = [metrics] if isinstance(metrics, str) else list(dict.fromkeys(metrics or ()))
    names = _select_metrics(old, new, requested)
    if not (pairs := pair_cells(old, new)):
        raise InputError(
            "the runs share nothing comparable: no cell of the new run matches one of the old run "
            "in all settings, or in all but one. Compare two runs of the same suite."
        )
    registry = Registry(LocalCode())
    resolved = {name: resolve_metric(name, new.record["metrics"][name], registry) for name in names}
    frames = [measure_pairs(old, new, pairs, name, metric) for name, metric in resolved.items()]
    tests = adjusted(pd.concat(frames, ignore_index=True))
    # An unbounded metric has units of its own, so `max_drop` applies only if it is first or named.
    max_drops = dict.fromkeys(names, inf) | {
        name: max_drop
        for name, metric in resolved.items()
        if max_drop is not None
        and (requested or name == names[0] or isfinite(metric.bounds[1] - metric.bounds[0]))
    }
    margin = old.record["suite"].get("margin", Options.margin)
    records = (
        *classify_pairs(new, pairs, tests, max_drops, margin),
        *classify_classifiers(tests),
        *classify_unpaired(old, new, pairs, allow_missing),
        *(() if requested else _list_skipped_metrics(old, new, names)),
    )
    return Comparison(tuple(names), records)


def _select_metrics(old: RunData, new: RunData, requested: list[str]) -> list[str]:
    before, after = old.record["metrics"], new.record["metrics"]
    shared = [
        name
        for name in after
        if name in before and before[name]["higher_is_better"] == after[name]["higher_is_better"]
    ]
    if not shared:
        raise InputError(
            f"the runs share nothing comparable: the old one has the metrics {listed(before)} and "
            f"the new one {listed(after)}. Give both suites a metric in common."
        )
    for name in requested:
        if name not in shared:
            raise InputError(f"{unknown('metric', name, shared)} Both runs must have it.")
    return requested or shared


def _list_skipped_metrics(old: RunData, new: RunData, names: list[str]) -> Iterator[Record]:
    for name in old.record["metrics"]:
        if name not in names:
            is_present = name in new.record["metrics"]
            reason = "its direction changed" if is_present else "the new run does not have it"
            yield Record(Status.METRIC_NOT_COMPARED, metric=name, reason=reason)
