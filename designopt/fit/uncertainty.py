"""Intervals and scenarios from draws of the parameters."""

from itertools import permutations
from operator import attrgetter

import numpy as np

from designopt.fit.posterior import Draws
from designopt.fit.surface import Surface
from designopt.model.arrays import Floats
from designopt.model.correlation import Correlation
from designopt.model.design import SAMPLES
from designopt.model.scenario import Scenario

LEVEL = 0.95
_STRENGTHS = "weakest", "weak", "middling", "strong", "strongest"


def parameters(surface: Surface, models: tuple[Correlation, Correlation]) -> dict[str, float]:
    """The fitted parameters of both correlations, under their keys in a problem file."""
    family, keys = surface.family, []
    for axis in surface.groups.pilot.scales:
        keys += [f"{axis}.range"] + [f"{axis}.smoothness"] * (getattr(family, axis) == "matern")
    keys += ["space.angle", "space.ratio"] * family.anisotropic
    keys += ["nugget"] + ["site_effect"] * family.site_effect
    pairs = zip(SAMPLES, models, strict=True)
    return {f"{sample}.{key}": attrgetter(key)(model) for sample, model in pairs for key in keys}


def intervals(
    surface: Surface, estimates: dict[str, float], draws: Draws
) -> dict[str, tuple[float, float]]:
    """Central intervals, widened to reach an estimate that lies on a bound."""
    points, rows = np.unique(draws.points, axis=0, return_inverse=True)
    drawn = [parameters(surface, surface.correlations(at)) for at in points]
    columns = {key: np.array([each[key] for each in drawn])[rows.ravel()] for key in drawn[0]}
    order = 1 if estimates["T1.mean"] >= estimates["T2.mean"] else -1
    columns |= {"T1.mean": draws.means[:, 0], "T2.mean": draws.means[:, 1], "sigma": draws.sigma}
    columns["delta"] = np.maximum(order * _signed_delta(draws), 0)
    found = {}
    for key, estimate in estimates.items():
        column = columns[key]
        if key.endswith("angle"):  # directions wrap around
            column = (column - estimate + 90) % 180 + estimate - 90
        low, high = np.quantile(column, [(1 - LEVEL) / 2, (1 + LEVEL) / 2]).tolist()
        found[key] = min(low, estimate), max(high, estimate)
    return found


def scenarios(surface: Surface, draws: Draws) -> tuple[Scenario, ...]:
    """A Latin hypercube over the strength of correlation and Delta, a fifth of the draws each.

    Of all pairings, it takes the one whose dependence between the two is nearest the draws'.
    """
    count = len(_STRENGTHS)
    strength, delta = -np.log(draws.sizes).sum(axis=1), np.abs(_signed_delta(draws))
    strata = np.array_split(draws.points[np.argsort(strength, kind="stable")], count)
    deltas = np.quantile(delta, (np.arange(count) + 0.5) / count)
    dependence = np.corrcoef(strength, delta)[0, 1]
    pairing = min(
        permutations(range(count)),
        key=lambda ranks: abs(np.corrcoef(ranks, range(count))[0, 1] - dependence),
    )
    return tuple(
        Scenario(
            float(deltas[rank]),
            0.5,
            surface.correlations(np.median(stratum, axis=0)),
            1 / count,
            f"{name} correlation",
        )
        for name, stratum, rank in zip(_STRENGTHS, strata, pairing, strict=True)
    )


def _signed_delta(draws: Draws) -> Floats:
    return (draws.means[:, 0] - draws.means[:, 1]) / draws.sigma
