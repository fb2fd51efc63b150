"""From finished fits to the run's tables. `docs/statistics.md` describes every column."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from irisbench.analysis.board import Board, Options, make_board, summary_columns
from irisbench.analysis.choices import named_choices
from irisbench.analysis.copies import row_kinds
from irisbench.analysis.findings import find
from irisbench.analysis.verdict import judge
from irisbench.analysis.wording.judged import Tables
from irisbench.analysis.wording.problem import problem_answer
from irisbench.engine.cells import cells_by_problem
from irisbench.engine.fits import Fits
from irisbench.hooks import Metric


@dataclass(frozen=True, eq=False)
class Analysis:
    """In every table, `problem` is a row of `verdicts` and `cell` a row of `summary`.

    `results` has a row for each fit, in the order of each `Fits.table`: `Cell.labels`, `repeat`,
    `fold`, `n_train`, `n_validation`, `n_test`, `status`, `message`, `fit_seconds`, each metric,
    `cell`, `cut`, `cut_scale` if any fit has a cut, and `choice` (JSON) if any fit chose parameters
    or features.

    `summary` has a row for each problem's candidates, in order: `Cell.labels`, `fits`, `failed`,
    `m`, `m_low` and `m_high` for each metric `m`, `rank`, `p_value`, `tied_with_best` (true of the
    leader too), `gap`, `gap_low`, `gap_high`, `fit_seconds` (the mean), `n_features`, `problem`
    and `note`.

    `verdicts` has a row for each problem: `dataset`, `classes`, `split`, the fields of
    `verdict.Verdict`, and `text`. `findings.find` lists the tables of `findings`.
    """

    results: pd.DataFrame
    summary: pd.DataFrame
    verdicts: pd.DataFrame
    findings: dict[str, pd.DataFrame]


def analyse(fits: Iterable[Fits], metrics: Mapping[str, Metric], options: Options) -> Analysis:
    """Score and judge each problem as it comes. The first metric ranks."""
    return analysis_of([make_board(cells, metrics, options) for cells in cells_by_problem(fits)])


def analysis_of(boards: list[Board]) -> Analysis:
    summary, verdicts, findings = _summary(boards), _verdicts(boards), find(boards)
    cells, metric = [board.cells for board in boards], boards[0].estimates.metric
    tables = Tables(cells, summary, verdicts, findings, metric.needs, metric.higher_is_better)
    verdicts["text"] = [str(problem_answer(problem)) for problem in tables.problems]
    return Analysis(_results(boards, summary), summary, verdicts, findings)


def _summary(boards: list[Board]) -> pd.DataFrame:
    parts = [summary_columns(board) for board in boards]
    columns = {
        name: [value for part in parts for value in part[name]]
        if isinstance(first, list)
        else np.concatenate([part[name] for part in parts])
        for name, first in parts[0].items()
    }
    return pd.DataFrame(columns).astype({"rank": "Int64"})


def _results(boards: list[Board], summary: pd.DataFrame) -> pd.DataFrame:
    cell = np.repeat(np.arange(len(summary)), summary["fits"])
    facts = np.concatenate([_resample_facts(board.fits) for board in boards], axis=1)
    names = "repeat", "fold", "n_train", "n_validation", "n_test"
    table = pa.concat_tables(board.fits.table for board in boards)
    columns = {
        **{name: summary[name].array.take(cell) for name in boards[0].cells[0].labels},
        **dict(zip(names, facts, strict=True)),
        "status": table["status"].to_pandas(),
        "message": table["message"].to_pandas(),
        "fit_seconds": table["seconds"].to_numpy().copy(),
        **{
            name: np.concatenate([board.measures[name].by_fit.ravel() for board in boards])
            for name in boards[0].measures
        },
        "cell": cell,
        "cut": np.full(len(table), np.nan),
    }
    if (has_cut := np.asarray(pc.list_value_length(table["cut"])) > 0).any():
        columns["cut"][has_cut] = np.asarray(pc.list_flatten(table["cut"]))
        columns["cut_scale"] = table["cut_scale"].to_pandas()
    choices = [named_choices(board.fits) for board in boards]
    if any(text for texts, _ in choices for text in texts):
        named = [pa.array(texts, pa.large_string()).take(which) for texts, which in choices]
        columns["choice"] = pa.chunked_array(named).to_pandas()
    return pd.DataFrame(columns, copy=False)


def _resample_facts(fits: Fits) -> np.ndarray:
    facts = [
        (each.repeat, each.fold, each.n_train, len(each.validation), len(each.test))
        for each in fits.problem.resamples
    ]
    return np.tile(np.transpose(facts), fits.shape[0])


def _verdicts(boards: list[Board]) -> pd.DataFrame:
    kinds = {each: row_kinds(each) for each in {board.problem.dataset for board in boards}}
    rows = []
    for board in boards:
        verdict = judge(board, kinds[board.problem.dataset])
        rows.append(board.keys | vars(verdict))
    counts = "best", "simplest", "no_copy_best", "rows_needed", "repeats_needed"
    nullable = dict.fromkeys(counts, "Int64")
    table = pd.DataFrame(rows).drop(columns="problem")
    return table.astype(nullable | {"beats_baseline": "boolean"})
