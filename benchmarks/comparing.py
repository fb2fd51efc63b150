"""Measure how often `compare` fails two runs that do not differ, and how often it finds a drop.

    python benchmarks/comparing.py [--samples N] [--seed S]

Prints the table of docs/compare.md. Samples are drawn from the large tables in the directory
IRISBENCH_TEST_DATA, or from Gaussians without it.
"""

import argparse
import os
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from samples import Population, gaussian, real_tables

import irisbench
from irisbench.compare import compare
from irisbench.compare.pairing import pair_cells
from irisbench.compare.scores import measure_pairs
from irisbench.local_code import LocalCode
from irisbench.registry import Registry

METRICS = ["accuracy", "roc_auc", "sensitivity", "precision", "f1", "log_loss"]
ROW_COUNTS = (150, 600)
NOISE_SD = 1.5  # added to standardised features, in the scenario with a real drop


def draw_table(
    population: Population, y: np.ndarray, rng: np.random.Generator, noise: float = 0
) -> pd.DataFrame:
    by_class = [rng.choice(np.flatnonzero(population.y == code), len(y)) for code in (0, 1)]
    X = population.X[np.where(y, by_class[1], by_class[0])]
    return pd.DataFrame(X + rng.normal(0, noise, X.shape)).add_prefix("x").assign(y=y)


def run_tables(tables: list[pd.DataFrame], seed: int) -> irisbench.Run:
    datasets = [
        {"data": table, "target": "y", "name": str(index), "positive": "1"}
        | {"repeated_rows": "keep", "groups": False}
        for index, table in enumerate(tables)
    ]
    suite = {"datasets": datasets, "classifiers": ["lda", "knn"], "metrics": METRICS, "seed": seed}
    with TemporaryDirectory() as directory:
        return irisbench.run(suite, directory, jobs=1, report=False, cache=False)


def select_problem(run: irisbench.Run, index: int) -> irisbench.Run:
    """Return `run` as if it had only the problem at `index`."""
    cells = run.cells_by_problem[index]
    return replace(
        run,
        fits=(run.fits[index],),
        summary=run.summary.iloc[cells[0].row : cells[-1].row + 1],
        results=run.results.iloc[cells[0].fit_rows.start : cells[-1].fit_rows.stop],
        verdicts=run.verdicts.iloc[[index]].assign(simplest=0),
    )


def format_rates(old: irisbench.Run, new: irisbench.Run) -> list[str]:
    problems = [(select_problem(old, i), select_problem(new, i)) for i in range(len(old.fits))]
    failure_rates = [
        np.mean([compare(*runs, metrics=metrics).failed for runs in problems])
        for metrics in (METRICS[:1], METRICS)
    ]
    pairs, registry = pair_cells(old, new), Registry(LocalCode())
    tests = [measure_pairs(old, new, pairs, name, registry.metric(name)) for name in METRICS]
    rejections = [(test["p_value"] < 0.05).mean() for test in tests]
    return [f"{rate:.1%}" for rate in (*failure_rates, np.mean(rejections), max(rejections))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=25, help="for each table and size")
    parser.add_argument("--seed", type=int, default=1)
    arguments, directory = parser.parse_args(), os.environ.get("IRISBENCH_TEST_DATA")
    populations = [*real_tables(Path(directory)).values()] if directory else [gaussian()]
    rng = np.random.default_rng(arguments.seed)

    def draw_labels(population: Population, row_count: int) -> np.ndarray:
        return (rng.random(row_count) < population.positives).astype(int)

    samples = [
        (population, draw_labels(population, row_count))
        for population in populations
        for row_count in ROW_COUNTS
        for _ in range(arguments.samples)
    ]
    tables = [draw_table(population, y, rng) for population, y in samples]
    others = [(population, draw_labels(population, len(y))) for population, y in samples]
    scenarios = {
        "the same labels and resamples, features drawn again": (samples, 0, 0),
        "the same rows, another seed": (None, 1, 0),
        "another sample of rows": (others, 0, 0),
        "another sample of rows, with noise added": (others, 0, NOISE_SD),
    }
    old = run_tables(tables, seed=0)
    print(
        "| the new run has | fails, by accuracy | fails, by six metrics | p < 0.05 | worst metric |"
    )
    print("| --- " * 5 + "|")
    for name, (drawn, seed, noise) in scenarios.items():
        new = [draw_table(population, y, rng, noise) for population, y in drawn or ()] or tables
        print("|", " | ".join([name, *format_rates(old, run_tables(new, seed))]), "|", flush=True)


if __name__ == "__main__":
    main()
