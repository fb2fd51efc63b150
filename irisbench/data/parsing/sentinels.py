"""Detection of numeric codes that stand for a missing value, such as -999 and 9999."""

import numpy as np

from irisbench.arrays import Floats
from irisbench.data.cells import format_value, format_yaml
from irisbench.data.dataset import Note
from irisbench.data.parsing.numbers import get_bounds
from irisbench.text import counted, listed

_CANDIDATES = {
    sign * (10**digits - offset)
    for sign in (1, -1)
    for digits in range(2, 11)
    for offset in (1, 2, 3, 0.1, 0.01)
} | {-9}


def find_sentinels(values: Floats, bounds: tuple[float, float] | None = None) -> list[float]:
    """Return the candidates in `values` that are far from `bounds`, or else from the rest."""
    if _CANDIDATES.isdisjoint(get_bounds(values)):
        return []
    distinct = np.unique(values[~np.isnan(values)])
    is_candidate = np.isin(distinct, list(_CANDIDATES))
    others = np.unique(bounds) if bounds else distinct[~is_candidate]
    if len(others) < 2:
        return []
    # Among prices such as 19 and 49.99, a 99 is one more price.
    if not bounds and np.mean(np.isin(np.round(others * 100) % 1_000, (900, 999))) >= 0.5:
        return []
    low, high = others[0], others[-1]
    margin = max(2 * (high - low), 8 * np.diff(others).max())
    return [
        value
        for value in distinct[is_candidate].tolist()
        if value > high + margin or value < low - margin or (value < -98 and low >= 0)
    ]


def replace_sentinels(name: str, values: Floats, sentinels: list[float]) -> Note:
    """Replace `sentinels` by NaN in `values`, in place, and return the warning."""
    is_sentinel = np.isin(values, sentinels)
    values[is_sentinel] = np.nan
    text = (
        f"In '{name}', read {listed(map(format_value, sentinels))} as missing "
        f"({counted(int(is_sentinel.sum()), 'row')}), since the other values are far from it. "
        f"`missing: {format_yaml({name: []})}` in the suite reads it as a number."
    )
    return Note("sentinel", text, "warning", name)
