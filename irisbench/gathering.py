"""Get every fit in hand: from the cache where it can be trusted, and else from workers."""

from collections import Counter
from collections.abc import Generator, Mapping
from contextlib import closing
from dataclasses import dataclass, field

import numpy as np

from irisbench.cache.files import Cache
from irisbench.cache.index import FitIndex
from irisbench.cache.verify import verify
from irisbench.engine.diagnosis import check_later_fits, isolate
from irisbench.engine.fits import Fits
from irisbench.engine.isolation import Cause
from irisbench.engine.jobs import Job
from irisbench.engine.scheduler import Scheduler
from irisbench.foresight import Foresight
from irisbench.hooks import Metric
from irisbench.plan.candidate import Classifier
from irisbench.progress import Listener


@dataclass
class Gathering:
    """`watched` are the classifiers that may turn out to keep state, which voids their fits."""

    cache: Cache | None
    index: FitIndex
    scheduler: Scheduler
    watched: frozenset[Classifier]
    listener: Listener
    reused: Counter[Classifier] = field(default_factory=Counter)
    fits: list[Fits] = field(default_factory=list)

    def problems(self, whole: list[Job], metrics: Mapping[str, Metric]) -> Generator[Fits]:
        """Each problem's fits in turn, while those of later problems are still being made.

        If any classifier is watched, none is given until all are done.
        """
        if self.cache:
            self._reuse(self.cache)
        with closing(self._fitting(whole, metrics)) as looks:
            for number, job in enumerate(whole):
                for unfinished in looks:
                    if number not in unfinished and not self.watched:
                        break
                self.fits.append(self.index.fits(job))
                yield self.fits[-1]
            for _ in looks:  # to its end, where a driver's error is raised
                pass

    def _reuse(self, cache: Cache) -> None:
        """Put into the index those cached fits that pass verification."""
        scheduler, stored, causes = self.scheduler, cache.read(), cache.ledger.isolated
        uses = {each.use for each in causes}
        cautious = {each: Cause.CAUTION for each in self.watched if each.use in uses}
        scheduler.isolated = cautious | causes
        stale = verify(stored, cache.ledger, scheduler)
        for name in dict.fromkeys(each.name for each in stale):
            self.listener.note(
                f"{name} is fitted again: a cached fit, made again, gave different answers. "
                "Something that it reads has changed, such as a file, an environment variable or "
                "a library."
            )
        if self.watched.intersection(stale):
            scheduler.pool.restart()  # it may have begun to keep state
        for problem, fits in stored.items():
            self.index.reuse(problem, cache.ledger.stands(fits))

    def _fitting(self, whole: list[Job], metrics: Mapping[str, Metric]) -> Generator[set[int]]:
        """Fit what the index lacks, giving every so often the problems that are unfinished."""
        scheduler, jobs = self.scheduler, [self.index.to_do(job) for job in whole]
        for problem, job in zip(scheduler.problems, jobs, strict=True):
            left = np.bincount(job.cells, minlength=len(problem.candidates)).tolist()
            for candidate, count in zip(problem.candidates, left, strict=True):
                self.reused[candidate.classifier] += len(problem.resamples) - count
        self.listener.start(sum(job.size for job in whole), self.reused.total())
        try:
            while True:
                unseeded = {
                    name for name, cause in scheduler.isolated.items() if cause is Cause.RANDOM
                }
                foresight = Foresight(scheduler.problems, metrics, unseeded)
                sent = [
                    job._replace(is_watched=True, shares_fits=True) for job in foresight.jobs(jobs)
                ]
                with closing(scheduler.running(sent)) as looks:
                    for unfinished in looks:
                        for guess in foresight.guesses(self.index):
                            scheduler.hasten(guess)
                        yield unfinished
                scheduler.mismatches = scheduler.mismatches or check_later_fits(scheduler)
                if not scheduler.mismatches:
                    return
                causes = isolate(scheduler)
                self.index.discard(causes)
                for each in causes:
                    del self.reused[each]
                if self.cache:
                    self.cache.ledger.start_over(causes)
                jobs = [self.index.to_do(job) for job in whole]
        finally:
            self.listener.finish()
