"""The findings about each recommended cell. They come from stored fits alone."""

from collections.abc import Mapping, Sequence

import pandas as pd

from irisbench.analysis.board import Columns
from irisbench.analysis.calibration import calibration_line
from irisbench.analysis.curves import Ranking
from irisbench.analysis.design import Design
from irisbench.analysis.importance import importances
from irisbench.analysis.subgroups import subgroup_scores
from irisbench.analysis.thresholds import threshold_columns
from irisbench.engine.cells import Cell
from irisbench.hooks import Metric


def metric_of_rows(metrics: Mapping[str, Metric]) -> str | None:
    """The first metric that scores test rows, as one of the history does not."""
    return next((name for name, each in metrics.items() if each.needs != "history"), None)


def explanations(
    cells: Sequence[Cell], metrics: Mapping[str, Metric], seed: int
) -> dict[str, pd.DataFrame]:
    """Tables by name, which `docs/decisions.md` describes. One with nothing to say is absent."""
    name = metric_of_rows(metrics)
    tables: dict[str, list[Columns]] = {}
    for cell in cells:
        if name is None or cell.problem.scoring == "training":
            continue
        design = Design.of(cell.problem, seed)
        keys = cell.problem.names | {"problem": cell.problem_row, "cell": cell.row}
        alone, together = importances(cell, metrics[name], design)
        found = {
            "importance": alone,
            "stand_ins": together,
            "subgroups": subgroup_scores(cell, name, metrics, design),
        }
        found = {table: [row | {"metric": name} for row in rows] for table, rows in found.items()}
        if alone:  # a large grid affords these for its main problems only
            found |= _of_scores(cell, seed)
        for table, rows in found.items():
            tables.setdefault(table, []).extend(keys | row for row in rows)
    return {table: pd.DataFrame(rows) for table, rows in tables.items() if rows}


def _of_scores(cell: Cell, seed: int) -> dict[str, list[Columns]]:
    thresholds, calibration = list[Columns](), list[Columns]()
    for each in Ranking.all_of(cell, seed):
        columns = threshold_columns(each)
        steps = zip(*(values.tolist() for values in columns.values()), strict=True)
        thresholds += ({"label": each.label} | dict(zip(columns, s, strict=True)) for s in steps)
        if each.are_probabilities:
            calibration.append({"label": each.label} | calibration_line(each))
    return {"thresholds": thresholds, "calibration": calibration}
