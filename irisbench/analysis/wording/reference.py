"""The other classifiers against the one that the suite names as its `reference`."""

from collections.abc import Iterator
from itertools import groupby
from math import isnan

from irisbench.analysis.board import Columns
from irisbench.analysis.wording.answer import Sentence, joined
from irisbench.text import figure


def against_reference(rows: list[Columns]) -> Iterator[Sentence]:
    """Rows of the table `reference`: those of one problem, or those across datasets."""
    for reference, group in groupby(rows, lambda each: each["reference"]):
        every = list(group)
        real = [each for each in every if each["different"]]
        is_tested = not isnan(every[0]["p_value"])
        kinds = {
            "is really beaten by": [each for each in real if each["gap"] > 0],
            "really beats": [each for each in real if each["gap"] <= 0],
            "cannot be told apart from" if is_tested else "is not tested against": [
                each for each in every if not each["different"]
            ],
        }
        clauses = [f"{verb} {joined([*map(_named, own)])}" for verb, own in kinds.items() if own]
        yield "Compared", f"The reference, {reference}, {'; it '.join(clauses)}"


def _named(row: Columns) -> str:
    gap = f"{figure(abs(row['gap']))} {'better' if row['gap'] > 0 else 'worse'}"
    wins = f"; wins {row['wins']:,} of {row['datasets']:,}" * (row["datasets"] > 1)
    return f"{row['classifier']} ({gap if row['gap'] else 'level'}{wins})"
