"""What is tried on a problem: a record of named axes."""

import json
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product


@dataclass(frozen=True)
class Subset:
    """The features that a candidate sees: its `columns`, or those of them that each fit selects."""

    label: str  # names joined by "+", or "best 5"
    columns: tuple[int, ...]  # positions in `Dataset.features`, rising
    selection: tuple[str, int] | None = None  # how each fit selects, and how many: ("best", 5)

    @property
    def size(self) -> int:
        return self.selection[1] if self.selection else len(self.columns)

    @property
    def is_forward(self) -> bool:
        return self.selection is not None and self.selection[0] == "forward"

    @cached_property
    def key(self) -> str:
        return f"{self.selection} {self.columns}"


@dataclass(frozen=True)
class Classifier:
    """A classifier with its parameters, as the tables name it."""

    name: str
    use: str  # its registered name or import path
    params: str  # JSON. A tuned parameter reads {"tune": [its values]}.
    exact: str | None = None  # what makes its recipe, as a Python literal, unless it holds objects
    own_axes: tuple[str, ...] = field(default=(), compare=False)  # set in place of the suite's

    def __hash__(self) -> int:
        return hash(self.params) ^ hash(self.name)  # quick, as a fit looks it up several times

    @cached_property
    def key(self) -> str:
        return f"{self.use} {json.dumps(json.loads(self.params), sort_keys=True)}"


@dataclass(frozen=True)
class Candidate:
    """A level of each axis: `features`, each of `suite.axes.AXES`, and `classifier`."""

    subset: Subset
    classifier: Classifier
    settings: tuple[tuple[str, str], ...]  # axis and level

    def level(self, axis: str) -> str:
        return self._levels[axis]

    @cached_property
    def _levels(self) -> dict[str, str]:
        return dict(self.settings)

    @property
    def levels(self) -> dict[str, Hashable]:
        return {"features": self.subset, **dict(self.settings), "classifier": self.classifier}

    @property
    def labels(self) -> dict[str, str]:
        """Its columns in the tables."""
        classifier = {"classifier": self.classifier.name, "params": self.classifier.params}
        return {"features": self.subset.label, **dict(self.settings), **classifier}

    @property
    def key(self) -> str:
        """All that its fits depend on, beside data and code. No name is part of it."""
        return f"{self.subset.key} {self.settings} {self.classifier.key}"

    @property
    def id(self) -> tuple[str, str]:
        """The same in any run. Two names for one classifier are two candidates."""
        return self.key, self.classifier.name

    def without(self, axis: str) -> tuple[Hashable, ...]:
        """What it shares with the candidates that differ from it in that axis alone."""
        return tuple(level for name, level in self.levels.items() if name != axis)


def side_by_side(candidates: Sequence[Candidate]) -> list[tuple[Hashable, int]]:
    """Where classifiers meet with all else the same: a context, and a position in `candidates`.

    A classifier that sets an axis for itself meets the others at each of their levels.
    """
    shared: dict[str, dict[str, None]] = {}
    for classifier, settings in dict.fromkeys((c.classifier, c.settings) for c in candidates):
        for axis, level in settings:
            if axis not in classifier.own_axes:
                shared.setdefault(axis, {})[level] = None
    meetings: list[tuple[Hashable, int]] = []
    for position, each in enumerate(candidates):
        choices = [
            levels if axis in each.classifier.own_axes else [each.level(axis)]
            for axis, levels in shared.items()
        ]
        meetings += [((each.subset.label, *chosen), position) for chosen in product(*choices)]
    return meetings
