"""The exact reduction of a panel to a few spatial problems."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from designopt.model.arrays import Floats, Ints
from designopt.model.correlation import SAME, Term, TermSum


class Modes(NamedTuple):
    """Uncorrelated contrasts of a site's visits, each a spatial field with its own nugget.

    With `Cs` the spatial correlation of a panel's sites, its `1' C^-1 1` is the sum over the
    modes of `sum(contrast)^2 * 1' ((1 - nugget) Cs + nugget I)^-1 1`.
    """

    contrasts: Floats  # (times, modes)
    nuggets: Floats  # (modes,), rising
    space: tuple[Term, ...]  # they add up to Cs

    def field(self, nugget: float) -> TermSum:
        """The correlation between the sites in a mode with that nugget."""
        return TermSum(tuple(replace(t, share=t.share * (1 - nugget)) for t in self.space), nugget)


def has_modes(model: TermSum) -> bool:
    """Whether what different sites share is one correlation in space times one in time."""
    shared = [term for term in model.terms if term.space != SAME]
    return len({term.space for term in shared}) <= 1 or len({term.time for term in shared}) == 1


def panel_modes(model: TermSum, times: Floats) -> Modes:
    """Diagonalise together one site's correlation matrix and the part that no other site shares.

    Raises `numpy.linalg.LinAlgError` where the visits to one site are already singular.
    """
    site = np.zeros((len(times), 2))
    private = TermSum(tuple(term for term in model.terms if term.space == SAME), model.nugget)
    whitener = np.linalg.inv(np.linalg.cholesky(model.matrix(site, times)))
    nuggets, rotation = np.linalg.eigh(whitener @ private.matrix(site, times) @ whitener.T)
    shared = [term for term in model.terms if term.space != SAME]
    space = (Term(term.share / sum(t.share for t in shared), term.space) for term in shared)
    return Modes(whitener.T @ rotation, np.clip(nuggets, 0, 1), tuple(space))


def panel_rows(points: Floats, times: Floats) -> Ints | None:
    """(sites, times): each observation's row, if every site is observed once at every time."""
    visits = len(np.unique(times))
    if len(times) % visits:
        return None
    grid = np.lexsort([times, *points.T]).reshape(-1, visits)
    same_site = (points[grid] == points[grid[:, :1]]).all()
    return grid if same_site and (np.diff(times[grid]) > 0).all() else None
