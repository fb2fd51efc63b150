"""The table of datasets by classifiers, from a run's stored tables."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from irisbench.analysis.inference import same
from irisbench.analysis.line_up import Entry, LineUp, line_up
from irisbench.arrays import Bools, Floats
from irisbench.errors import InputError
from irisbench.results.run import RunData
from irisbench.store.folder import csv_bytes


@dataclass(frozen=True, eq=False)
class ScoreTable:
    """The arrays are datasets x classifiers, and NaN or false where there is no score."""

    metric: str
    higher_is_better: bool
    lined: LineUp
    score: Floats
    spread: Floats
    spread_is_sd: bool  # or else half the width of the interval
    best: Bools
    tied: Bools
    mean_ranks: Floats  # by classifier, and NaN for one that the ranks leave out

    @property
    def datasets(self) -> list[str]:
        return [each.name for each in self.lined.sources]

    @property
    def labels(self) -> list[str]:
        return list(self.lined.labels.values())

    def csv(self) -> bytes:
        """Each classifier's scores, and then its spreads and its marks, so numbers stay numbers."""
        marks = np.where(self.best, "best", np.where(self.tied, "tied", ""))
        spread = "sd" if self.spread_is_sd else "half interval"
        parts = [
            pd.DataFrame({"dataset": [*self.datasets, "mean rank"]}),
            pd.DataFrame([*self.score, self.mean_ranks], columns=self.labels),
            pd.DataFrame(self.spread, columns=[f"{label} {spread}" for label in self.labels]),
            pd.DataFrame(marks, columns=[f"{label} mark" for label in self.labels]),
        ]
        return csv_bytes(pd.concat(parts, axis=1))


def score_table(run: RunData) -> ScoreTable:
    metric, described = next(iter(run.record["metrics"].items()))
    by_row = run.summary[metric].to_numpy(float)
    lined = line_up(run.cells_by_problem, ~np.isnan(by_row))
    if not lined.sources:
        raise InputError(f"{run.folder} has no {metric} to export: its report says why.")
    entries = [list(source.entries.values()) for source in lined.sources]
    by_fit, tied = run.results[metric].to_numpy(float), run.summary["tied_with_best"].to_numpy(bool)
    score, spread = lined.means(by_row), np.array([[_sd(e, by_fit) for e in r] for r in entries])
    if not (spread_is_sd := bool((np.isnan(spread) == np.isnan(score)).all())):
        width = run.summary[f"{metric}_high"] - run.summary[f"{metric}_low"]
        spread = lined.means(width.to_numpy(float) / 2)
    sense = described["higher_is_better"]
    merit = score if sense else -score
    places = _places(run, lined, merit)
    best, mean_ranks = _best(merit, places), places.mean(axis=0)
    is_tied = np.array([[_is_tied(entry, tied) for entry in row] for row in entries]) & ~best
    return ScoreTable(metric, sense, lined, score, spread, spread_is_sd, best, is_tied, mean_ranks)


def _by_problem(entry: Entry) -> list[Entry]:
    found: dict[int, Entry] = {}
    for cell, weight in entry.items():
        found.setdefault(cell.problem_row, {})[cell] = weight
    return list(found.values())


def _sd(entry: Entry, by_fit: Floats) -> float:
    """Of the entry's score over the resamples. With several problems, its mean over them."""
    total = 0.0 if entry else np.nan
    for own in _by_problem(entry):
        scores = np.sum([weight * by_fit[cell.fit_rows] for cell, weight in own.items()], axis=0)
        if np.isfinite(scores).sum() < 2 or next(iter(own)).problem.scoring != "mean":
            return np.nan
        total += float(np.nanstd(scores, ddof=1))
    return total


def _is_tied(entry: Entry, tied: Bools) -> bool:
    return bool(entry) and all(any(tied[cell.row] for cell in own) for own in _by_problem(entry))


def _places(run: RunData, lined: LineUp, merit: Floats) -> Floats:
    """Each classifier's rank on each dataset, and NaN for one that the ranks leave out."""
    if "dataset_ranks" in run.findings:
        labels = run.findings["dataset_ranks"].set_index(["classifier", "params"])["label"]
        places = run.findings["dataset_scores"].pivot(
            index="dataset", columns="label", values="rank"
        )
        wanted = [labels.get((each.name, each.params)) for each in lined.labels]
        return np.asarray(places.reindex([s.name for s in lined.sources], columns=wanted), float)
    if len(lined.sources) > 1:
        return np.full_like(merit, np.nan)
    if all(len(entry) <= 1 for entry in lined.sources[0].entries.values()):
        merit = -lined.means(run.summary["rank"].to_numpy(float, na_value=np.nan))
    return np.asarray(pd.DataFrame(merit.round(11)).rank(axis=1, ascending=False))


def _best(merit: Floats, places: Floats) -> Bools:
    """The best score on each dataset, and those that share its rank."""
    best = same(merit, np.nanmax(merit, axis=1, keepdims=True))
    first = np.fmin.reduce(np.where(best, places, np.nan), axis=1, keepdims=True)
    return np.asarray(best | (places == first))
