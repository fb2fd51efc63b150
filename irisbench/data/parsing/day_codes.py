"""Dates that are written as numbers, such as 20240131."""

import numpy as np

from irisbench.arrays import Floats


def are_day_codes(values: Floats) -> bool:
    """Test whether the known `values` vary, and each reads as yyyymmdd."""
    if not 19_000_101 <= np.fmin.reduce(values) < np.fmax.reduce(values) <= 21_001_231:
        return False
    months, days = np.divmod(values[~np.isnan(values)] % 10_000, 100)
    return bool(np.isin(months, range(1, 13)).all() and np.isin(days, range(1, 32)).all())


def decode_day_codes(values: Floats) -> Floats:
    """Return yyyymmdd `values` as days since 1970, and any other `values` unchanged."""
    if not are_day_codes(values):
        return values
    codes = np.nan_to_num(values).astype(np.int64)
    months = ((codes // 10_000 - 1970) * 12 + codes // 100 % 100 - 1).astype("datetime64[M]")
    return np.asarray(months.astype("datetime64[D]").astype(np.int64) + values % 100 - 1)
