"""How the report writes names and numbers."""

import re
from collections.abc import Sequence
from functools import lru_cache
from math import isfinite

from irisbench.plan.problem import Problem
from irisbench.text import counted, figure, natural_key

NO_VALUE = "–"
_WORD = r"""[^\s/\\'"<>:,]+"""
_FOLDERS = re.compile(
    rf"(?<![\w/\\.…)\]+])(?:file://|~|[A-Za-z]:)?(?<!:(?=//))[/\\]+"
    rf"(?:{_WORD}(?: {_WORD}){{0,3}}[/\\]+)+"
)


def without_paths(text: str) -> str:
    """Text whose absolute paths are cut to their last name: reports are sent to other people."""
    return _FOLDERS.sub("…/", text)


def score(value: float) -> str:
    return figure(value) if isfinite(value) else NO_VALUE


@lru_cache(maxsize=4096)  # a page holds the same ones over and over
def share(value: float) -> str:
    """Whole percents, with a decimal where those would read as all or nothing."""
    if not isfinite(value):
        return NO_VALUE
    return f"{value:.1%}" if 0 < min(value, 1 - value) < 0.02 else f"{value:.0%}"


def chance(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.2g}"


def signed(value: float) -> str:
    text = f"{abs(value):,.3f}"
    return text if text == "0.000" else "+−"[int(value < 0)] + text


def signed_range(low: float, high: float) -> str:
    return f"{signed(low)} to {signed(high)}" if isfinite(low) else ""


def between(low: float, high: float) -> str:
    return f"{score(low)} to {score(high)}" if isfinite(low) else ""


def weight(value: float) -> str:
    """A coefficient, whose size depends on the data's units."""
    return (f"{value:.4f}" if 0.01 <= abs(value) < 1e5 else f"{value:.4g}").replace("-", "−", 1)


def amount(value: float) -> str:
    """A count, or the mean of several."""
    return f"{value:,.0f}" if value == round(value) else f"{value:,.2f}"


def duration(seconds: float) -> str:
    if not isfinite(seconds):
        return NO_VALUE
    value, unit = (seconds, "s") if seconds >= 1 else (seconds * 1000, "ms")
    return f"{float(f'{value:.2g}'):,g} {unit}"


def rows_used(problem: Problem) -> str:
    """`30 resamples, each with 112 training and 38 test rows`."""
    resamples = problem.resamples
    if problem.scoring == "training":
        return f"Trained and scored on the same {counted(resamples[0].n_train, 'row')}"
    sizes = {
        "training": [each.n_train for each in resamples],
        "validation": [len(each.validation) for each in resamples],
        "test": [len(each.test) for each in resamples],
    }
    *first, last = [f"{_range(counts)} {kind}" for kind, counts in sizes.items() if max(counts)]
    start = "One resample," if len(resamples) == 1 else f"{len(resamples):,} resamples, each"
    return f"{start} with {', '.join(first)} and {last} row{'s' * (max(sizes['test']) > 1)}"


def class_order(labels: Sequence[str]) -> list[int]:
    """Codes in the order in which tables list them. Of two, the positive one stays second."""
    codes = list(range(len(labels)))
    return sorted(codes, key=lambda code: natural_key(labels[code])) if codes[2:] else codes


def first_fit(problem: Problem) -> str:
    """Which fit a picture shows."""
    if problem.scoring == "training":
        return f"the fit on all {len(problem.rows):,} rows"
    count = len(problem.resamples)
    return "the only fit" if count == 1 else f"the first of {count:,} fits"


def _range(counts: list[int]) -> str:
    low, high = min(counts), max(counts)
    return f"{low:,}" if low == high else f"{low:,} to {high:,}"
