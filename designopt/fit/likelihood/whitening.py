"""Turn correlated rows into independent ones, block by block."""

from collections.abc import Iterator
from functools import lru_cache, reduce
from itertools import repeat
from operator import iadd
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

from designopt.fit.likelihood.lags import Lags
from designopt.fit.likelihood.patterns import Pattern
from designopt.fit.pilot import Pilot
from designopt.model.arrays import Floats
from designopt.model.correlation import Factor, Term


class Whitened(NamedTuple):
    """Each row less what its block's earlier rows foretell, over the spread that is left."""

    columns: Floats
    log_spreads: Floats
    marks: list[Floats]  # each pattern's whitened indicators of its sites, if they were asked for


class Whitener:
    def __init__(self, pilot: Pilot, patterns: list[Pattern], apart: bool) -> None:
        """With `apart`, rows of different classes are independent."""
        self._points, self._patterns = pilot.points, patterns
        self._time_lags = pilot.timed and Lags([own.times[:, None] for own in patterns])
        self._space_lags = lru_cache(maxsize=2)(self._locate)
        classes = [pilot.sample[own.rows[:, 0]] for own in patterns]
        self._alike = [np.equal.outer(own, own) if apart else None for own in classes]

    def __call__(self, terms: tuple[Term, ...], columns: Floats, mark_sites: bool) -> Whitened:
        """Whiten some columns under the terms, with a nugget that makes their shares up to 1."""
        factors = [(self._in_space(term), self._in_time(term)) for term in terms]
        whitened, logs, marks = [], [], []
        for pattern, alike in zip(self._patterns, self._alike, strict=True):
            size, repeats = pattern.rows.shape
            parts = (_product(pattern, next(spaces), next(times)) for spaces, times in factors)
            matrix = reduce(iadd, parts) if terms else np.eye(size)
            if alike is not None:
                matrix *= alike
            np.fill_diagonal(matrix, 1.0)
            root = cholesky(matrix)
            white = solve(root, columns[pattern.rows].reshape(size, -1))[pattern.given :]
            whitened.append(white.reshape(-1, columns.shape[1]))
            logs.append(np.log(root.diagonal()[pattern.given :]).repeat(repeats))
            if mark_sites:
                indicators = np.eye(len(pattern.sites))[pattern.site]
                marks.append(solve(root, indicators)[pattern.given :].copy())
        return Whitened(np.concatenate(whitened), np.concatenate(logs), marks)

    def _locate(self, angle: float, ratio: float) -> Lags:
        points = Factor("exponential", 1.0, angle=angle, ratio=ratio).stretch(self._points)
        return Lags([points[pattern.sites] for pattern in self._patterns])

    def _in_space(self, term: Term) -> Iterator[Floats | float]:
        if term.space is None:
            return repeat(term.share)
        lags = self._space_lags(term.space.angle + term.space.north, term.space.ratio)
        return lags.matrices(term.space, term.share)

    def _in_time(self, term: Term) -> Iterator[Floats | None]:
        return (
            self._time_lags.matrices(term.time) if term.time and self._time_lags else repeat(None)
        )


def _product(pattern: Pattern, space: Floats | float, time: Floats | None) -> Floats:
    """One term's matrix, from its factors among the block's distinct sites and times."""
    size = len(pattern.site)
    if isinstance(space, float):
        matrix = np.full((size, size), space)
    else:
        matrix = space.take(pattern.site, 1).take(pattern.site, 0) if len(space) < size else space
    if time is not None:
        matrix *= time.take(pattern.time, 1).take(pattern.time, 0)
    return matrix


def cholesky(matrix: Floats) -> Floats:
    """The lower factor, in place of the matrix."""
    root, failed = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("the correlation matrix is singular")
    return root


def solve(root: Floats, columns: Floats) -> Floats:
    """root^-1 columns, transposed twice so that BLAS copies nothing into its own order."""
    return blas.dtrsm(1.0, root, columns.T, side=1, lower=True, trans_a=True).T
