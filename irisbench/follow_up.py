"""Ask the leading cells for more than every cell could afford to give."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from irisbench.analysis.explain import explanations
from irisbench.cache.index import FitIndex
from irisbench.engine.cells import Cell
from irisbench.engine.jobs import Job
from irisbench.engine.outputs import Output
from irisbench.engine.regions import has_regions
from irisbench.engine.scheduler import Scheduler
from irisbench.foresight import by_interest, foreseen, held_out_values, shuffled, shuffled_resamples
from irisbench.hooks import Metric
from irisbench.results.run import RunData

MAX_REGIONS = 24
_REGIONS_FOR_EACH_PROBLEM = 4
_MOST_VALUES = 12_000_000  # held-out scores and probabilities, in all
_MOST_REFITTED = 3  # cells of one problem
_MOST_EXPLAINED = 24  # problems
_REFITS = 0.03  # as a share of the run's fits
_MOST_REFITS = 300  # each prepares its rows for itself alone, and so costs several fits


def ask_leading_cells(
    run: RunData,
    metrics: Mapping[str, Metric],
    index: FitIndex,
    scheduler: Scheduler,
    with_pictures: bool,
) -> RunData:
    """The run, with what they gave in its tables of fits, and what that shows in its findings."""
    jobs = [*_held_out_and_shuffled(run, metrics), *(_regions(run) if with_pictures else ())]
    scheduler.run([index.to_do(job) for job in jobs])
    fits = list(run.fits)
    for job in jobs:
        fits[job.problem] = index.add_outputs(fits[job.problem], job)
    return explained(replace(run, fits=tuple(fits)), metrics)


def explained(run: RunData, metrics: Mapping[str, Metric]) -> RunData:
    """The run, with the findings about its recommended cells. Nothing is fitted."""
    cells = [run.cells[row] for row in run.verdicts["simplest"].dropna()]
    return replace(run, findings=run.findings | explanations(cells, metrics, run.record["seed"]))


def _held_out_and_shuffled(run: RunData, metrics: Mapping[str, Metric]) -> Iterator[Job]:
    """The first problem's recommended cell is always asked, and others as the run can afford."""
    problems = [fits.problem for fits in run.fits]
    sign = -1 if next(iter(metrics.values())).higher_is_better else 1
    order = by_interest(problems, (sign * run.verdicts["score"].fillna(0)).tolist())
    in_hand = set(foreseen(problems))
    leading = {
        number: cells if number in in_hand else cells[:_MOST_REFITTED]
        for number in order
        if (cells := run.leading_cells(number))
    }
    first = next(iter(leading), None)
    choices = [each for cells in leading.values() for each in enumerate(cells)]
    choices.sort(key=lambda each: each[0] * (each[1].problem_row != first))
    refits, values = min(_REFITS * len(run.results), _MOST_REFITS), _MOST_VALUES
    asked: dict[int, list[int]] = {}
    for _, cell in choices:
        number, size = cell.problem_row, held_out_values(cell.problem)
        cost = 0 if number in in_hand else len(cell.problem.resamples)
        if not asked or (size <= values and cost <= max(refits, 0)):
            asked.setdefault(number, []).append(cell.position)
            refits, values = refits - cost, values - size
    datasets = set()
    for nth, (number, positions) in enumerate(asked.items()):
        problem, cell = problems[number], leading[number][0]
        yield Job.of(number, Output.HELD_OUT, positions, range(len(problem.resamples)))
        is_worth_it = number in in_hand or problem.dataset not in datasets
        datasets.add(problem.dataset)
        if is_worth_it and nth < _MOST_EXPLAINED and (flag := shuffled(problem, metrics)):
            resamples = range(shuffled_resamples(problem, cell.candidate))
            yield Job.of(number, flag, [cell.position], resamples)


def _regions(run: RunData) -> Iterator[Job]:
    """Every problem's first choice comes before any problem's second."""
    ranks = run.summary["rank"].to_numpy(float, na_value=np.inf)
    by_rank = (sorted(cells, key=lambda cell: ranks[cell.row]) for cells in run.cells_by_problem)
    choices = [each for cells in by_rank for each in enumerate(_worth_drawing(cells))]
    for _, cell in sorted(choices, key=lambda each: each[0])[:MAX_REGIONS]:
        yield Job.of(cell.problem_row, Output.REGIONS, [cell.position], [0])


def _worth_drawing(by_rank: list[Cell]) -> list[Cell]:
    """Each classifier's best two-feature cell, and then the next best."""
    cells = [
        cell
        for cell in by_rank
        if has_regions(cell.problem, cell.candidate.subset) and cell.fits.ok[cell.position].all()
    ]
    best: dict[str, Cell] = {}
    for cell in cells:
        best.setdefault(cell.candidate.classifier.name, cell)
    return list(dict.fromkeys([*best.values(), *cells]))[:_REGIONS_FOR_EACH_PROBLEM]
