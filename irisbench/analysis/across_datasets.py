"""Classifiers over several datasets: their mean ranks, and which of them really differ."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import comb, fsum

import numpy as np

from irisbench.analysis.board import Board, Columns
from irisbench.analysis.equal_scores import levelled, totals
from irisbench.analysis.inference import TIED_FROM, ranks
from irisbench.analysis.line_up import Entry, LineUp, line_up, why_no_score
from irisbench.analysis.rank_tests import bars_of, datasets_needed, friedman, pair_tests
from irisbench.analysis.reference import over_datasets, over_rows
from irisbench.arrays import Floats
from irisbench.plan.candidate import Classifier
from irisbench.plan.naming import classifier_names
from irisbench.text import counted, listed

MOST_FOR_PAIRS = 50  # classifiers; beyond that no pair survives the adjustment
_OF_EVERY_METRIC = ("label", "mean_rank", "mean_score", "wins", "datasets")


@dataclass(frozen=True, eq=False)
class _Scores:
    """One metric's. The arrays are sources x `lined.labels`, and NaN where there is no score."""

    lined: LineUp
    shown: Floats
    levelled: Floats  # equal where they share a rank
    sign: int

    def tables(self, with_tests: bool) -> dict[str, list[Columns]]:
        lined = self.lined
        if len(lined.ranked) < 2 or len(lined.sources) < 2:
            return {}
        ranked = sorted(lined.ranked, key=lambda each: (each.use, each.params, each.name))
        place = {each: at for at, each in enumerate(lined.labels)}
        at, names = [place[each] for each in ranked], [each.name for each in lined.sources]
        merit = self.sign * self.levelled[:, at]
        return _ranked(names, ranked, lined.labels, self.shown[:, at], merit, with_tests)


def across_datasets(boards: list[Board]) -> dict[str, list[Columns]]:
    tested = [each for each in boards if each.candidates and each.problem.scoring != "training"]
    reference, metrics = boards[0].options.reference, list(boards[0].measures)
    if not tested or len({board.problem.dataset for board in boards}) < 2:
        return {"reference": over_rows(tested)}
    known: dict[bytes, LineUp] = {}
    first, *others = (_scores(boards, metric, known) for metric in metrics)
    tables = first.tables(with_tests=True)
    tables["unranked"] = list(_unranked(boards, first.lined))
    if len(first.lined.sources) < 2:
        return tables | {"reference": over_rows(tested)}
    if others:
        every = [tables, *(each.tables(with_tests=False) for each in others)]
        tables["metric_ranks"] = [
            {"metric": metric} | {column: row[column] for column in _OF_EVERY_METRIC}
            for metric, own in zip(metrics, every, strict=True)
            for row in own.get("dataset_ranks", ())
        ]
    merits = first.sign * first.shown, first.sign * first.levelled
    tables["reference"] = over_datasets(first.lined.labels, reference, *merits)
    counts = {"pairs": comb(len(first.lined.ranked), 2), "reference": len(tables["reference"])}
    tables["too_few_datasets"] = list(_too_few(len(first.lined.sources), counts))
    return tables


def rank_tables(
    datasets: list[str], classifiers: list[Classifier], scores: Floats, higher_is_better: bool
) -> dict[str, list[Columns]]:
    """The findings, from a bare score for each dataset and classifier."""
    merit = scores if higher_is_better else -scores
    return _ranked(datasets, classifiers, classifier_names(classifiers), scores, merit, True)


def _scores(boards: list[Board], metric: str, known: dict[bytes, LineUp]) -> _Scores:
    by_row, total_of = np.full(boards[-1].cells[-1].row + 1, np.nan), dict[int, Floats]()
    for board in boards:
        measure = board.measures[metric]
        rows = board.cells[0].row + measure.cells
        by_row[rows] = measure.estimates.score
        total_of.update(zip(rows.tolist(), totals(measure, board.fits), strict=True))
    scored = ~np.isnan(by_row)
    if scored.tobytes() not in known:
        known[scored.tobytes()] = line_up([board.cells for board in boards], scored)
    lined, sign = known[scored.tobytes()], boards[0].measures[metric].estimates.sign
    shown = lined.means(by_row)
    level = shown.copy()
    for source, row in zip(lined.sources, level, strict=True):
        sums = [_summed(entry, total_of) for entry in source.entries.values() if entry]
        row[~np.isnan(row)] = sign * levelled(sign * row[~np.isnan(row)], np.array(sums))
    return _Scores(lined, shown, level, sign)


def _summed(entry: Entry, total_of: dict[int, Floats]) -> Floats:
    """An entry's totals on each of its problems, end to end."""
    sums: dict[int, Floats] = {}
    for cell, weight in entry.items():
        sums[cell.problem_row] = sums.get(cell.problem_row, 0) + weight * total_of[cell.row]
    return np.concatenate(list(sums.values()))


def _ranked(
    datasets: list[str],
    classifiers: list[Classifier],
    names: dict[Classifier, str],
    scores: Floats,
    merit: Floats,
    with_tests: bool,
) -> dict[str, list[Columns]]:
    places = np.array([(ranks(row) + len(row) + 1 - ranks(-row)) / 2 for row in merit])
    order = np.argsort(places.mean(axis=0), kind="stable")
    scores, merit, places = scores[:, order], merit[:, order], places[:, order]
    classifiers = [classifiers[at] for at in order]
    labels = [names[each] for each in classifiers]
    tables: dict[str, list[Columns]] = {}
    bars: dict[int, int] = {}
    if with_tests and len(datasets) >= datasets_needed(1):
        tables["friedman"] = [friedman(places)]
        if len(labels) <= MOST_FOR_PAIRS:
            any_differ = tables["friedman"][0]["p_value"] < TIED_FROM
            tables["dataset_tests"], different = pair_tests(merit, labels, any_differ)
            bars = bars_of(different)
    tables["dataset_scores"] = [
        {"dataset": dataset, "label": label, "score": scores[row, at], "rank": places[row, at]}
        for row, dataset in enumerate(datasets)
        for at, label in enumerate(labels)
    ]
    tables["dataset_ranks"] = [
        {
            "label": labels[at],
            "classifier": each.name,
            "params": each.params,
            "mean_rank": places[:, at].mean(),
            "mean_score": fsum(scores[:, at]) / len(datasets),
            "wins": np.count_nonzero(places[:, at] == places.min(axis=1)),
            "datasets": len(datasets),
            "bar_to": bars.get(at),
        }
        for at, each in enumerate(classifiers)
    ]
    return tables


def _unranked(boards: list[Board], lined: LineUp) -> Iterator[Columns]:
    reasons = {
        board.cells[at]: f"{board.metric_name} {why.rstrip('.')}"
        for board in boards
        for at, why in board.ranking.reasons.items()
    }
    ranked = set(lined.ranked)
    for classifier in (each for each in lined.labels if each not in ranked):
        own = {
            cell: why for cell, why in reasons.items() if cell.candidate.classifier == classifier
        }
        where: dict[str, list[str]] = {}
        for source in (each for each in lined.sources if not each.entries[classifier]):
            why = why_no_score(source, classifier, (own[c] for c in source.cells if c in own))
            where.setdefault(why, []).append(source.name)
        lacking = " or ".join(f"{listed(names, 5)} ({why})" for why, names in where.items())
        reason = f"has no score on {lacking or 'some of the datasets'}"
        yield {"kind": "classifier", "label": lined.labels[classifier], "reason": reason}
    for name, why in lined.passed_over.items():
        yield {"kind": "dataset", "label": name, "reason": why}


def _too_few(datasets: int, comparisons: dict[str, int]) -> Iterator[Columns]:
    what = {"pairs": "any pair of classifiers", "reference": "any classifier and the reference"}
    for kind, count in comparisons.items():
        if count and datasets < (needed := datasets_needed(count)):
            text = (
                f"{datasets} datasets are too few for {what[kind]} to differ, whatever the scores: "
                f"with {counted(count, 'comparison')}, Wilcoxon's test needs at least {needed}."
            )
            yield {"comparisons": kind, "datasets": datasets, "needed": needed, "text": text}
