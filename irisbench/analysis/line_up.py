"""Datasets by classifiers: which cells stand for each classifier on each dataset."""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from hashlib import blake2b

import numpy as np

from irisbench.arrays import Bools, Floats
from irisbench.data.dataset import Dataset
from irisbench.engine.cells import Cell
from irisbench.plan.candidate import Classifier, side_by_side
from irisbench.plan.naming import classifier_names

Entry = dict[Cell, float]  # cells, with weights that sum to 1. Empty where there is no score.


@dataclass(frozen=True, eq=False)
class Source:
    """One table of data, though a suite may list it several times."""

    name: str
    cells: list[Cell]
    entries: dict[Classifier, Entry]


@dataclass(frozen=True, eq=False)
class LineUp:
    """A classifier's score on a dataset is its mean over the settings in which all have one."""

    sources: list[Source]
    labels: dict[Classifier, str]  # of every classifier, in the suite's order
    ranked: list[Classifier]  # those with a score on every source
    passed_over: dict[str, str]  # dataset -> why it is no source

    def means(self, by_row: Floats) -> Floats:
        """Sources x `labels`, from a value for each row of `summary`. NaN where there is none."""
        found = [mean(each.entries[c], by_row) for each in self.sources for c in self.labels]
        return np.reshape(found, (len(self.sources), len(self.labels)))


def mean(entry: Entry, by_row: Floats) -> float:
    return sum(weight * by_row[cell.row] for cell, weight in entry.items()) if entry else np.nan


def line_up(problems: list[list[Cell]], scored: Bools) -> LineUp:
    """`scored` says which rows of `summary` have a score."""
    labels = classifier_names(c.candidate.classifier for cells in problems for c in cells)
    usable = [cells for cells in problems if any(scored[cell.row] for cell in cells)]
    passed_over = {cells[0].problem.dataset.name: "has no score" for cells in problems}
    passed_over |= {cells[0].problem.dataset.name: "has only training scores" for cells in usable}
    tested = [cells for cells in usable if cells[0].problem.scoring != "training"]
    groups = _by_source(tested or usable)
    with_a_score = [
        {cell.candidate.classifier for cells in own for cell in cells if scored[cell.row]}
        for own in groups
    ]
    ranked = [each for each in labels if all(each in some for some in with_a_score)]
    sources = []
    for own in groups:
        name, *copies = dict.fromkeys(cells[0].problem.dataset.name for cells in own)
        passed_over |= dict.fromkeys(copies, f"is the same table as {name}, and counts with it")
        passed_over[name] = "has no setting in which all the classifiers have a score"
        if settings := _shared_settings(own, scored, ranked):
            entries = {each: _entry(settings, each) for each in labels}
            sources.append(Source(name, [cell for cells in own for cell in cells], entries))
            del passed_over[name]
    return LineUp(sources, labels, ranked, passed_over)


def why_no_score(source: Source, classifier: Classifier, reasons: Iterable[str]) -> str:
    """`reasons` are the metric's own, for this classifier's cells."""
    cells = [cell for cell in source.cells if cell.candidate.classifier == classifier]
    if not cells:
        return "not tried"
    finished = np.concatenate([cell.fits.ok[cell.position] for cell in cells])
    if not finished.all():
        return f"{np.count_nonzero(~finished):,} of {len(finished):,} fits did not finish"
    return next(iter(reasons), "not tried in the same settings as the others")


def _by_source(problems: list[list[Cell]]) -> list[list[list[Cell]]]:
    """Entries that hold the same labels and a same column are one table, listed twice."""
    sources: list[tuple[set[bytes], list[Dataset]]] = []
    by_dataset: dict[Dataset, list[list[Cell]]] = {}
    for cells in problems:
        by_dataset.setdefault(cells[0].problem.dataset, []).append(cells)
    if len(by_dataset) == 1:
        return [problems]
    for dataset in by_dataset:
        labels = blake2b(dataset.y.astype(int).tobytes()).digest()
        varied = (column for column in dataset.X.T if (column != column[0]).any())
        prints = {blake2b(part.tobytes(), key=labels).digest() for part in (*varied, dataset.X)}
        related = [source for source in sources if not prints.isdisjoint(source[0])]
        sources = [source for source in sources if prints.isdisjoint(source[0])]
        members = [each for _, datasets in related for each in datasets]
        sources.append((prints.union(*(known for known, _ in related)), [*members, dataset]))
    return [[cells for each in members for cells in by_dataset[each]] for _, members in sources]


def _shared_settings(
    problems: list[list[Cell]], scored: Bools, ranked: list[Classifier]
) -> list[dict[Classifier, list[Cell]]]:
    """Each problem, subset and setting in which all of `ranked` have a score, with its cells."""
    settings: dict[Hashable, dict[Classifier, list[Cell]]] = {}
    for number, every in enumerate(problems):
        cells = [cell for cell in every if scored[cell.row]]
        for context, at in side_by_side([cell.candidate for cell in cells]):
            met = settings.setdefault((number, context), {})
            met.setdefault(cells[at].candidate.classifier, []).append(cells[at])
    wanted = set(ranked)
    return [met for met in settings.values() if wanted <= met.keys()]


def _entry(settings: list[dict[Classifier, list[Cell]]], classifier: Classifier) -> Entry:
    if not all(classifier in met for met in settings):
        return {}
    weights: Counter[Cell] = Counter()
    for met in settings:
        weights.update(dict.fromkeys(met[classifier], 1 / len(met[classifier]) / len(settings)))
    return dict(weights)
