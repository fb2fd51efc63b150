"""Widening of float32 values to the float64 of their shortest decimal, so that 26.2 stays 26.2."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from irisbench.arrays import Floats

_BLOCK_SIZE = 2**15  # the temporary arrays stay in the CPU cache
# By a float32's biased binary exponent: the least power of ten whose inverse is below the spacing
# of its values. NaN where the arithmetic on it would be inexact.
_DECIMALS = np.ceil((150 - np.arange(256)) * np.log10(2))
_SCALES = np.where((_DECIMALS >= 1) & (_DECIMALS <= 22), 10**_DECIMALS, np.nan)


def widen_float32(values: NDArray[np.float32]) -> Floats:
    """Return `float(str(value))` for each of `values`."""
    blocks = np.array_split(values, len(values) // _BLOCK_SIZE + 1)
    with np.errstate(invalid="ignore"):  # raised by a signalling NaN
        return np.concatenate([_widen_block(block) for block in blocks])


def _widen_block(values: NDArray[np.float32]) -> Floats:
    scales, exact = _SCALES.take((values.view(np.uint32) >> 23) & 0xFF), values.astype(np.float64)
    # At most one decimal of the coarse grid rounds to the value, and it is the shortest.
    coarse, fine = (np.rint(exact * scale) / scale for scale in (scales / 10, scales))
    result = np.where(coarse.astype(np.float32) == values, coarse, fine)
    np.copyto(result, exact, where=values == 0)
    is_pending = (result.astype(np.float32) != values) & ~np.isnan(values)
    result[is_pending] = pa.array(values[is_pending]).cast(pa.string()).cast(pa.float64())
    return result
