"""Measure how often irisbench's intervals and verdicts are right, where the truth is known.

    python benchmarks/calibration.py [STUDY ...] [--runs N] [--seed S] [--jobs J]

Prints the tables of docs/statistics.md, and exits 1 if a figure misses its target. Samples are
drawn from the large tables in the folder IRISBENCH_TEST_DATA, or from Gaussians without it.
"""

import argparse
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from irisbench_plugins import metrics
from picking import Line, Simulation
from samples import Sample, gaussian, real_tables, samples

from irisbench import Metric
from irisbench.analysis.estimate import estimate
from irisbench.analysis.inference import differences
from irisbench.analysis.intervals import interval
from irisbench.analysis.ties import standing
from irisbench.arrays import Floats

FALSE_WINNERS = 0.05
FALSE_WINNERS_AT_WORST = 0.10
LEAST_COVERAGE = 0.92
MOST_WIDTH = 1.35  # times the width if the true spread were known

HOLDOUTS: dict[str, dict[str, Any]] = {
    "75/25": {"test": 0.25, "repeats": 30},
    "50/50": {"test": 0.5, "repeats": 30},
    "10/90": {"test": 0.9, "repeats": 30},
}
OTHER_SPLITS: dict[str, dict[str, Any]] = {
    "10 x 10 folds": {"folds": 10, "repeats": 10},
    "10 folds": {"folds": 10, "repeats": 1},
    "leave-one-out": {"repeats": 1},
    "three of 75/25": {"test": 0.25, "repeats": 3},
    "one of 75/25": {"test": 0.25, "repeats": 1},
    "one of 10/90": {"test": 0.9, "repeats": 1},
}
METRICS = "accuracy", "balanced_accuracy", "roc_auc"
# Cells are classifier x view. Each classifier meets itself on the other view, then the others.
FIRST, SECOND = [0, 2, 4, 0, 0, 2], [1, 3, 5, 2, 4, 4]


class Rates(NamedTuple):
    """Of one population, size and split."""

    coverage: Floats  # by classifier
    false_winners: Floats  # by pair of cells
    best_ruled_out: float
    width: float
    gap_width: float


def rates(drawn: Iterable[Sample], metric: Metric) -> Rates:
    """The truth is the score to expect from such a sample: the mean over all of them."""
    scores, ends, gaps, tied = [], [], [], []
    for sample in drawn:
        outputs = sample.scores if metric.needs == "scores" else (sample.scores > 0.5).astype(int)
        cells = estimate(metric, sample.design, outputs)
        scores.append(cells.score)
        ends.append(interval(cells))
        gaps.append(differences(cells.take(FIRST).minus(cells.take(SECOND))))
        tied.append(standing(cells, int(cells.merit.argmax()), seed=0).tied)
    truth = np.mean(scores, axis=0).reshape(-1, 2).mean(axis=1).repeat(2)
    low, high = np.swapaxes(ends, 0, 1)
    gap, gap_low, gap_high, _ = np.swapaxes(gaps, 0, 1)
    true_gap = truth[FIRST] - truth[SECOND]
    return Rates(
        coverage=((low <= truth) & (truth <= high)).mean(axis=0).reshape(-1, 2).mean(axis=1),
        false_winners=((gap_low > true_gap) | (gap_high < true_gap)).mean(axis=0),
        best_ruled_out=1 - np.array(tied)[:, truth == truth.max()].mean(),
        width=np.mean(high - low) / (2 * 1.96 * np.std(scores, axis=0).mean()),
        gap_width=np.mean(gap_high - gap_low) / (2 * 1.96 * gap.std(axis=0).mean()),
    )


def judged(settings: list[Rates]) -> Line:
    coverage, false, ruled_out, width, gap_width = map(np.array, zip(*settings, strict=True))
    line = {
        "coverage (worst)": f"{coverage.mean():.1%} ({coverage.min():.1%})",
        "false winners (worst)": f"{false.mean():.1%} ({false.max():.1%})",
        "best ruled out": f"{ruled_out.mean():.1%}",
        "width of a score": f"{width.mean():.2f}",
        "of a gap": f"{gap_width.mean():.2f}",
    }
    return line, bool(
        coverage.min() >= LEAST_COVERAGE
        and max(false.mean(), ruled_out.mean()) <= FALSE_WINNERS
        and false.max() <= FALSE_WINNERS_AT_WORST
        and max(width.mean(), gap_width.mean()) <= MOST_WIDTH
    )


def intervals(runs: int, seed: int) -> Iterator[Line]:
    """Samples of 100 or 150 rows from each population, and of 1,000 from every other one."""
    folder = os.environ.get("IRISBENCH_TEST_DATA")
    populations = [*real_tables(Path(folder)).values()] if folder else [gaussian()]
    small = [(each, (100, 150)[at % 2]) for at, each in enumerate(populations)]
    large = [(each, 1000) for each in populations[::2]]
    for name, split in (HOLDOUTS | OTHER_SPLITS).items():
        found: dict[str, list[Rates]] = {metric: [] for metric in METRICS}
        for population, rows in small + large * (name != "leave-one-out"):
            drawn = list(samples(population, rows, split, runs, seed))
            for metric, settings in found.items():
                settings.append(rates(drawn, getattr(metrics, metric)))
        for metric, settings in found.items():
            line, met = judged(settings)
            # The targets are those of repeated holdouts. Other splits show what they reach.
            yield {"split": name, "metric": metric} | line, met or name not in HOLDOUTS


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("studies", nargs="*", help="intervals, pure_noise, some_signal or power")
    parser.add_argument("--runs", type=int, default=200, help="samples for each setting")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=1)
    given, missed = parser.parse_args(), 0
    simulation = Simulation(given.runs, given.seed, given.jobs)
    studies = {
        "intervals": intervals(given.runs, given.seed),
        "pure_noise": simulation.pure_noise(),
        "some_signal": simulation.some_signal(),
        "power": simulation.power(),
    }
    if unknown := set(given.studies) - set(studies):
        parser.error(f"there is no study {unknown.pop()}: choose from {', '.join(studies)}")
    for study in given.studies or studies:
        print(f"\n{study}\n")
        for number, (line, met) in enumerate(studies[study]):
            if not number:
                print("|", " | ".join(line), "|\n" + "| --- " * len(line) + "|")
            print("|", " | ".join(line.values()), "|" if met else "| MISSED", flush=True)
            missed += not met
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
