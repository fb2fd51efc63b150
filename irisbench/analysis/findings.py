"""The tables that say what mattered."""

from collections.abc import Iterable

import pandas as pd

from irisbench.analysis.across_datasets import across_datasets
from irisbench.analysis.across_problems import class_pairs, split_leaders
from irisbench.analysis.board import Board, Columns
from irisbench.analysis.choices import choice_counts
from irisbench.analysis.effects import effects
from irisbench.analysis.features import feature_counts, needed_features
from irisbench.analysis.misclassified import confusions, hardest_rows
from irisbench.analysis.separation import separation


def find(boards: list[Board]) -> dict[str, pd.DataFrame]:
    """Tables by name. One with nothing to say is absent. Scores are those of the ranking metric.

    `docs/statistics.md` describes each table and column.
    """
    tables: dict[str, Iterable[Columns]] = {
        "effects": (row for board in boards for row in effects(board)),
        "needed_features": (row for board in boards for row in needed_features(board)),
        "feature_counts": (row for board in boards for row in feature_counts(board)),
        "class_pairs": class_pairs(boards),
        "confusions": (row for board in boards for row in confusions(board)),
        "split_leaders": split_leaders(boards),
        "hardest_rows": (row for board in boards for row in hardest_rows(board)),
        "choices": (row for board in boards for row in choice_counts(board)),
        "threshold_checks": (
            board.keys | check._asdict()
            for board in boards
            for check in board.threshold_checks.values()
        ),
        "separation": separation(boards),
        "suspects": (
            {"dataset": dataset.name, **suspect._asdict()}
            for dataset in dict.fromkeys(board.problem.dataset for board in boards)
            for suspect in dataset.suspects
        ),
        **across_datasets(boards),
    }
    return {name: _frame(listed) for name, rows in tables.items() if (listed := list(rows))}


def _frame(rows: list[Columns]) -> pd.DataFrame:
    frame = pd.DataFrame(rows)
    nullable = {name: "Int64" for name in ("line", "bar_to") if name in frame}
    if "reference" in frame:  # its rows over several datasets belong to no one problem
        nullable["problem"] = "Int64"
    return frame.astype(nullable) if nullable else frame
