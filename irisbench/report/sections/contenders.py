"""The picture beside the answer: the few cells that show what the choice is between."""

from math import isfinite

from markupsafe import Markup

from irisbench.report import words
from irisbench.report.context import CellView, ProblemView
from irisbench.report.figure import Column, Figure, number, swatch, table
from irisbench.report.scale import Scale

_MOST = 7


def contenders(view: ProblemView) -> Figure | None:
    scored = [cell for cell in view.listed.values() if isfinite(cell.score)]
    if len(scored) < 2:
        return None
    shown = set(scored if len(scored) <= _MOST else _telling(view, scored))
    cells, metric = [cell for cell in scored if cell in shown], view.report.metric
    scale = Scale.around(end for cell in cells for end in cell.estimate(metric))
    rows = []
    for cell in cells:
        hollow = cell.standing == "behind" and view.judged.is_tested
        bar = scale.bar(*cell.estimate(metric), colour=cell.colour, hollow=hollow)
        rows.append([_named(cell, cells), words.score(cell.score), bar])
    title = f"The main choices, by {'training ' * view.judged.is_flattered}{metric}"
    note = f"For {view.title}. " * (len(view.report.every) > 1)
    note += "A cell is one classifier on one set of features."
    if view.judged.is_tested:
        note += " A line is its 95% interval, and a hollow dot is ruled out."
    elif description := view.report.metrics[metric]["description"]:
        note = f"{description} {note}"
    return Figure(title, note, table(["Cell", number("Score"), Column(scale, "drawn")], rows))


def _telling(view: ProblemView, scored: list[CellView]) -> list[CellView]:
    """The recommended cell, each classifier on its features, and what other features would do."""
    chosen = view.simplest
    assert chosen is not None
    alike_first = sorted(scored, key=lambda cell: cell["features"] != chosen["features"])
    rivals = _firsts([chosen, *alike_first], "classifier")
    if not rivals[1:]:
        subsets = _firsts([chosen, *scored], "features")
        return (subsets if subsets[1:] else scored)[:_MOST]
    cited = [*view.findings("needed_features")[:1], *view.findings("feature_counts")[:1]]
    # One feature fewer than many makes no other choice.
    half, cells = chosen["n_features"] / 2, [CellView(view, each["best"]) for each in cited]
    others = [cell for cell in cells if cell.standing == "behind" or cell["n_features"] <= half]
    return [*rivals[: _MOST - len(others)], *others]


def _firsts(cells: list[CellView], column: str) -> list[CellView]:
    firsts: dict[str, CellView] = {}
    for cell in cells:
        firsts.setdefault(cell[column], cell)
    return list(firsts.values())


def _named(cell: CellView, among: list[CellView]) -> Markup:
    """By what tells it from the others."""
    model = words.without_paths(cell.view.names.model(cell.candidate))
    name = Markup("{} <small>on {}</small>").format(model, cell.features)
    subsets = len({each.candidate.subset for each in among})
    if subsets == 1:
        name = Markup.escape(model)
    elif subsets == len(among) and not cell.view.champions[1:]:
        name = Markup.escape(cell.features)
    if "recommended" in cell.tags:
        name = Markup("<b>{}</b>").format(name)
    return swatch(cell.colour, Markup('<a href="#cell-{}">{}</a>').format(cell.row, name))
