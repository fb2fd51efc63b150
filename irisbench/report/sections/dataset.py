"""The data: classes, notes, telling features, pictures of the rows and the hardest of them."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from irisbench.data.dataset import Dataset
from irisbench.plan.naming import classes_name
from irisbench.report.context import MOST_CLASSES, ProblemView, Record, ReportContext, context_of
from irisbench.report.drawings.cloud import cloud
from irisbench.report.drawings.pairs import pair_plot
from irisbench.report.drawings.sample import sample_of, telling_features
from irisbench.report.figure import Column, Figure, number, swatch, table
from irisbench.report.palette import dataset_keys
from irisbench.report.scale import Scale
from irisbench.report.templating import fill
from irisbench.results.run import RunData

_MOST_PICTURED = 4  # datasets
_MOST_FEATURES = 16


def render(run: RunData) -> str:
    report, parts = context_of(run), []
    for nth, dataset in enumerate(report.datasets):
        views = [view for view in report.views if view.problem.dataset is dataset]
        if not views:
            continue
        is_pictured = report.shows_rows and nth < _MOST_PICTURED
        figures = [
            _classes(dataset),
            *_separation(views),
            *(_pictures(report, dataset) if is_pictured else ()),
            *(each for view in views if report.shows_rows for each in _hardest_rows(view)),
        ]
        parts.append((dataset, [view.number for view in views], figures, is_pictured))
    return fill("dataset.html", report=report, parts=parts, most_pictured=_MOST_PICTURED)


def _classes(dataset: Dataset) -> Figure:
    counts, keys = np.bincount(dataset.y), dataset_keys(dataset)
    scale, rows = Scale.around([0, int(counts.max())], whole=True), []
    for code in np.argsort(-counts, kind="stable")[:MOST_CLASSES].tolist():
        key, count = keys[code], counts[code]
        bar = scale.bar(count, 0, count, colour=key.colour)
        rows.append([swatch(key.colour, key.label), f"{count:,}", bar])
    title = f"The classes have from {counts.min():,} to {counts.max():,} rows"
    if counts.min() == counts.max():
        title = f"Every class has {counts.max():,} rows"
    note = f"The class is in the column {dataset.target}."
    if len(counts) > len(rows):
        note += f" The largest {len(rows)} of {len(counts):,} are shown."
    return Figure(title, note, table(["Class", number("Rows"), Column(scale, "drawn")], rows))


def _separation(views: list[ProblemView]) -> Iterator[Figure]:
    scale = Scale.of_shares(1)
    for _, group in groupby(views, lambda view: view.problem.classes):
        alike = list(group)
        report, problem = alike[0].report, alike[0].problem
        features = [
            each
            for each in report.findings("separation")
            if each["classes"] == problem.classes and each["dataset"] == problem.dataset.name
        ][:_MOST_FEATURES]
        if not features:
            continue
        shares = {each["feature"]: each["explained"] for each in features}
        rows = [[name, f"{at:.0%}", scale.bar(at, 0, at)] for name, at in shares.items()]
        note = (
            f"For {classes_name(problem)}: the share of each feature's variation that lies "
            "between the classes, and not within them."
        )
        if len(rows) < len(problem.dataset.features):
            note += f" The best {len(rows)} of {len(problem.dataset.features):,}."
        yield Figure(
            f"On its own, {rows[0][0]} separates the classes best",
            note,
            table(["Feature", number("Share"), Column(scale, "drawn")], rows),
            problems=[view.number for view in alike],
        )


def _pictures(report: ReportContext, dataset: Dataset) -> Iterator[Figure]:
    sample = sample_of(dataset, telling_features(report, dataset))
    if len(sample.names) >= 1:
        yield pair_plot(sample)
    if len(sample.names) >= 3:
        yield cloud(sample)


def _hardest_rows(view: ProblemView) -> Iterator[Figure]:
    hardest = view.findings("hardest_rows")
    if not hardest or view not in view.report.charted:
        return
    features = len(view.problem.dataset.features)
    hardest = sorted(hardest, key=lambda each: not _is_suspect(each, features))
    first, suspects = hardest[0], sum(_is_suspect(each, features) for each in hardest)
    place = "row" if first["line"] is None else "line"
    rows = [
        [
            f"{each[place]}{' of the test file' * each['in_test_file']}",
            each["label"],
            each["taken_for"],
            f"{each['wrong_share']:.0%}",
            f"{each.get('leader_wrong_share', 0):.0%}",
            f"{each.get('missing', 0):,} of {features:,}",
        ]
        for each in hardest
    ]
    title = "The rows that most cells get wrong"
    note = f"{view.title}: the hardest rows, and the share of their predictions that were wrong."
    if suspects:
        title = f"{place.capitalize()} {rows[0][0]} is labelled {first['label']}, "
        title += f"but often taken for {first['taken_for']}"
        which = "the first" + f" {suspects}" * (suspects > 1)
        note += f" The leader also misses {which}, which is a reason to check the label."
    note += " Rows count from 0." if place == "row" else " Lines are those of the file, from 1."
    columns: list[Column | str] = [place.capitalize(), "Class", "Taken for", number("All cells")]
    columns.append(number("Leader" * ("leader_wrong_share" in first)))
    columns.append(number("Missing values" * any(each.get("missing") for each in hardest)))
    yield Figure(title, note, table(columns, rows), problems=[view.number])


def _is_suspect(row: Record, features: int) -> bool:
    """Its label is in doubt only if the best cell misses it, and not for lack of values."""
    return bool(row.get("leader_wrong_share", 0) > 0.5 and row["missing"] < features / 2)
