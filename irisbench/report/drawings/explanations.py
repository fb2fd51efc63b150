"""What the recommended cell relies on, and for whom it works."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from math import isfinite

from irisbench.analysis.inference import TIED_FROM
from irisbench.engine.shuffling import MOST_FEATURES
from irisbench.engine.stand_ins import ALIKE_FROM
from irisbench.report import words
from irisbench.report.context import CellView, ProblemView, Record
from irisbench.report.figure import Column, Figure, interval_columns, number, table
from irisbench.report.privacy import MIN_LEVEL_ROWS
from irisbench.report.scale import Scale
from irisbench.text import counted, listed

_MOST_ROWS = 12
_MOST_SETS = 5
_MOST_LEVELS = 60
_MOST_METRICS = 4  # beside the first

_STEADY = 0.8  # of the fits


def importance(view: ProblemView) -> Iterator[Figure]:
    every, cell = view.findings("importance"), view.simplest
    if not every or cell is None:
        return
    sets = view.findings("stand_ins")
    together = [
        each | {"feature": f"{_members(each)} together"}
        for each in sets[:_MOST_SETS]
        if isfinite(each["importance"])
    ]
    shown = [*every[:_MOST_ROWS], *together]
    scale = Scale.around(
        [0, *(each[end] for each in shown for end in ("importance", "low", "high"))]
    )
    rows = [
        [
            each["feature"] + " *" * bool(each.get("stand_ins")),
            words.signed(each["importance"]),
            f"{words.signed(each['low'])} to {words.signed(each['high'])}" * isfinite(each["low"]),
            scale.bar(
                *(each[end] for end in ("importance", "low", "high")),
                colour=cell.colour,
                hollow=not each["low"] > 0,
                reference=0,
            ),
        ]
        for each in shown
    ]
    first = every[0]
    note = (
        f"How much worse the {first['metric']} of {cell.name} gets when a feature's values are "
        f"shuffled among test rows ({counted(first['predictions'], 'prediction')}). A hollow dot "
        "could be chance. It shows what this model uses, not what causes the class."
    )
    if len(every) > _MOST_ROWS:
        note += f" The first {_MOST_ROWS} of {len(every):,}."
    if cell.candidate.subset.size > MOST_FEATURES:
        note += f" Each fit shuffled only the {MOST_FEATURES} features most related to the class."
    lines = []
    if sets:
        lines.append(
            f"* These move together (by {ALIKE_FROM} or more), so one can stand in for another and "
            f"each may look useless alone: {'; '.join(map(_members, sets[:_MOST_SETS]))}"
            + f"; and {counted(len(sets) - _MOST_SETS, 'more set')}" * (len(sets) > _MOST_SETS)
            + "."
        )
    body = table([Column("Feature", "name"), *interval_columns("Loss", scale)], rows)
    yield Figure(_relies_on(every, together), note, body, lines=lines)


def _members(alike: Record) -> str:
    return listed(alike["features"].split(" + "), 4)


def _relies_on(every: list[Record], together: list[Record]) -> str:
    if real := [each["feature"] for each in every if each["low"] > 0]:
        return f"It relies most on {real[0]}" + f", and also on {listed(real[1:], 3)}" * (
            len(real) > 1
        )
    if sets := [each for each in together if each["low"] > 0]:
        return f"No one feature is shown to be needed, but {sets[0]['feature']} are"
    return "No one feature is shown to be needed"


def panel(view: ProblemView) -> Iterator[Figure]:
    """How much the features that each fit selects vary from fit to fit."""
    cell, fits = view.simplest, view.fits.shape[1]
    if cell is None or not cell.candidate.subset.selection or fits < 2:
        return
    every = view.findings("choices")
    made = [each for each in every if each["cell"] == cell.row and each["kind"] == "feature"]
    size, pool = cell.candidate.subset.size, len(cell.candidate.subset.columns)
    shared = sum(each["times"] * (each["times"] - 1) for each in made) / (fits * (fits - 1))
    steady = sum(each["share"] >= _STEADY for each in made)
    verdict = "stable" if steady >= size else "partly stable" if 2 * steady >= size else "unstable"
    note = (
        f"Each of {fits:,} fits chose its own {size:,} of {pool:,} features. Two fits have "
        f"{shared:.1f} in common on average, where chance would give {size**2 / pool:.1f}."
    )
    if len(made) > _MOST_ROWS:
        note += f" The first {_MOST_ROWS} of the {len(made):,} that were ever chosen."
    scale = Scale.of_shares(1)
    rows = [
        [each["name"], words.share(share), scale.bar(share, 0, share, colour=cell.colour)]
        for each in made[:_MOST_ROWS]
        for share in [each["share"]]
    ]
    yield Figure(
        f"The panel is {verdict}: {steady:,} of its {counted(size, 'place')} "
        f"{'goes' if steady == 1 else 'go'} to the same feature in {_STEADY:.0%} of fits or more",
        note,
        table([Column("Feature", "name"), number("Chosen in"), Column(scale, "drawn")], rows),
    )


def subgroups(view: ProblemView) -> Iterator[Figure]:
    every, cell = view.findings("subgroups"), view.simplest
    if not every or cell is None:
        return
    least = 0 if view.report.shows_rows else MIN_LEVEL_ROWS
    shown = [each for each in every if each["rows"] >= least]
    whole = cell[every[0]["metric"]]
    scale = Scale.around(
        [whole, *(each[end] for each in shown for end in ("score", "low", "high"))]
    )
    for column, group in groupby(shown, lambda each: each["column"]):
        levels = list(group)[:_MOST_LEVELS]
        figure = _subgroup(cell, levels, scale)
        hidden = sum(each["column"] == column and each["rows"] < least for each in every)
        lines = [f"Not shown: {counted(hidden, 'level')} of under {least} rows."] * bool(hidden)
        yield replace(figure, lines=lines, wide=len(view.report.metrics) > 1)


def _subgroup(cell: CellView, levels: list[Record], scale: Scale) -> Figure:
    metrics = cell.view.report.metrics
    column, metric, p_value = (levels[0][key] for key in ("column", "metric", "p_value"))
    others = [name for name in metrics if name != metric and name in levels[0]][:_MOST_METRICS]
    rows = [
        [
            each["level"],
            f"{each['rows']:,}",
            words.score(each["score"]),
            words.between(each["low"], each["high"]),
            scale.bar(
                each["score"], each["low"], each["high"], colour=cell.colour, reference=cell[metric]
            ),
            *(words.score(each[name]) for name in others),
        ]
        for each in levels
    ]
    columns = [Column(column, "name"), number("Rows"), *interval_columns(metric, scale)]
    columns += [Column(name, "number extra") for name in others]
    note = f"{cell.name}, on each level's test rows. The dashed line is its score on all of them."
    scored = [each for each in levels if isfinite(each["low"])]
    if not isfinite(p_value) or not scored:
        return Figure(
            f"Too few levels of {column} have a score to compare", note, table(columns, rows)
        )
    note += f" The test that all levels are alike gives {words.chance(p_value)}."
    title = f"The differences in {metric} by {column} could be chance"
    if p_value < TIED_FROM:
        # The level that is most surely bad, which a few unlucky rows do not make.
        sign, end = (1, "high") if metrics[metric]["higher_is_better"] else (-1, "low")
        worst = min(scored, key=lambda each: sign * each[end])
        title = (
            f"It does worse where {column} is “{worst['level']}”: {words.score(worst['score'])}, "
            f"against {words.score(cell[metric])} overall"
        )
    return Figure(title, note, table(columns, rows))
