"""Warnings about a threshold that misses its target or separates no rows."""

from collections.abc import Iterator
from math import isnan

from irisbench.analysis.threshold_checks import ThresholdCheck
from irisbench.text import counted, figure


def describe_threshold(check: ThresholdCheck, location: str = "") -> Iterator[str]:
    """Yield sentences with no full stop. `location` is a phrase such as " on wine"."""
    target = f"The {check.kind} target of {check.target:g}{location}"
    achieved = "" if isnan(check.achieved) else f": the test rows get {figure(check.achieved)}"
    if check.is_unsupported:
        yield (
            f"{target} cannot be supported by these rows{achieved}. It needs at least "
            f"{check.class_rows_needed:,} training rows of the class {check.label}, and a fit has "
            f"{counted(check.class_rows, 'such row')}, enough for a target of "
            f"{figure(check.class_rows / (check.class_rows + 1))} at most"
        )
    elif check.is_missed:
        yield f"{target} is not met{achieved}"
    if check.flags_all:
        fits = "every fit" if check.flags_all_share == 1 else f"{check.flags_all_share:.0%} of fits"
        advice = "Lower the target" if check.kind == "sensitivity" else "Choose another threshold"
        yield (
            f"The threshold{location} flags every test row in {fits}, so it separates nothing "
            f"there. {advice}, or use another classifier"
        )
    elif check.flagged_share == 0:
        yield f"The threshold{location} flags no test row, so it separates nothing"
