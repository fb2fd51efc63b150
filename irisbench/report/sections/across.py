"""Problems side by side: class pairs, splits and datasets."""

from collections.abc import Iterator
from itertools import groupby
from math import isfinite

from irisbench.analysis.inference import TIED_FROM
from irisbench.analysis.wording.datasets import compute_mean_losses
from irisbench.plan.naming import classes_name
from irisbench.report import words
from irisbench.report.context import ProblemView, Record, ReportContext
from irisbench.report.drawings.ranks import rank_diagram
from irisbench.report.figure import Column, Figure, Table, interval_columns, number, swatch, table
from irisbench.report.scale import Scale

_MOST_PAIRS = 15
_MOST_RANKED = 20


def problems(report: ReportContext) -> Iterator[Figure]:
    for _, pairs in groupby(report.findings("class_pairs"), lambda r: (r["dataset"], r["split"])):
        yield _class_pairs(report, list(pairs))
    leaders = report.findings("split_leaders")
    for _, group in groupby(leaders, lambda each: (each["dataset"], each["classes"])):
        splits = list(group)
        is_shown = all(report.every[each["problem"]] in report.views for each in splits)
        if is_shown and any(each["changed"] for each in splits):
            yield _split_leaders(report, splits)


def _class_pairs(report: ReportContext, every: list[Record]) -> Figure:
    pairs, first = every[:_MOST_PAIRS], every[0]
    scale = Scale.around(pair[end] for pair in pairs for end in ("score", "low", "high"))
    rows = [
        [
            pair["classes"],
            words.score(pair["score"]),
            words.between(pair["low"], pair["high"]),
            scale.bar(pair["score"], pair["low"], pair["high"]),
        ]
        for pair in pairs
    ]
    title = f"{first['classes']} has the worst score of the {len(every):,} pairs"
    if first["score"] == every[1]["score"]:
        title = "No one pair of classes has the worst score"
    note = f"Each pair's leader on the split {first['split']}, the hardest first."
    if len(every) > len(pairs):
        note += f" The hardest {len(pairs)} are shown."
    columns = interval_columns(report.metric, scale, isfinite(first["low"]))
    same_split = [
        view.number
        for view in report.every
        if all(view.verdict[axis] == first[axis] for axis in ("dataset", "split"))
    ]
    return Figure(title, note, table(["Classes", *columns], rows), problems=same_split)


def _split_leaders(report: ReportContext, splits: list[Record]) -> Figure:
    rows = [
        [
            each["split"],
            f"{each['n_train']:,}",
            report.every[each["problem"]].leader,
            words.score(each["score"]),
        ]
        for each in splits
    ]
    real = [each["split"] for each in splits if each["really_changed"]]
    title = "The leader changes with the split, but that could be chance"
    if real:
        title = f"On {real[0]}, the leader of {splits[0]['split']} really falls behind"
    columns: list[Column | str] = ["Split", number("Training rows"), "Leader"]
    return Figure(
        title,
        f"For {classes_name(report.every[splits[0]['problem']].problem)}.",
        table([*columns, number(report.metric)], rows),
        problems=[each["problem"] for each in splits],
    )


def ranks(report: ReportContext) -> Iterator[Figure]:
    every = report.findings("dataset_ranks")
    if not every:
        return
    ranked, count = every[:_MOST_RANKED], every[0]["datasets"]
    labels = [words.without_paths(each["label"]) for each in ranked]
    title = f"{labels[0]} has the best mean rank over {count} datasets"
    if ranked[0]["mean_rank"] == ranked[1]["mean_rank"]:
        title = f"{labels[0]} and {labels[1]} share the best mean rank over {count} datasets"
    note = "Classifiers are ranked on each dataset, and 1 is the best. " + _evidence(report)
    if len(every) > len(ranked):
        note += f" The best {len(ranked)} of {len(every):,} are shown."
    yield Figure(title, note, rank_diagram(ranked, len(every), report.colours))


def datasets(report: ReportContext) -> Iterator[Figure]:
    for figure in ranks(report):
        yield figure
        over = "each dataset's problems and feature subsets"
        yield Figure(
            "The scores behind the ranks",
            f"Mean {report.metric} over {over}, with its rank.",
            _scores(report, report.findings("dataset_ranks")[:_MOST_RANKED]),
            wide=len(report.findings("dataset_ranks")) > 4,
        )


def reference(report: ReportContext, view: ProblemView | None = None) -> Iterator[Figure]:
    """Across the datasets, or on one problem."""
    every = view.findings("reference") if view else report.findings("reference")
    every = [each for each in every if (each["problem"] is None) == (view is None)]
    for name, group in groupby(every, lambda each: each["reference"]):
        others = list(group)[:_MOST_RANKED]
        ends = "gap", "gap_low", "gap_high"
        scale = Scale.around([0, *(each[end] for each in others for end in ends)])
        rows = []
        for each in others:
            gap, low, high = (each[end] for end in ends)
            bar = scale.bar(gap, low, high, hollow=not each["different"], reference=0)
            tally = " / ".join(f"{each[count]:,}" for count in ("wins", "ties", "losses"))
            label = words.without_paths(each["classifier"])
            p_value = f"{each['p_value']:.2g}" if isfinite(each["p_value"]) else words.NO_VALUE
            rows.append(
                [label, words.signed(gap), words.signed_range(low, high), bar, tally, p_value]
            )
        test = "on the same rows" if view else "by Wilcoxon's test over the datasets"
        note = f"Above 0 is a better {report.metric}. A hollow dot could be chance, {test}."
        tallies = number("" if view else "Wins / ties / losses")
        body = table(["Classifier", *interval_columns("Gap", scale), tallies, number("p")], rows)
        yield Figure(words.without_paths(f"Each classifier against {name}"), note, body)


def metric_ranks(report: ReportContext) -> Iterator[Figure]:
    ranks: dict[str, dict[str, str]] = {}
    for each in report.findings("metric_ranks"):
        ranks.setdefault(each["label"], {})[each["metric"]] = f"{each['mean_rank']:.2f}"
    rows = [
        [words.without_paths(label), *(own.get(name, words.NO_VALUE) for name in report.metrics)]
        for label, own in list(ranks.items())[:_MOST_RANKED]
    ]
    if rows:
        body = table(["Classifier", *map(number, report.metrics)], rows)
        yield Figure("The mean ranks by every metric", "1 is the best.", body)


def _evidence(report: ReportContext) -> str:
    for each in report.findings("too_few_datasets"):
        if each["comparisons"] == "pairs":
            return str(each["text"])
    if not report.findings("friedman"):
        return "These are too few datasets to test whether the order is more than chance."
    p_value = report.findings("friedman")[0]["p_value"]
    verdict = "finds that they differ" if p_value < TIED_FROM else "finds no difference"
    bars = " A thick bar joins those that cannot be told apart."
    has_bars = any(each["bar_to"] is not None for each in report.findings("dataset_ranks"))
    return f"Friedman's test {verdict} (p = {p_value:.2g}).{bars * has_bars}"


def _scores(report: ReportContext, ranked: list[Record]) -> Table:
    labels = [words.without_paths(each["label"]) for each in ranked]
    by_dataset: dict[str, dict[str, str]] = {}
    for each in report.findings("dataset_scores"):
        text = f"{words.score(each['score'])} ({each['rank']:g})"
        by_dataset.setdefault(each["dataset"], {})[each["label"]] = text
    columns = [
        Column(swatch(report.colours[each["classifier"]], label), "number")
        for each, label in zip(ranked, labels, strict=True)
    ]
    rows = [[name, *(own[each["label"]] for each in ranked)] for name, own in by_dataset.items()]
    losses = compute_mean_losses(report.run.tables)
    rows.append(["Mean loss to the best", *(words.score(losses[row["label"]]) for row in ranked)])
    return table(["Dataset", *columns], rows)
