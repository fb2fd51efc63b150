"""Inside the models: boundaries, coefficients, counts and curves, for a bounded set of cells.

What bears on the answer is in view. The rest is folded, and opens from a cell's details.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from markupsafe import Markup

from irisbench.analysis.confusion import confusion_matrices
from irisbench.engine.regions import has_regions
from irisbench.report import words
from irisbench.report.context import CellView, ProblemView, ReportContext, context_of
from irisbench.report.drawings.boundary import HOW_TO_READ, boundary
from irisbench.report.figure import Column, Figure, Group, groups_html, number, table
from irisbench.report.sections.coefficients import coefficients
from irisbench.report.sections.curves import curves
from irisbench.results.run import RunData
from irisbench.text import counted

_SMALL_GRID = 24  # cells. Up to here everything is drawn, side by side whatever the problem.
_MOST_OF_A_KIND = 36


class Shelf(NamedTuple):
    """The cells that get a figure of one kind, in view or folded."""

    kind: str
    cells: list[CellView]
    is_folded: bool
    anchor: str


def render(run: RunData) -> str | None:
    report = context_of(run)
    if _is_small(report):
        return _gallery(report.views) or None
    galleries = {view: html for view in report.charted if (html := _gallery([view]))}
    if not galleries or not report.views[1:]:
        return galleries.get(report.featured)
    part = Markup('<div data-problems="{}"{}><h3>{}</h3>{}</div>')
    empty = Markup('<p class="quiet">Nothing is drawn for this problem.</p>')
    return Markup().join(
        part.format(v.number, " hidden" * (v != report.featured), v.title, galleries.get(v, empty))
        for v in report.views
    )


def drawn(view: ProblemView) -> dict[int, dict[str, str]]:
    """A cell's row -> what is drawn of it -> where."""
    report, links = view.report, dict[int, dict[str, str]]()
    if view in report.charted:
        for shelf in _shelves(report.views if _is_small(report) else [view]):
            for cell in shelf.cells:
                links.setdefault(cell.row, {})[shelf.kind] = shelf.anchor
    return links


def _is_small(report: ReportContext) -> bool:
    return len(report.run.summary) <= _SMALL_GRID


def _shelves(views: Sequence[ProblemView]) -> Iterator[Shelf]:
    report, name = views[0].report, views[0].number
    room = min(6, max(2, _MOST_OF_A_KIND // len(report.charted)))
    if report.shows_rows:
        cells = [cell for view in views for cell in view.listed.values()]
        with_regions = [cell for cell in cells if cell.row in report.with_regions]
        yield Shelf("boundary", with_regions, False, f"boundary-{name}")
    for kind, column in ("curves", "history"), ("coefficients", "intercept"):
        cells = _leading(views, column, _SMALL_GRID if _is_small(report) else room)
        if kind == "coefficients":  # stored weights may turn out not to be the model
            cells = [cell for cell in cells if cell.first_fit().coefficients is not None]
        for is_folded in False, True:
            own = [cell for cell in cells if _bears_on_the_answer(cell, kind) != is_folded]
            yield Shelf(kind, own, is_folded, f"{kind}-{name}{'-more' * is_folded}")


def _leading(views: Sequence[ProblemView], column: str, most: int) -> list[CellView]:
    """Of the cells that store something: the recommended, each classifier's best, and the next."""
    stores = {view: view.fits.has(column)[:, 0] for view in views}
    having = [c for view in views for c in view.listed.values() if stores[view][c.position]]
    first = [cell for view in views for cell in (view.simplest, *view.champions) if cell in having]
    chosen = list(dict.fromkeys([*first, *having]))[:most]
    return [cell for cell in having if cell in chosen]


def _bears_on_the_answer(cell: CellView, kind: str) -> bool:
    view = cell.view
    if cell == view.simplest:
        return True
    if kind == "coefficients":  # what a fit on all the rows is made for
        return view.judged.is_flattered
    # The cells are ranked by their curves, or the question is how to train one classifier.
    return view.report.run.tables.needs == "history" or len(view.report.colours) == 1


def _gallery(views: Sequence[ProblemView]) -> Markup:
    groups: dict[bool, list[Group]] = {False: [], True: []}
    if len(views) > 1 and all(len(view.problem.labels) == 2 for view in views):
        groups[False].append(Group("Right and wrong", list(_counts(views))))
    for kind, cells, is_folded, anchor in _shelves(views):
        if kind == "boundary":
            group = _boundaries(views, cells)
        else:
            group = (curves if kind == "curves" else coefficients)(cells, len(views) > 1)
        if group.figures or group.if_empty:
            groups[is_folded].append(group._replace(anchor=anchor))
    html = groups_html(groups[False]) if groups[False] else Markup()
    if groups[True]:
        kinds = " and ".join(group.heading.lower() for group in groups[True])
        count = len({figure.cell for group in groups[True] for figure in group.figures})
        which = counted(count, "more cell" if groups[False] else "cell")
        fold = Markup('<details class="fold"><summary>The {} of {}</summary>{}</details>')
        html += fold.format(kinds, which, groups_html(groups[True]))
    return html


def _boundaries(views: Sequence[ProblemView], cells: list[CellView]) -> Group:
    drawable = sum(
        has_regions(view.problem, cell.candidate.subset) and not cell["failed"]
        for view in views
        for cell in view.cells
    )
    if not cells:
        why = "To keep the page small, they are drawn for other problems only."
        if not views[0].report.with_regions:
            why = "This run stored none. Run the suite again without --no-report to draw them."
        return Group("Decision boundaries", [], if_empty=why if drawable else "")
    note = HOW_TO_READ
    if drawable > len(cells):
        note += (
            f" Drawn: {len(cells)} of the {drawable:,} cells with two features, "
            "starting with the best of each classifier."
        )
    figures = [boundary(cell, cell.first_fit(), len(views) > 1) for cell in cells]
    return Group("Decision boundaries", figures, note, "medium")


def _counts(views: Sequence[ProblemView]) -> Iterator[Figure]:
    """The cells of a small grid of two-class problems, side by side."""
    rows, wrong = [], {}
    for view in views:
        for cell in view.cells:
            if not cell["failed"]:
                [matrix] = confusion_matrices(view.fits, [cell.position]) / view.fits.shape[1]
                counts = matrix.sum(), matrix.trace(), matrix[0, 1], matrix[1, 0]
                rows.append([view, cell, *(words.amount(round(each, 2)) for each in counts)])
                wrong[cell] = 1 - matrix.trace() / matrix.sum()
    headings = "Rows scored", "Right", "False positive", "False negative"
    columns: list[Column | str] = [
        Column("Problem", "name"),
        Column("Cell", "name"),
        *map(number, headings),
    ]
    note = (
        "Rows in one fit, as a mean where there are several. The class named second is the "
        "positive one. A false positive is a row wrongly given that class, and a false negative "
        "is a row of that class that was missed."
    )
    if not rows:
        return
    worst = max(wrong, key=wrong.__getitem__)
    title = f"At worst {wrong[worst]:.1%} of the rows are wrong: {worst.name}, {worst.view.title}"
    title = title if wrong[worst] else "No cell makes a mistake"
    yield Figure(title, note, table(columns, rows), wide=True)
