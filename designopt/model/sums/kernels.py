"""A factor as a function of plain distance, quick enough for a billion pairs."""

from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np

from designopt.model.arrays import Floats
from designopt.model.correlation import MODELS, Factor

Kernel = Callable[[Floats], Floats]  # of distances, in units of a factor's range

NEGLIGIBLE = 1e-14  # correlations under this are left out

_LOG_LAGS = -40, 7  # the span of a table
_PIECES, _DEGREE = 32, 5  # pieces to a unit of log lag; they match the model to about 1e-14


def kernel_of(factor: Factor) -> Kernel:
    """The factor's model, with no nugget."""
    if factor.model == "matern":  # a Bessel function takes twenty times as long as a table
        return partial(_look_up, _table(factor.model, factor.smoothness))
    return lambda r: MODELS[factor.model](r, factor.smoothness)


def scaled(factor: Factor, offsets: Floats) -> Floats:
    """Offsets in the units of `kernel_of`. Whole coordinates would lose digits."""
    return factor.stretch(offsets) / factor.range


def reach_of(factor: Factor) -> float:
    """The distance past which the kernel is negligible."""
    return factor.reach(NEGLIGIBLE) / factor.range


@lru_cache(maxsize=64)
def _table(model: str, smoothness: float) -> Floats:
    """(powers, pieces): polynomials in the log of the lag, highest power first."""
    nodes = (1 - np.cos(np.linspace(0, np.pi, _DEGREE + 1))) / 2
    starts = np.arange(_LOG_LAGS[0] * _PIECES, _LOG_LAGS[1] * _PIECES + 1)
    values = MODELS[model](np.exp((starts + nodes[:, None]) / _PIECES), smoothness)
    return np.linalg.solve(np.vander(nodes), values)


def _look_up(table: Floats, r: Floats) -> Floats:
    place = (np.log(np.clip(r, *np.exp(_LOG_LAGS))) - _LOG_LAGS[0]) * _PIECES
    piece = place.astype(np.intp)
    place -= piece
    values = table[0].take(piece)
    for coefficients in table[1:]:
        values *= place
        values += coefficients.take(piece)
    values[r == 0] = 1.0
    return values
