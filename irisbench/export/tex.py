"""The tables as booktabs LaTeX."""

import re
from math import isnan
from textwrap import wrap

import numpy as np
import pandas as pd

from irisbench.export.scores import ScoreTable
from irisbench.report.latex import MOST_ROWS, NEEDS, escaped, fitted_table

_MOST_COLUMNS = 12
_MOST_SIDE_BY_SIDE = 6  # with more classifiers, a spread goes under its score


def scores_tex(table: ScoreTable) -> str:
    """One table, or several where one page could not hold it legibly."""
    datasets, classifiers = table.score.shape
    floats = []
    for columns in _parts(classifiers, _MOST_COLUMNS):
        is_wide = len(columns) > _MOST_SIDE_BY_SIDE
        head = ["Dataset", *(_wrapped(table.labels[at], 10 if is_wide else 16) for at in columns)]
        ranks = ["Mean rank", *(_number(table.mean_ranks[at], 2) for at in columns)]
        for rows in _parts(datasets, 30 if is_wide else MOST_ROWS):
            body = [
                [_wrapped(table.datasets[row], 20, "l", "t")]
                + [_entry(table, row, at, is_wide) for at in columns]
                for row in rows
            ]
            foot = [ranks] if rows[-1] == datasets - 1 else []
            floats.append(fitted_table("l" + "c" * len(columns), [head], body, foot))
    return _floats(floats, _caption(table), "scores")


def reference_tex(found: pd.DataFrame, metric: str, problems: list[str]) -> str:
    """`found` is the finding `reference`, and `problems` names the rows of `verdicts`."""
    by_rows = found["problem"].notna().any()
    first = ["Problem"] if found["problem"].nunique() > 1 else []
    counts = [] if by_rows else ["Wins", "Ties", "Losses"]
    head = [*first, "Classifier", "Reference", *counts, "Gap", r"95\% interval", "$p$"]
    body = []
    for row in found.to_dict("records"):
        names = [*(problems[row["problem"]] for _ in first), row["classifier"], row["reference"]]
        p_value = "$<$0.001" if row["p_value"] < 0.001 else _number(row["p_value"])
        body.append(
            [_wrapped(name, 24, "l", "t") for name in names]
            + [str(row[each.lower()]) for each in counts]
            + [_number(row["gap"]), f"{_number(row['gap_low'])} to {_number(row['gap_high'])}"]
            + [rf"\textbf{{{p_value}}}" if row["different"] else p_value]
        )
    test = "a paired test on the rows" if by_rows else "Wilcoxon's test over the datasets"
    caption = (
        f"Each classifier against the reference, by {escaped(metric)}. The gap is positive where "
        f"the classifier is better. $p$ is from {test}, with Holm's adjustment over these "
        "comparisons, and is bold below 0.05. The intervals are not adjusted."
    )
    columns = ("l" * (len(first) + 2)).ljust(len(head), "r")
    parts = _parts(len(body), MOST_ROWS)
    tables = [fitted_table(columns, [head], [body[at] for at in rows]) for rows in parts]
    return _floats(tables, caption, "reference")


def _floats(tables: list[str], caption: str, label: str) -> str:
    captions = [
        f"\\caption{{{caption}}}\n\\label{{tab:{label}}}",
        *[f"\\caption{{Table~\\ref{{tab:{label}}}, continued.}}"] * (len(tables) - 1),
    ]
    floats = [
        f"\\begin{{table}}[tbp]\n\\centering\n{above}\n\\smallskip\n{table}\n\\end{{table}}\n"
        for above, table in zip(captions, tables, strict=True)
    ]
    # LaTeX can hold only so many tables that wait for a page.
    return f"{NEEDS}\n" + ("\\clearpage\n" if len(floats) > 10 else "\n").join(floats)


def _parts(count: int, most: int) -> list[list[int]]:
    return [each.tolist() for each in np.array_split(np.arange(count), -(-count // most))]


def _caption(table: ScoreTable) -> str:
    entries = [entry for source in table.lined.sources for entry in source.entries.values()]
    is_averaged = any(len(entry) > 1 for entry in entries)
    spread = r" $\pm$ half the width of its 95\% interval"
    if table.spread_is_sd:
        spread = r" $\pm$ its standard deviation over the resamples"
    on_training = all(cell.problem.scoring == "training" for entry in entries for cell in entry)
    sentences = [
        f"Mean {escaped(table.metric)}{spread * bool(np.isfinite(table.spread).any())}"
        f"{', on the training rows' * on_training}.",
        "Lower is better." * (not table.higher_is_better),
        "Scores are averaged over a dataset's problems and settings." * is_averaged,
        "Bold: the best.",
        "Underlined: has a setting that cannot be told from the best, on each problem."
        if is_averaged
        else "Underlined: cannot be told from the best.",
        "A dash: no score, and so no mean rank." * (not all(entries)),
    ]
    return " ".join(filter(None, sentences))


def _entry(table: ScoreTable, row: int, at: int, is_stacked: bool) -> str:
    text, spread = _number(table.score[row, at]), table.spread[row, at]
    if table.best[row, at] or table.tied[row, at]:
        text = rf"\{'textbf' if table.best[row, at] else 'underline'}{{{text}}}"
    if isnan(spread):
        return text
    after = rf"{{\scriptsize$\pm${_number(spread)}}}"
    return _stacked([text, after], "c", "t", "[-3pt]") if is_stacked else rf"{text}\,{after}"


def _number(value: float, digits: int = 3) -> str:
    if isnan(value):
        return "--"
    return f"{round(value, digits) + 0.0:.{digits}f}".replace("-", "$-$")


def _wrapped(name: str, width: int, align: str = "c", anchor: str = "b") -> str:
    """A long name on short lines, so that it does not make the whole table shrink."""
    if len(name) <= width * 1.5:
        return escaped(name)
    pieces = [""]
    for word in re.split(r"(?<=[ _-])|(?<=[a-z])(?=[A-Z][a-z])", name):
        if pieces[-1] and len(pieces[-1] + word.rstrip()) > width:
            pieces.append("")
        pieces[-1] += word
    cut = [escaped(part) for piece in pieces for part in wrap(piece, 2 * width)]
    return _stacked(cut, align, anchor) if len(cut) > 1 else "".join(cut)


def _stacked(lines: list[str], align: str, anchor: str, gap: str = "") -> str:
    joined = rf"\\{gap}".join(lines)
    return rf"\begin{{tabular}}[{anchor}]{{@{{}}{align}@{{}}}}{joined}\end{{tabular}}"
