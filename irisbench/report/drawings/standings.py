"""A leaderboard and a confusion matrix as still pictures. The page's own answer to clicks."""

from collections.abc import Iterator
from math import isfinite, nan

import numpy as np

from irisbench.analysis.confusion import confusion_matrices
from irisbench.report import words
from irisbench.report.chart import Chart
from irisbench.report.context import MOST_CLASSES, CellView, ProblemView
from irisbench.report.figure import Figure, interval_columns, table
from irisbench.report.lettering import width_of
from irisbench.report.palette import FILL, INK, Key, rgba
from irisbench.report.scale import Scale
from irisbench.text import counted

_MOST_CELLS = 15


def leading_cells(view: ProblemView) -> list[CellView]:
    """The best, in order, with the recommended one and each classifier's best among them."""
    scored = [cell for cell in view.cells if isfinite(cell.score)]
    first = dict.fromkeys([*scored[:1], view.simplest, *view.champions, *scored[:_MOST_CELLS]])
    kept = [cell for cell in first if cell and isfinite(cell.score)][:_MOST_CELLS]
    return [cell for cell in scored if cell in kept]


def leaderboard(view: ProblemView) -> Iterator[Figure]:
    cells, metric = leading_cells(view), view.report.metric
    if not view.leader or not cells:
        return
    scale = Scale.around(end for cell in cells for end in cell.estimate(metric))
    baseline = view.verdict["baseline"] if 0 <= scale.share(view.verdict["baseline"]) <= 1 else nan
    rows = [
        [
            cell.name,
            words.score(cell.score),
            words.between(*cell.estimate(metric)[1:]),
            scale.bar(
                *cell.estimate(metric),
                colour=cell.colour,
                hollow=cell.standing == "behind",
                reference=baseline,
            ),
        ]
        for cell in cells
    ]
    has_intervals = isfinite(cells[0].estimate(metric)[1])
    notes = [
        f"{view.title}. {words.rows_used(view.problem)}.",
        "Lower is better." * (view.report.sign < 0),
        "A line is a 95% interval." * has_intervals,
        "A hollow dot is behind the leader." * any(cell.standing == "behind" for cell in cells),
        "The dashed line is the baseline." * isfinite(baseline),
        f"Drawn: {len(cells)} of {len(view.cells):,} cells." * (len(cells) < len(view.cells)),
    ]
    yield Figure(
        f"{view.leader.name} leads, with {words.score(view.leader.score)}",
        " ".join(filter(None, notes)),
        table(["Cell", *interval_columns(metric, scale, has_intervals)], rows),
    )


def confusion(cell: CellView) -> Iterator[Figure]:
    if cell["failed"]:
        return
    problem = cell.view.problem
    [whole] = confusion_matrices(cell.view.fits, [cell.position])
    sizes = whole.sum(axis=1)
    largest = np.argsort(-sizes, kind="stable")[:MOST_CLASSES]
    order = [code for code in words.class_order(problem.labels) if code in largest]
    matrix, labels = whole[order][:, order], [problem.labels[code] for code in order]
    # The root lets a few mistakes show beside many right answers.
    heats = np.sqrt(matrix / np.maximum(sizes[order], 1)[:, None])
    side = max(int(width_of(f"{matrix.max():,}")) + 4, 24, 240 // len(order))
    chart = Chart(
        Scale.of_names(labels),
        Scale.of_names(labels, downward=True),
        "predicted class",
        "true class",
        side * len(order) + 40 + int(min(180, max(map(width_of, labels)))),
        side * len(order),
        frame="boxed",
        backdrop=np.array([[rgba(FILL, 0.8 * at) for at in row] for row in heats[::-1]], np.uint8),
    )
    for (actual, predicted), count in np.ndenumerate(matrix):
        if count or len(order) < 10:
            chart.text(Key(f"{count:,}", INK), predicted, actual)
    kind = "training" if cell.view.is_training else "test"
    note = (
        f"{cell.view.title}: {kind} rows, summed over {counted(cell.view.fits.shape[1], 'fit')}. "
        "A darker square holds more of its row."
    )
    if len(order) < len(whole):
        note += f" The largest {len(order)} of {len(whole):,} classes are shown."
    title = f"{cell.name} gets {whole.trace() / whole.sum():.1%} of its predictions right"
    yield Figure(title, note, chart, cell=cell.row)
