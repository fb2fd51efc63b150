"""What mattered: each axis of the grid, with all else the same."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby
from math import isfinite

from irisbench.analysis.inference import TIED_FROM
from irisbench.report import words
from irisbench.report.context import CellView, ProblemView, Record, context_of
from irisbench.report.figure import (
    Column,
    Figure,
    interval_columns,
    number,
    swatch,
    table,
)
from irisbench.report.scale import Scale
from irisbench.report.sections import across, trends
from irisbench.report.templating import fill
from irisbench.results.run import RunData

_MOST_LEVELS = 60
_MOST_LINES = 4


def render(run: RunData) -> str | None:
    report = context_of(run)
    figures = [
        *_of_each(
            report.views,
            partial(across.reference, report),
            _subsets,
            effects,
            _choices,
            _confusions,
        ),
        *across.problems(report),
        *_of_each(report.charted, trends.parameters),
        *trends.training_sizes(report),
        *_of_each(report.charted, trends.times),
    ]
    if not figures:
        return None
    return fill(
        "influences.html",
        report=report,
        figures=figures,
        explained={problem for figure in figures for problem in figure.problems},
    )


def _of_each(
    views: list[ProblemView], *kinds: Callable[[ProblemView], Iterator[Figure]]
) -> list[Figure]:
    return [
        replace(figure, problems=[view.number])
        for view in views
        for kind in kinds
        for figure in kind(view)
    ]


def effects(view: ProblemView) -> Iterator[Figure]:
    every = view.findings("effects")
    scale = Scale.around([0, *(each[end] for each in every for end in ("effect", "low", "high"))])
    by_axis = groupby(every, lambda each: (each["axis"], each["classifier"], each["parameter"]))
    for (axis, classifier, parameter), group in by_axis:
        effects = list(group)
        if parameter:
            effects = [each | {"level": f"{parameter}={each['level']}"} for each in effects]
        is_tested = isfinite(effects[0]["p_value"])
        against = "without it" if axis == "feature" else "with the others"
        note = f"The {view.report.metric} with each one, minus that {against}, all else the same"
        note += ", in the settings that one would use." if "least" in effects[0] else "."
        if view.report.sign < 0:
            note += " Below 0 is better."
        if any(cell.standing == "no score" for cell in view.cells):
            note += " Cells with no score are not counted."
        if is_tested:
            note += " A hollow dot could be chance"
            misses = any(e["low"] * e["high"] > 0 and e["p_value"] >= TIED_FROM for e in effects)
            note += ", even where its line misses 0, as several were compared." if misses else "."
        if len(effects) > _MOST_LEVELS:
            note += f" The first {_MOST_LEVELS} of {len(effects):,}."
        scoped = " for ".join(filter(None, [axis, classifier]))
        subject = f"value of {classifier}'s {parameter}" if parameter else scoped
        heading = classifier if parameter else scoped[0].upper() + scoped[1:]
        rows = [_effect_row(view, each, scale) for each in effects[:_MOST_LEVELS]]
        varies = any(_range(each) for each in effects)
        note += " Its range is over those settings." * varies
        columns = [*interval_columns("Effect", scale, is_tested), Column("Range" * varies, "range")]
        title = words.without_paths(_finding(view, effects, subject))
        # Two levels make one comparison, seen twice.
        each_once = effects[:1] if len(effects) == 2 and axis != "feature" else effects
        lines = [_dependence(each) for each in each_once if each.get("depends_on")]
        yield Figure(title, note, table([heading, *columns], rows), lines=lines[:_MOST_LINES])


def _range(effect: Record) -> str:
    least, most = (words.signed(effect.get(end, 0)) for end in ("least", "most"))
    return f"{least} to {most}" if least != most else ""


def _dependence(effect: Record) -> str:
    strong, weak = (
        f"{words.signed(effect[end])} with {effect[f'{end}_at']}"
        for end in ("strongest", "weakest")
    )
    worth = f"What {effect['level']} is worth depends on the {effect['depends_on']}"
    return words.without_paths(f"{worth}: {strong}, but {weak}.")


def _effect_row(view: ProblemView, effect: Record, scale: Scale) -> list[object]:
    level, value, low, high = (effect[name] for name in ("level", "effect", "low", "high"))
    classifier = level if effect["axis"] == "classifier" else effect["classifier"]
    colour = view.report.colours.get(classifier, "")
    hollow = not effect["p_value"] < TIED_FROM
    return [
        words.without_paths(level) if effect["parameter"] else level,
        words.signed(value),
        words.signed_range(low, high),
        scale.bar(value, low, high, colour=colour, hollow=hollow, reference=0),
        _range(effect),
    ]


def _finding(view: ProblemView, effects: list[Record], subject: str) -> str:
    """Effects come with the most helpful first."""
    if not isfinite(effects[0]["p_value"]):
        return f"What each {subject} is worth, with no test of the gaps"
    real = [each for each in effects if each["p_value"] < TIED_FROM]
    if not real:
        return f"No {subject} is shown to make a difference"
    helps = view.report.sign * real[0]["effect"] > 0
    effect = real[0] if helps else real[-1]
    level, gap = effect["level"], words.score(abs(effect["effect"]))
    if subject == "feature":
        return f"Adding {level} {'improves' if helps else 'worsens'} the score by {gap}"
    if len(effects) == 2:
        return f"{effects[0]['level']} does better than {effects[1]['level']}, by {gap}"
    return f"{level} does {'better' if helps else 'worse'} than the others' mean, by {gap}"


def _subsets(view: ProblemView) -> Iterator[Figure]:
    """Subsets that differ in more than one feature have no effects, so their best cells meet."""
    best: dict[str, CellView] = {}
    for cell in view.cells:
        if isfinite(cell.score):
            best.setdefault(cell["features"], cell)
    has_effects = any(each["axis"] == "feature" for each in view.findings("effects"))
    if has_effects or not 1 < len(best) < view.verdict["ranked"] or view.is_training:
        return
    cells, metric = list(best.values())[:_MOST_LEVELS], view.report.metric
    scale = Scale.around(end for cell in cells for end in cell.estimate(metric))
    rows = [
        [
            swatch(cell.colour, cell.features),
            words.score(cell.score),
            words.between(*cell.estimate(metric)[1:]),
            scale.bar(*cell.estimate(metric), colour=cell.colour, hollow=cell.standing == "behind"),
        ]
        for cell in cells
    ]
    first, second = cells[:2]
    relation = "cannot be told apart from" if second["tied_with_best"] else "is ahead of"
    yield Figure(
        f"The best cell on {first.features} {relation} the best on {second.features}",
        "The best cell of each feature subset. A hollow dot is behind the leader.",
        table(["Features", *interval_columns(metric, scale)], rows),
    )


def _confusions(view: ProblemView) -> Iterator[Figure]:
    pairs = view.findings("confusions")
    if len(pairs) < 2:  # the leader's confusion matrix says it all
        return
    shares = "first_as_second", "second_as_first"
    scale = Scale.of_shares(pairs[0]["share"])
    rows = [
        [
            f"{pair['first']} and {pair['second']}",
            *(f"{pair[share]:.1%}" for share in shares),
            scale.bar(pair["share"], 0, pair["share"]),
        ]
        for pair in pairs
    ]
    columns = [number("First as second"), number("Second as first"), Column(scale, "drawn")]
    yield Figure(
        f"The leader mixes up {rows[0][0]} most",
        "The share of each class's rows that is taken for the other. The bar is for both together.",
        table(["Classes", *columns], rows),
    )


def _choices(view: ProblemView) -> Iterator[Figure]:
    """For the best cell that makes any. The others' choices are among their details."""
    every = view.findings("choices")
    choosers = {each["cell"] for each in every}
    cell = next((cell for cell in view.cells if cell.row in choosers), None)
    if cell is None:
        return
    scale = Scale.of_shares(1)
    made = [each for each in every if each["cell"] == cell.row][:_MOST_LEVELS]
    rows = [
        [
            words.without_paths(f"{each['name']}={each['value']}")
            if each["kind"] == "parameter"
            else each["name"],
            f"{each['times']:,}",
            scale.bar(each["share"], 0, each["share"], colour=cell.colour),
        ]
        for each in made
    ]
    yield Figure(
        f"{rows[0][0]} was chosen in {made[0]['share']:.0%} of fits",
        f"Each fit of {cell.name} chose for itself, without seeing its test rows.",
        table(["Choice", number("Fits"), Column(scale, "drawn")], rows),
    )
