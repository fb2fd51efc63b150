"""Make chosen fits again, and find out why one came out differently."""

from collections.abc import Iterable
from typing import Any

import pyarrow as pa

from irisbench.engine.isolation import Cause
from irisbench.engine.jobs import Job, Mismatch
from irisbench.engine.outputs import Output
from irisbench.engine.repeats import agree, fit_at
from irisbench.engine.scheduler import Scheduler
from irisbench.plan.candidate import Classifier

_TO_BE_SURE = 8  # repeats that must agree before chance is ruled out


def repeat(scheduler: Scheduler, singles: Iterable[Job]) -> list[dict[str, Any]]:
    """The outputs of jobs of one fit each, which are not kept."""
    found = {}

    def keep(job: Job, fits: pa.Table) -> None:
        found[job.repeat] = fit_at(fits, 0)

    jobs = [job._replace(repeat=number) for number, job in enumerate(singles)]
    scheduler.run(jobs, keep)
    return [found[job.repeat] for job in jobs]


def check_later_fits(scheduler: Scheduler) -> dict[Classifier, Mismatch]:
    """Repeat each classifier's later fit in new workers, and return those that differ.

    A classifier that keeps its first model repeats every fit exactly within its own process.
    """
    later_fits = {
        classifier: fit
        for classifier, fit in scheduler.later_fits.items()
        if classifier not in scheduler.isolated
    }
    scheduler.later_fits.clear()
    if not later_fits:
        return {}
    scheduler.pool.restart()
    repeated = repeat(scheduler, [job for job, _ in later_fits.values()])
    return {
        classifier: Mismatch(job, None, is_certain=True)
        for (classifier, (job, expected)), actual in zip(later_fits.items(), repeated, strict=True)
        if not agree(expected, actual)
    }


def isolate(scheduler: Scheduler) -> dict[Classifier, Cause]:
    """Isolate those that just failed to repeat a fit, with all that share their class."""
    mismatches, scheduler.mismatches = scheduler.mismatches, {}
    uses = {each.use for each in mismatches}
    fits = {
        candidate.classifier: Job.of(number, Output.PROBE, [cell], [0])
        for number, problem in enumerate(scheduler.problems)
        for cell, candidate in enumerate(problem.candidates)
        if candidate.classifier.use in uses
    } | {each: mismatch.fit for each, mismatch in mismatches.items()}
    causes = dict.fromkeys(fits, Cause.CAUTION)
    scheduler.isolated |= causes
    scheduler.pool.restart()
    twice = iter(repeat(scheduler, [job for job in fits.values() for _ in range(2)]))
    for each, one, other in zip(fits, twice, twice, strict=True):
        mismatch = mismatches.get(each)
        if not agree(one, other):
            causes[each] = Cause.RANDOM
        elif mismatch and mismatch.first and not agree(one, mismatch.first):
            # Both began in a clean process, so what changed lies outside, unless it is chance.
            if all(agree(one, more) for more in repeat(scheduler, [fits[each]] * _TO_BE_SURE)):
                causes |= {kin: Cause.OUTSIDE for kin in fits if kin.use == each.use}
            else:
                causes[each] = Cause.RANDOM
        elif mismatch and mismatch.is_certain and causes[each] is Cause.CAUTION:
            causes[each] = Cause.STATE
    scheduler.isolated |= causes
    return causes
