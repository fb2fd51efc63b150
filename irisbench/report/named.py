"""The figures that have names, for `run.figure` and `irisbench export`."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from markupsafe import Markup

from irisbench.errors import InputError
from irisbench.report.context import CellView, ProblemView, ReportContext
from irisbench.report.drawings import explanations, standings
from irisbench.report.drawings.boundary import HOW_TO_READ, boundary
from irisbench.report.drawings.discrimination import Rivals
from irisbench.report.drawings.pairs import pair_plot
from irisbench.report.drawings.sample import sample_of, telling_features
from irisbench.report.figure import Figure
from irisbench.report.sections import across, influences, trends
from irisbench.report.sections.curves import curves
from irisbench.text import listed, unknown


def _training_size(view: ProblemView) -> Iterator[Figure]:
    return (each for each in trends.training_sizes(view.report) if view.number in each.problems)


def _pairs(view: ProblemView) -> Iterator[Figure]:
    if view.report.shows_rows:
        dataset = view.problem.dataset
        sample = sample_of(dataset, telling_features(view.report, dataset))
        if sample.names:
            yield pair_plot(sample)


def _training_curves(cell: CellView) -> Iterator[Figure]:
    if len(cell.view.fits.array("history", cell.position, 0)):
        group = curves([cell], name_problems=True)
        yield _alone(group.figures[0], group.note)


def _boundary(cell: CellView) -> Iterator[Figure]:
    if cell.view.report.shows_rows and cell.row in cell.view.report.with_regions:
        yield _alone(boundary(cell, cell.first_fit(), name_problem=True), HOW_TO_READ)


def _alone(figure: Figure, note: str) -> Figure:
    """With the note that on the page stands once, over all of its kind."""
    return replace(figure, note=Markup("{} {}").format(figure.note, note))


# Each gives no figure where there is nothing to draw. Several make one picture, side by side.
OF_RUN: dict[str, Callable[[ReportContext], Iterable[Figure]]] = {"ranks": across.ranks}
OF_PROBLEM: dict[str, Callable[[ProblemView], Iterable[Figure]]] = {
    "leaderboard": standings.leaderboard,
    "roc": lambda view: Rivals.of(view).roc(),
    "precision_recall": lambda view: Rivals.of(view).precision_recall(),
    "calibration": lambda view: Rivals.of(view).calibration(),
    "importance": explanations.importance,
    "panel": explanations.panel,
    "subgroups": explanations.subgroups,
    "effects": influences.effects,
    "parameters": trends.parameters,
    "training_size": _training_size,
    "time": trends.times,
    "pairs": _pairs,
}
OF_CELL: dict[str, Callable[[CellView], Iterable[Figure]]] = {
    "confusion": standings.confusion,
    "training_curves": _training_curves,
    "boundary": _boundary,
}
NAMES = (*OF_RUN, *OF_PROBLEM, *OF_CELL)


def figures_of(view: ProblemView, name: str) -> list[Figure]:
    """A cell's figure is of the recommended cell, or else of the best that has one."""
    if name in OF_RUN:
        return list(OF_RUN[name](view.report))
    if name in OF_PROBLEM:
        return list(OF_PROBLEM[name](view))
    cells = filter(None, [view.simplest, *view.listed.values()])
    return _first(list(OF_CELL[name](cell)) for cell in cells)


def available(report: ReportContext) -> list[str]:
    return [name for name in NAMES if _anywhere(report, name)]


def find(
    report: ReportContext, name: str, problem: int | str | None, cell: int | None
) -> list[Figure]:
    if name not in NAMES:
        raise InputError(unknown("figure", str(name), NAMES))
    if cell is not None:
        if name not in OF_CELL:
            raise InputError(f"'{name}' is not of one cell. Those that are: {listed(OF_CELL)}.")
        chosen = report.run.cell(cell)
        if problem is not None and report.every[chosen.problem_row] not in _named(report, problem):
            raise InputError(f"Cell {cell} is of problem {chosen.problem_row}, not of {problem!r}.")
        found = list(OF_CELL[name](CellView(report.every[chosen.problem_row], chosen.row)))
    else:
        found = first_of(report, name, problem)
    if found:
        return found
    if name in ("pairs", "boundary") and not report.shows_rows:
        raise InputError(f"'{name}' shows single rows, and the suite sets report_rows: false.")
    if _anywhere(report, name):
        asked = f"Problem {problem!r}" if cell is None else f"Cell {cell}"
        raise InputError(f"{asked} has no figure '{name}'. Name none to get one that has.")
    raise InputError(f"This run has no figure '{name}'. It has: {listed(available(report))}.")


def first_of(report: ReportContext, name: str, problem: int | str | None) -> list[Figure]:
    """The figure of that problem, or else of the first that has one. Empty where there is none."""
    if problem is None:
        return _anywhere(report, name)
    return _first(figures_of(view, name) for view in _named(report, problem))


def _anywhere(report: ReportContext, name: str) -> list[Figure]:
    return _first(figures_of(view, name) for view in [report.featured, *report.views])


def _first(choices: Iterable[list[Figure]]) -> list[Figure]:
    return next(filter(None, choices), [])


def _named(report: ReportContext, problem: int | str) -> list[ProblemView]:
    """By row of `verdicts`, or by dataset, classes or split. The page's choice comes first."""
    views = [report.featured, *report.every]
    if not isinstance(problem, str):
        if problem not in range(-len(report.every), len(report.every)):
            last = len(report.every) - 1
            raise InputError(f"verdicts has no row {problem}: its rows are 0 to {last}.")
        return [report.every[int(problem)]]
    by_name: dict[str, list[ProblemView]] = {}
    for view in views:
        for name in (*(view.verdict[key] for key in ("dataset", "classes", "split")), view.title):
            by_name.setdefault(name, []).append(view)
    if problem not in by_name:
        raise InputError(unknown("problem", problem, by_name))
    return by_name[problem]
