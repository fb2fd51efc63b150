"""Whole runs on simulated data: the corrected score, and how often a real gap is found."""

import tempfile
from collections.abc import Iterator, Sequence
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

import irisbench

MOST_BIAS = 0.03
CLASSIFIERS = {"logistic": "logistic", "1-NN": {"use": "knn", "params": {"k": 1}}}
NOISE_METRICS = "roc_auc", "accuracy"  # one for each classifier
TWO_SUBSETS = [["x0", "x1"], ["x2", "x3"]]

Line = tuple[dict[str, str], bool]  # a table's row, and whether it meets its targets


class Simulation:
    def __init__(self, runs: int, seed: int, jobs: int) -> None:
        self.runs, self.seed, self.jobs = runs, seed, jobs

    def pure_noise(self) -> Iterator[Line]:
        """Ten columns that say nothing of the class, and all 1,023 subsets of them."""
        datasets = self._datasets(max(self.runs // 10, 1), 100, [0] * 10)
        for (name, classifier), metric in zip(CLASSIFIERS.items(), NOISE_METRICS, strict=True):
            _, verdicts = self._run(
                datasets, feature_subsets="all", classifiers=[classifier], metrics=metric
            )
            holds = (verdicts["corrected_low"] <= 0.5) & (verdicts["corrected_high"] >= 0.5)
            line = {
                "classifier": name,
                "metric": metric,
                "runs": str(len(verdicts)),
                "leader": f"{verdicts['score'].mean():.3f}",
                "corrected": f"{verdicts['corrected'].mean():.3f}",
                "corrected interval holds 0.5": str(holds.sum()),
                "beats the baseline": str(verdicts["beats_baseline"].sum()),
            }
            yield line, abs(verdicts["corrected"].mean() - 0.5) <= MOST_BIAS

    def some_signal(self) -> Iterator[Line]:
        """Three telling columns and three of noise, and all 63 subsets of them."""
        datasets = self._datasets(max(self.runs // 4, 1), 100, [0.8] * 3 + [0] * 3)
        for name, classifier in CLASSIFIERS.items():
            summary, verdicts = self._run(datasets, feature_subsets="all", classifiers=[classifier])
            truth = summary.groupby("features")["accuracy"].transform("mean")[verdicts["best"]]
            means = {
                "leader": verdicts["score"],
                "corrected": verdicts["corrected"],
                "truth": truth,
            }
            line = {"classifier": name, "runs": str(len(verdicts))}
            line |= {column: f"{values.mean():.3f}" for column, values in means.items()}
            yield line, abs(verdicts["corrected"].mean() - truth.mean()) <= MOST_BIAS

    def power(self) -> Iterator[Line]:
        """`logistic` on columns that allow an accuracy of 0.85, and on columns that allow less."""
        for rows in 150, 1500:
            for gap in 0.05, 0.10:
                shifts = [_shift(0.85)] * 2 + [_shift(0.85 - gap)] * 2
                summary, verdicts = self._run(self._datasets(self.runs, rows, shifts))
                by_subset = summary.groupby("features")["accuracy"].mean()
                right = summary["features"][verdicts["best"]].to_numpy() == "x0+x1"
                clear, weak = (_share(verdicts, each, right) for each in ("clear", "weak"))
                shares = {"leads": right.mean(), "clear or weak": clear + weak, "clear": clear}
                line = {"rows": f"{rows:,}", "true gap": f"{gap:.2f}"}
                line["mean gap seen"] = f"{by_subset['x0+x1'] - by_subset['x2+x3']:.3f}"
                yield line | _percentages(shares), True

    def _datasets(self, count: int, rows: int, shifts: Sequence[float]) -> list[dict[str, Any]]:
        """Two Gaussian classes of equal size, whose means lie `shifts` apart."""
        rng, datasets = np.random.default_rng([self.seed, rows, len(shifts)]), []
        for number in range(count):
            y = rng.permutation(rows) % 2
            values = rng.normal(size=(rows, len(shifts))) + np.outer(y, shifts)
            frame = pd.DataFrame(values).add_prefix("x").assign(y=y)
            datasets.append({"data": frame, "target": "y", "name": f"run {number}"})
        return datasets

    def _run(self, datasets: list[dict[str, Any]], **keys: Any) -> tuple[pd.DataFrame, ...]:
        usual = {"feature_subsets": TWO_SUBSETS, "classifiers": "logistic", "metrics": "accuracy"}
        suite = usual | keys | {"datasets": datasets, "seed": self.seed}
        with tempfile.TemporaryDirectory() as folder:
            run = irisbench.run(
                suite, out=f"{folder}/run", jobs=self.jobs, report=False, cache=False
            )
            return run.summary, run.verdicts


def _shift(accuracy: float) -> float:
    """The shift in each of two columns at which the best possible accuracy is this."""
    return 2 * NormalDist().inv_cdf(accuracy) / 2**0.5


def _share(verdicts: pd.DataFrame, evidence: str, among: Any = True) -> float:
    return float(((verdicts["evidence"] == evidence) & among).mean())


def _percentages(shares: dict[str, float]) -> dict[str, str]:
    return {name: f"{share:.1%}" for name, share in shares.items()}
