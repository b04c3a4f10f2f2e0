"""Intervals and scenarios from draws of the parameters."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np

from designopt.fit.correlations.sharing import Fitted
from designopt.model.arrays import Floats
from designopt.model.scenario import Scenario

LEVEL = 0.95
_STRENGTHS = "weakest", "weak", "middling", "strong", "strongest"


def interval(key: str, estimate: float, draws: Floats) -> tuple[float, float]:
    """The central one, widened to reach an estimate that lies on a bound."""
    if key.endswith("angle"):  # directions wrap around
        draws = (draws - estimate + 90) % 180 + estimate - 90
    low, high = np.quantile(draws, [(1 - LEVEL) / 2, (1 + LEVEL) / 2]).tolist()
    return min(low, estimate), max(high, estimate)


def scenarios(fits: Sequence[Fitted], deltas: Floats) -> tuple[Scenario, ...]:
    """A Latin hypercube over the strength of correlation and Delta, a fifth of the draws each.

    Of all pairings, it takes the one whose dependence between the two is nearest the draws'.
    """
    count = len(_STRENGTHS)
    strength = -sum(np.log(own.draws.sizes).mean(axis=1) for own in fits)
    strata = np.array_split(np.argsort(strength, kind="stable"), count)
    points = np.quantile(deltas, (np.arange(count) + 0.5) / count)
    dependence = np.corrcoef(strength, deltas)[0, 1] if np.ptp(strength) else 0
    pairings = np.array(list(permutations(range(count))))  # the first is in step with strength
    pairing = pairings[np.abs(np.corrcoef(pairings)[0] - dependence).argmin()]
    return tuple(
        Scenario(
            float(points[rank]),
            correlations=tuple(
                own.peak.family.correlation(np.median(own.draws.points[rows], axis=0))
                for own in fits
            ),
            weight=1 / count,
            name=f"{name} correlation",
        )
        for name, rows, rank in zip(_STRENGTHS, strata, pairing, strict=True)
    )
