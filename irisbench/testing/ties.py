"""Tell a real difference between two sets of answers from a tie that rounding broke either way."""

from collections.abc import Callable

import numpy as np

from irisbench.arrays import Bools, Floats
from irisbench.testing.subject import Answers

ROUNDING = 1e-4  # of a probability: wide enough for float32
_NUDGES = 3  # random directions, each tried both ways


def differing(first: Answers, second: Answers, tolerance: float) -> Bools:
    """The rows whose probabilities differ, or whose labels do without being equally probable."""
    labels: Bools = first.labels != second.labels
    if first.probabilities is None or second.probabilities is None:
        return labels
    rows = np.arange(len(labels))
    lead = first.probabilities[rows, first.labels] - first.probabilities[rows, second.labels]
    moved = np.abs(first.probabilities - second.probabilities).max(axis=1) > tolerance
    return np.asarray(moved | (labels & (np.abs(lead) > tolerance)))


def on_an_edge(
    ask: Callable[[Floats], Answers], rows: Floats, reach: float, tolerance: float
) -> Bools:
    """The rows whose answers jump when they are moved by about `reach`.

    If most of many rows do, the cause is no boundary but chance, and none is excused.
    """
    rng, resting = np.random.default_rng(0), ask(rows)
    jumps = np.zeros(len(rows), bool)
    for nudge in rng.normal(0, reach, (_NUDGES, *rows.shape)):
        for nudged in (ask(rows + nudge), ask(rows - nudge)):
            jumps |= (nudged.labels != resting.labels) | differing(resting, nudged, tolerance)
    return jumps if jumps.sum() <= max(3, len(rows) // 2) else np.zeros_like(jumps)


def contrast(first: Answers, second: Answers, row: int) -> tuple[str, str]:
    """What each says of a row: its label, or its probabilities where the labels are the same."""

    def said(answers: Answers) -> str:
        if first.labels[row] != second.labels[row] or answers.probabilities is None:
            return f"class {answers.labels[row]}"
        return f"the probabilities {answers.probabilities[row].round(5).tolist()}"

    return said(first), said(second)
