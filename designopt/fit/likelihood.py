"""What the Gaussian likelihood needs from one correlated group of values."""

from functools import lru_cache
from itertools import repeat
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

from designopt.fit.blocks import blocks, has_stations
from designopt.fit.lags import Lags
from designopt.fit.pilot import Pilot
from designopt.model.arrays import Floats, Ints
from designopt.model.correlation import Correlation, Factor


class Terms(NamedTuple):
    """With A = [in class 1, in class 2, value]: A' C^-1 A, and log det C."""

    gram: Floats
    log_det: float


class _Pattern(NamedTuple):
    """Blocks with the same sites and time lags, which share one correlation matrix."""

    given: int  # leading rows that are only conditioned on
    sites: Ints
    site: Ints  # each row's index in `sites`
    times: Floats
    time: Ints  # each row's index in `times`
    columns: Floats  # (rows, 3 * blocks): every block's A, side by side


class Likelihood:
    """Evaluates `Terms` for any correlation model."""

    def __init__(self, pilot: Pilot, values: Floats) -> None:
        self._points = pilot.points
        # A site effect outlasts any block, so on long records it is integrated out exactly.
        self._stations = has_stations(pilot)
        self._patterns = _patterns(pilot, np.column_stack([np.eye(2)[pilot.sample], values]))
        self._time_lags = Lags([pattern.times[:, None] for pattern in self._patterns])
        self._space_lags = lru_cache(maxsize=1)(self._locate)
        self.terms = lru_cache(maxsize=512)(self._terms)
        # Roughly the matrix entries handled in one evaluation.
        self.work = sum(len(p.site) ** 2 + p.columns.size + 5000 for p in self._patterns)

    def _locate(self, angle: float, ratio: float) -> Lags:
        points = Factor("exponential", 1.0, angle=angle, ratio=ratio).stretch(self._points)
        return Lags([points[pattern.sites] for pattern in self._patterns])

    def _terms(self, model: Correlation) -> Terms:
        lags = self._space_lags(model.space.angle, model.space.ratio)
        spaces = lags.matrices(model.space, model.sill)
        times = self._time_lags.matrices(model.time) if model.time else repeat(None)
        count = len(self._points) if self._stations else 0
        gram, log_det = np.zeros((3, 3)), 0.0
        site_gram, site_sums = np.zeros((count, count)), np.zeros((count, 3))
        for pattern, space, time in zip(self._patterns, spaces, times, strict=False):
            root = self._root(pattern, model, space, time)
            repeats = pattern.columns.shape[1] // 3
            white = _solve(root, pattern.columns)[pattern.given :]
            gram += white.reshape(-1, 3).T @ white.reshape(-1, 3)
            log_det += 2 * repeats * np.log(root.diagonal()[pattern.given :]).sum()
            if self._stations:
                marks = _solve(root, np.eye(len(pattern.sites))[pattern.site])[pattern.given :]
                site_gram[np.ix_(pattern.sites, pattern.sites)] += repeats * (marks.T @ marks)
                site_sums[pattern.sites] += marks.T @ white.reshape(-1, repeats, 3).sum(axis=1)
        if self._stations:  # Woodbury's identity
            root = _cholesky(np.eye(count) + model.site_effect * site_gram)
            white = _solve(root, site_sums)
            gram -= model.site_effect * white.T @ white
            log_det += 2 * np.log(root.diagonal()).sum()
        return Terms(gram, log_det)

    def _root(
        self, pattern: _Pattern, model: Correlation, space: Floats, time: Floats | None
    ) -> Floats:
        """The Cholesky factor of one block's correlation matrix."""
        revisited = len(pattern.sites) < len(pattern.site)
        matrix = space.take(pattern.site, 1).take(pattern.site, 0) if revisited else space
        if time is not None:
            matrix *= time.take(pattern.time, 1).take(pattern.time, 0)
        if revisited and not self._stations:
            matrix += model.site_effect * np.equal.outer(pattern.site, pattern.site)
        np.fill_diagonal(matrix, 1 - model.site_effect * self._stations)
        return _cholesky(matrix)


def _patterns(pilot: Pilot, columns: Floats) -> list[_Pattern]:
    alike: dict[tuple[int, bytes, bytes], list[Ints]] = {}
    for given, own in blocks(pilot):
        rows = np.r_[given, own]
        lags = (pilot.times[rows] - pilot.times[own[0]]).astype(np.float32)
        alike.setdefault((len(given), pilot.site[rows].tobytes(), lags.tobytes()), []).append(rows)
    patterns = []
    for (leading, _, _), members in alike.items():
        rows = members[0]
        sites, site = np.unique(pilot.site[rows], return_inverse=True)
        if len(sites) == len(rows):
            sites, site = pilot.site[rows], np.arange(len(rows))
        times, time = np.unique(pilot.times[rows], return_inverse=True)
        stacked = columns[np.array(members).T].reshape(len(rows), -1)
        patterns.append(_Pattern(leading, sites, site, times, time, stacked))
    return patterns


def _cholesky(matrix: Floats) -> Floats:
    root, failed = lapack.dpotrf(matrix.T, lower=True, clean=False, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("the correlation matrix is singular")
    return root


def _solve(root: Floats, columns: Floats) -> Floats:
    """root^-1 columns, transposed twice so that BLAS copies nothing into its own order."""
    return blas.dtrsm(1.0, root, columns.T, side=1, lower=True, trans_a=True).T
