"""Codes for a missing value, such as -9999, in tables, layers and rasters alike."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from designopt.model.arrays import Mask

_NINES = (999, 999.9, 999.99, 9999, 9999.9, 9999.99, 99999, 999999)
_CODES = (*_NINES, 32767, 65535, 2**31 - 1)
_NEGATIVE_CODES = (*(-code for code in _CODES), -99, -99.9, -99.99, -32768, -(2**31))
_HUGE = 1e30  # rasters mark gaps with the largest floats


def missing_codes(values: NDArray[Any]) -> Mask:
    """Which values are a customary code, and lie too far from all the others to be data."""
    values = np.asarray(values)
    customary = np.array([*_CODES, *_NEGATIVE_CODES], np.result_type(values, np.float32))
    huge, coded = np.abs(values) > np.float64(_HUGE), np.isin(values, customary)
    if not coded.any():
        return huge
    rest = values[~(coded | huge | np.isnan(values))].astype(float)
    if len(rest) < 3:
        return huge
    low, high = rest.min(), rest.max()
    # Skewed data have a long upper tail, and seldom a lone value below zero.
    above = high + 3 * (high - low) if high > low else np.inf
    below = 0 if low >= 0 else low - (high - low)
    return huge | (coded & ((values > above) | (values < below)))
