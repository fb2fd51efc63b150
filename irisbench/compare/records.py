"""The result of a comparison: one record for each cell and metric, or for each other finding."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Literal


class Status(StrEnum):
    """What a record found. The terminal's headings are in this order."""

    WORSE = "worse"
    WORSE_TOGETHER = "worse together"
    PAST_MAX_DROP = "past the allowed drop"
    UNTESTED_DROP = "untested drop"
    NEWLY_FAILING = "newly failing"
    LOST_SCORE = "left without a score"
    NOT_COMPARABLE = "not comparable"
    RECOMMENDED_MISSING = "recommended but missing"
    BETTER = "better"
    BETTER_TOGETHER = "better together"
    NO_LONGER_FAILING = "no longer failing"
    GAINED_SCORE = "gained a score"
    UNTESTED_CHANGE = "changed with no test"
    ADDED = "added"
    MISSING = "missing"
    NO_SCORE = "without a score in either run"
    METRIC_NOT_COMPARED = "metric not compared"
    WITHIN_NOISE = "within noise"
    UNCHANGED = "unchanged"


FAILING_STATUSES = frozenset(
    {
        Status.WORSE,
        Status.WORSE_TOGETHER,
        Status.PAST_MAX_DROP,
        Status.UNTESTED_DROP,
        Status.NEWLY_FAILING,
        Status.LOST_SCORE,
        Status.NOT_COMPARABLE,
        Status.RECOMMENDED_MISSING,
    }
)


@dataclass(frozen=True, slots=True)
class Record:
    """One finding of `compare`. A field that does not apply is None or empty."""

    status: Status
    labels: dict[str, str] = field(default_factory=dict)  # the cell's columns in `summary`
    metric: str | None = None
    old_cell: int | None = None  # the row of the old run's `summary`
    new_cell: int | None = None
    before: float | None = None
    after: float | None = None
    drop: float | None = None  # positive is worse, whichever way the metric runs
    p_value: float | None = None  # adjusted over all cells and metrics
    test: Literal["paired", "unpaired"] | None = None
    shared_resamples: int | None = None
    detectable_drop: float | None = None  # the drop that this test finds four times in five
    cell_count: int | None = None  # of a classifier's cells tested together
    changes: dict[str, list[Any]] = field(default_factory=dict)  # setting -> [old, new]
    reason: str = ""

    @property
    def failed(self) -> bool:
        return self.status in FAILING_STATUSES

    def to_dict(self) -> dict[str, Any]:
        values = {name: getattr(self, name) for name in self.__dataclass_fields__}
        return values | {"status": self.status.value, "failed": self.failed}
