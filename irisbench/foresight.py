"""Ask fits, as they are made, for what it would cost more to fit a leader again for.

Whatever is not foreseen, `follow_up` asks for.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from irisbench.analysis.design import Design
from irisbench.analysis.estimate import score_resamples
from irisbench.analysis.explain import metric_of_rows
from irisbench.analysis.measure import outputs_for
from irisbench.cache.index import FitIndex
from irisbench.engine.fits import Fits
from irisbench.engine.jobs import Job
from irisbench.engine.outputs import Output, shuffled_output
from irisbench.engine.shuffling import Shuffles
from irisbench.hooks import Metric
from irisbench.plan.candidate import Candidate, Classifier
from irisbench.plan.problem import Problem

_MOST_VALUES = 30_000_000  # held only until the leaders are known
_MOST_FITS = 3_000
_MANY_ROWS = 30_000  # tested, from which one more fit is worth saving
_FEW_RESAMPLES = 5


@dataclass
class Foresight:
    problems: Sequence[Problem]
    metrics: Mapping[str, Metric]
    unseeded: Collection[Classifier] = ()  # whose fits cannot be repeated for further outputs
    _scouts: dict[int, Job] = field(default_factory=dict)  # the fits by which to guess a leader

    def jobs(self, jobs: Sequence[Job]) -> Iterator[Job]:
        """The same fits, in the order in which to make them and with all that they are to give."""
        affordable = set(foreseen(self.problems))
        free_values = _MOST_VALUES
        for job in jobs:
            if job.problem in affordable and job.size:
                yield from self._parts(job.foreseeing(Output.HELD_OUT))
                continue
            problem = self.problems[job.problem]
            mask = np.array([each.classifier in self.unseeded for each in problem.candidates])
            if mask.any() and (values := mask.sum() * held_out_values(problem)) <= free_values:
                free_values -= values
                yield job.part(mask[job.cells]).foreseeing(Output.HELD_OUT)
                job = job.part(~mask[job.cells])
            yield job

    def guesses(self, index: FitIndex) -> Iterator[Job]:
        """For each problem whose likely leader has come to light, the job for its importances."""
        for number, scout in list(self._scouts.items()):
            if not index.to_do(scout).size:
                del self._scouts[number]
                problem = self.problems[number]
                one = replace(problem, resamples=(problem.resamples[scout.resamples[0]],))
                cell = self._best(Fits(one, index.table(scout)))
                resamples = range(shuffled_resamples(problem, problem.candidates[cell]))
                yield Job.of(number, shuffled(problem, self.metrics), [cell], resamples)

    def _parts(self, job: Job) -> list[Job]:
        """The first resamples give the importances: of every cell if there are few, or else last,
        by when there is a guess at the leader."""
        problem = self.problems[job.problem]
        flag, cells = shuffled(problem, self.metrics), range(len(problem.candidates))
        if not flag or (len(cells) > 1 and len(problem.tested) < _MANY_ROWS):
            return [job]
        count = shuffled_resamples(problem, problem.candidates[0])
        first, later = job.part(job.resamples < count), job.part(job.resamples >= count)
        if len(cells) == 1 or len(problem.resamples) <= _FEW_RESAMPLES:
            return [first.foreseeing(flag), later]
        if first.size and later.size:
            scouted = [int(later.resamples[0])]
            self._scouts[job.problem] = Job.of(job.problem, job.wanted, cells, scouted)
        return [later, first]

    def _best(self, fits: Fits) -> int:
        metric, design = self.metrics[str(metric_of_rows(self.metrics))], Design.of(fits.problem, 0)
        scores = score_resamples(metric, design, *outputs_for(metric, fits, design)).values[:, 0]
        return int(np.argsort(-scores if metric.higher_is_better else scores)[0])


def by_interest(problems: Sequence[Problem], hardness: Sequence[float]) -> list[int]:
    """Those with held-out rows. Each dataset's main problem comes before any other."""

    def interest(number: int) -> tuple[float, ...]:
        problem = problems[number]
        return -len(problem.labels), -problem.resamples[0].n_train, -hardness[number]

    datasets: dict[object, list[int]] = {}
    for number, problem in enumerate(problems):
        if problem.scoring != "training":
            datasets.setdefault(problem.dataset, []).append(number)
    places = [each for own in datasets.values() for each in enumerate(sorted(own, key=interest))]
    return [number for _, number in sorted(places)]


def foreseen(problems: Sequence[Problem]) -> list[int]:
    """The problems in which every cell can afford to give its scores and probabilities."""
    chosen, fits, values = [], 0, 0
    for number in by_interest(problems, [0] * len(problems)):
        problem, cells = problems[number], len(problems[number].candidates)
        more_fits, more_values = cells * len(problem.resamples), cells * held_out_values(problem)
        if fits + more_fits <= _MOST_FITS and values + more_values <= _MOST_VALUES:
            chosen.append(number)
            fits, values = fits + more_fits, values + more_values
    return chosen


def held_out_values(problem: Problem) -> int:
    """A cell's scores and probabilities."""
    return len(problem.tested) * (1 + len(problem.labels))


def shuffled(problem: Problem, metrics: Mapping[str, Metric]) -> Output:
    """The output that importances come from, if any metric can score one."""
    name = metric_of_rows(metrics)
    return shuffled_output(metrics[name].needs, len(problem.labels)) if name else Output(0)


def shuffled_resamples(problem: Problem, candidate: Candidate) -> int:
    """On how many of the first resamples a cell gives its importances."""
    plan = Shuffles.of(problem, problem.resamples[0], candidate.subset.size)
    return min(plan.resamples, len(problem.resamples))
