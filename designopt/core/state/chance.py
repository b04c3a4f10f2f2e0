"""Random numbers from SplitMix64. The state is one word, so a move can be drawn again from it."""

from typing import Any

import numpy as np

from designopt.core.compiler.jit import inline

_STEP = np.uint64(0x9E3779B97F4A7C15)
_FIRST = np.uint64(0xBF58476D1CE4E5B9)
_SECOND = np.uint64(0x94D049BB133111EB)


@inline
def uniform(state: Any) -> float:
    """A number in [0, 1), from a record with the field `seed`."""
    z = state.seed + _STEP
    state.seed = z
    z = (z ^ (z >> np.uint64(30))) * _FIRST
    z = (z ^ (z >> np.uint64(27))) * _SECOND
    return float(np.int64(z >> np.uint64(11))) * 2.0**-53


@inline
def below(state: Any, count: int) -> int:
    return int(uniform(state) * count)
