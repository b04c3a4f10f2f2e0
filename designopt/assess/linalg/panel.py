"""The exact reduction of a panel to a few spatial problems."""

from typing import NamedTuple

import numpy as np

from designopt.model.arrays import Floats
from designopt.model.correlation import Correlation


class Modes(NamedTuple):
    """Uncorrelated contrasts of a site's visits, each a spatial field with its own nugget.

    With `Cs` the spatial factor between a panel's sites, its effective size is the sum over the
    modes of `weight * 1' ((1 - nugget) Cs + nugget I)^-1 1`.
    """

    contrasts: Floats  # (times, modes)
    nuggets: Floats  # (modes,), rising

    @property
    def weights(self) -> Floats:
        return self.contrasts.sum(axis=0) ** 2


def panel_modes(correlation: Correlation, times: Floats) -> Modes:
    """Diagonalise together one site's correlation matrix and the part that no other site shares.

    Raises `numpy.linalg.LinAlgError` where the visits to one site are already singular.
    """
    private = correlation.nugget * np.eye(len(times)) + correlation.site_effect
    whole = correlation.sill * correlation.in_time(times, times) + private
    whitener = np.linalg.inv(np.linalg.cholesky(whole))
    nuggets, rotation = np.linalg.eigh(whitener @ private @ whitener.T)
    return Modes(whitener.T @ rotation, np.clip(nuggets, 0, 1))
