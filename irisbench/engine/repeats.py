"""Repeating fits, which shows whether a classifier keeps state from one to the next."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
lazy import pyarrow as pa

from irisbench.engine.jobs import Job
from irisbench.engine.outputs import Output
from irisbench.plan.candidate import Classifier
from irisbench.plan.problem import Problem

# No history, which may hold times.
COMPARED = ("status", "predicted", "choice", "scores", "probabilities", "held_out", "probe")
_REPEATED_AFTER = (1, 20, 400)  # so many fits of its cell: soon, and then for state that builds up
_FEW_ROWS = 10


def fit_at(fits: pa.Table, row: int) -> dict[str, Any]:
    values = {name: fits[name][row] for name in COMPARED}
    return {k: np.array(v.values) if hasattr(v, "values") else v.as_py() for k, v in values.items()}


def agree(one: Mapping[str, Any], other: Mapping[str, Any]) -> bool:
    """Whether two fits gave exactly the same, in all that both were asked for."""
    both = [name for name in COMPARED if len(one.get(name, ())) and len(other.get(name, ()))]
    return all(
        np.array_equal(one[name], other[name], equal_nan=not isinstance(one[name], str))
        for name in both
    )


@dataclass
class Witness:
    """An early fit, to be made again once the classifier has been trained on other rows."""

    job: Job
    fit: dict[str, Any]
    is_first: bool  # of its class in this process
    is_flawless: bool
    later: int = 0  # fits of its cell since
    repeats: int = 0


class StateWatch:
    """A worker's witnesses: each classifier's first fit, and its first with a mistake.

    One that remembers rows mends that mistake as soon as it has been trained on the row.
    """

    def __init__(self, problems: list[Problem]) -> None:
        self._problems = problems
        self._witnesses: dict[Classifier, list[Witness]] = {}
        self._used: set[str] = set()
        self._due: dict[Classifier, None] = {}
        self._first_fits: dict[Hashable, Hashable] = {}  # by class, classifier or shape
        self._given_flags: dict[Classifier, int] = {}

    def get_sequence_flags(self, problem_index: int, cell: int, resample: int) -> int:
        """The `SEQUENCE_FLAGS` that the next fit is the first of its classifier to have."""
        problem = self._problems[problem_index]
        classifier, subset = problem.candidates[cell].classifier, problem.candidates[cell].subset
        if (given := self._given_flags.get(classifier, 0)) >= Output.AFTER_SHAPE:
            return 0
        fit = classifier, problem_index, resample, subset.key
        scopes = {
            Output.AFTER_CLASS: classifier.use,
            Output.AFTER_CLASSIFIER: classifier,
            Output.AFTER_SHAPE: (classifier, problem.resamples[resample].n_train, subset.size),
        }
        flags = sum(
            flag for flag, scope in scopes.items() if self._first_fits.setdefault(scope, fit) != fit
        )
        self._given_flags[classifier] = given | flags
        return flags & ~given

    def see(self, job: Job, index: int, fit: dict[str, Any]) -> None:
        """Take note of the job's fit at `index`."""
        problem = self._problems[job.problem]
        candidate = problem.candidates[job.cells[index]]
        is_first = candidate.classifier.use not in self._used
        self._used.add(candidate.classifier.use)
        if fit["status"] != "ok" or not job.is_watched:
            return
        witnesses = self._witnesses.setdefault(candidate.classifier, [])
        for each in witnesses:
            if self._problems[each.job.problem].candidates[each.job.cells[0]] == candidate:
                each.later += 1
                self._due[candidate.classifier] = None
        if all(each.is_flawless for each in witnesses):
            truth = problem.y[problem.resamples[job.resamples[index]].test]
            is_flawless = np.array_equal(fit["predicted"], truth)
            if not (witnesses and is_flawless):
                again = job.part([index])._replace(wanted=job.wanted | Output.PROBE)
                witnesses.append(Witness(again, fit, is_first, is_flawless))

    def due(self) -> Iterator[tuple[Classifier, Witness]]:
        while self._due:
            classifier, _ = self._due.popitem()
            for each in self._witnesses[classifier]:
                if (passed := sum(each.later >= n for n in _REPEATED_AFTER)) > each.repeats:
                    each.repeats = passed
                    yield classifier, each

    def is_too_good(self, classifier: Classifier) -> bool:
        """Whether it has yet to make a mistake, after a first fit too small to expect one in.

        Under leave-one-out, that is all there is to see of a classifier that remembers rows.
        """
        last = self._witnesses[classifier][-1]
        rows = len(last.fit["predicted"])
        return last.is_flawless and rows < _FEW_ROWS and last.later >= _REPEATED_AFTER[1]
