"""Each problem's leaderboard, its map of subsets by classifiers, and its cells' details."""

import json
from math import isfinite, nan
from typing import NamedTuple

from markupsafe import Markup

from irisbench.plan.naming import subset_name
from irisbench.report import words
from irisbench.report.context import CellView, ProblemView, context_of
from irisbench.report.scale import Scale
from irisbench.report.sections.details import details
from irisbench.report.templating import fill
from irisbench.results.run import RunData

_MOST_MAP_ROWS, _MOST_MAP_COLUMNS = 16, 8


class Map(NamedTuple):
    corner: str
    columns: list[str]
    rows: list[tuple[str, list[CellView | None]]]
    shown: list[CellView]


class Shading(NamedTuple):
    best: CellView | None
    heats: dict[int, int]  # by a cell's row, from 0 to 100


def render(run: RunData) -> str:
    report = context_of(run)
    names = [[feature.name for feature in dataset.features] for dataset in report.datasets]
    for_filter = Markup('<div id="features" hidden data-names="{}"></div>')
    boards = map(_board, report.views)
    return Markup().join([*boards, for_filter.format(json.dumps(names, ensure_ascii=False))])


def _board(view: ProblemView) -> Markup:
    report, cells = view.report, list(view.listed.values())
    baselines = dict.fromkeys(report.metrics, nan) | {report.metric: view.verdict["baseline"]}
    scales = {metric: _scale(cells, metric, baseline) for metric, baseline in baselines.items()}
    return fill(
        "leaderboard.html",
        report=report,
        view=view,
        cells=cells,
        marks=[
            (metric, Markup(f' data-metric="{nth}"{" hidden" * (nth > 0)}'))
            for nth, metric in enumerate(report.metrics)
        ],
        scales=scales,
        references={
            metric: at if 0 <= scales[metric].share(at) <= 1 else nan
            for metric, at in baselines.items()
        },
        has_intervals=any(isfinite(cell[f"{m}_low"]) for cell in cells for m in report.metrics),
        rows_used=words.rows_used(view.problem),
        map=_map(view) if view in report.charted else None,
        shading=_shading,
        details=details(view),
        has_gaps=view.judged.is_tested and isfinite(cells[0].gaps[2]),
        uses=_uses,
    )


def _uses(cell: CellView) -> str:
    """For the filter: the columns that it sees or, after a minus, those that it does not."""
    features, subset = cell.view.problem.dataset.features, cell.candidate.subset
    columns = set(subset.columns)
    if subset.selection:
        chosen = cell.view.judged.chosen_features(cell.row)
        columns = {column for column in columns if features[column].name in chosen}
    if len(columns) > len(features) / 2:
        return " ".join(["-", *map(str, set(range(len(features))) - columns)])
    return " ".join(map(str, columns))


def _scale(cells: list[CellView], metric: str, baseline: float) -> Scale:
    """A baseline so far off that it would shrink the intervals to dots is left outside."""
    ends = [end for cell in cells for end in cell.estimate(metric) if isfinite(end)]
    low, high = min(ends, default=nan), max(ends, default=nan)
    is_far = max(low - baseline, baseline - high) > high - low > 0
    return Scale.around(ends if is_far else [baseline, *ends], 7)


def _map(view: ProblemView) -> Map | None:
    """The longer of the two axes runs down the page, and each has its best first."""
    at = {
        (cell.candidate.subset, words.without_paths(view.names.model(cell.candidate))): cell
        for cell in view.cells
    }
    subsets = list(dict.fromkeys(subset for subset, _ in at))
    models = list(dict.fromkeys(model for _, model in at))
    if view.leader is None or min(len(subsets), len(models)) < 2:
        return None
    names = [subset_name(each, view.problem.dataset) for each in subsets[:_MOST_MAP_ROWS]]
    models_shown = models[:_MOST_MAP_ROWS]
    grid = [[at.get((each, model)) for model in models_shown] for each in subsets[:_MOST_MAP_ROWS]]
    corner, down, across = "Features", names, models_shown
    if len(models) > max(len(subsets), 4):
        corner, down, across = "Classifier", models_shown, names
        grid = [list(column) for column in zip(*grid, strict=True)]
    rows = [(name, row[:_MOST_MAP_COLUMNS]) for name, row in zip(down, grid, strict=True)]
    shown = [cell for _, row in rows for cell in row if cell]
    return Map(corner, across[:_MOST_MAP_COLUMNS], rows, shown)


def _shading(cells: list[CellView], metric: str) -> Shading:
    sign = 1 if cells[0].view.report.metrics[metric]["higher_is_better"] else -1
    scored = [cell for cell in cells if isfinite(cell[metric])]
    if not scored:
        return Shading(None, {})
    merits = {cell.row: sign * cell[metric] for cell in scored}
    # The map starts with the leader, which so wins a tie that only rounding error would break.
    best = max(scored, key=lambda cell: round(merits[cell.row], 9))
    # The shades span at least the best one's interval, so that a trifling gap stays a faint one.
    reach = [*merits.values(), *(sign * end for end in best.estimate(metric) if isfinite(end))]
    heat = Scale(min(reach) - 1e-9, merits[best.row], {})
    return Shading(best, {row: int(100 * heat.share(at) ** 3) for row, at in merits.items()})
