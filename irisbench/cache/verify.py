"""Repeat a few cached fits before trusting the rest, as no key can cover all that code may read."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from irisbench.cache.ledger import Ledger
from irisbench.engine.diagnosis import repeat
from irisbench.engine.isolation import Cause
from irisbench.engine.jobs import Job
from irisbench.engine.outputs import SEQUENCE_FLAGS, Output
from irisbench.engine.repeats import agree, fit_at
from irisbench.engine.scheduler import Scheduler
from irisbench.plan.candidate import Classifier
from irisbench.plan.problem import Problem

EXTRA_SHARE = 0.04  # of a batch's fits, repeated in addition to one for each dataset
MAX_EXTRA_FITS = 10


class _SampledFit(NamedTuple):
    batch: int
    problem: int
    row: int


def verify(stored: dict[int, pa.Table], ledger: Ledger, scheduler: Scheduler) -> list[Classifier]:
    """Invalidate each batch in which a sampled fit now differs, and return their classifiers."""
    problems, isolated = scheduler.problems, ledger.isolated
    run_datasets = defaultdict(set)  # by classifier
    for problem in problems if stored else ():
        for candidate in problem.candidates:
            run_datasets[candidate.classifier].add(problem.dataset)
    jobs, expected, datasets = [], [], defaultdict(set)
    for batch, index, row in _sample_fits(stored, problems):
        cell, resample, outputs = (stored[index][n][row].as_py() for n in (0, 1, "outputs"))
        classifier = problems[index].candidates[cell].classifier
        # New fits may join a batch only where it is verified, or they would vouch for stale ones.
        datasets[batch].add(problems[index].dataset)
        if datasets[batch] >= run_datasets[classifier]:
            ledger.growing[ledger.keys[classifier]] = batch
        # A random one's batch stands only until its run ends, so this run is resuming that one.
        if isolated.get(classifier) is not Cause.RANDOM:
            jobs.append(Job.of(index, Output(outputs), [cell], [resample]))
            expected.append((batch, classifier, fit_at(stored[index], row)))
    pairs = zip(expected, repeat(scheduler, jobs), strict=True)
    stale = {batch: classifier for (batch, classifier, was), now in pairs if not agree(was, now)}
    for batch, classifier in stale.items():
        ledger.strike(ledger.keys[classifier], batch)
    ledger.save()
    return list(stale.values())


def _sample_fits(stored: dict[int, pa.Table], problems: list[Problem]) -> Iterator[_SampledFit]:
    """Select by position in the grid, never by timing, so that the choice is repeatable.

    Each batch gives a fit of each dataset, and a few more at even intervals. Fits that followed
    another in their process come first: a new worker then shows any state that they inherited.
    """
    if not stored:
        return
    problem = np.repeat([*stored], [len(table) for table in stored.values()])
    row = np.concatenate([np.arange(len(table)) for table in stored.values()])
    batch, cell, resample, outputs = (
        np.concatenate([table[name].to_numpy() for table in stored.values()])
        for name in ("batch", "cell", "resample", "outputs")
    )
    all_datasets = [problem.dataset for problem in problems]
    dataset = np.array([all_datasets.index(dataset) for dataset in all_datasets])[problem]
    is_unprobed, sequence = outputs & int(Output.PROBE) == 0, outputs & int(SEQUENCE_FLAGS)
    order = np.lexsort((outputs, resample, cell, problem, batch))
    later_fits, others = [], []
    for fits in np.split(order, np.flatnonzero(np.diff(batch[order])) + 1):
        if sequence[fits].any():
            later_fits.append(fits[sequence[fits].argmax()])
        probed_first = fits[np.argsort(is_unprobed[fits], kind="stable")]
        others += [*probed_first[np.unique(dataset[probed_first], return_index=True)[1]]]
        extra_count = min(MAX_EXTRA_FITS, int(EXTRA_SHARE * len(fits)))
        others += [*fits[np.linspace(len(fits) - 1, 0, extra_count, endpoint=False, dtype=int)]]
    for index in dict.fromkeys(later_fits + others):
        yield _SampledFit(int(batch[index]), int(problem[index]), int(row[index]))
