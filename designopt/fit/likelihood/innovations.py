"""The Gaussian likelihood of one group of values, as independent innovations.

Terms that fade are whitened away block by block. Those that outlast any block, the cycles and
what stations keep for good, are random coefficients of a regression on the whitened rows. That
integrates them out exactly, and a change to their shares needs no new pass over the blocks.
"""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag, lapack

from designopt.fit.likelihood.patterns import Layout
from designopt.fit.likelihood.whitening import Whitened, Whitener, cholesky
from designopt.model.arrays import Floats, Ints
from designopt.model.correlation import Correlation, Term, in_space

_JITTER = 1e-9


class Innovations(NamedTuple):
    """Generalised least squares under a correlation, for a variance of 1."""

    residuals: Floats  # (innovations, features): independent, and of equal spread
    log_spreads: Floats  # they add up to half the log determinant of the correlation matrix
    means: Floats  # (classes, features)
    log_precisions: Floats  # half the log of the effective size behind each class's mean


class Likelihood:
    """One class's, or that of several which share a variance: `apart`, or else as one field."""

    def __init__(self, layout: Layout, most_work: float, apart: bool = True) -> None:
        pilot = self.pilot = layout.pilot
        self.classes = np.flatnonzero(pilot.counts)
        self.work, self._patterns = min(layout.work, most_work), layout.patterns(most_work)
        self._sizes = [own.rows[own.given :].size for own in self._patterns]
        self.size = sum(self._sizes)  # the values that count
        self._whitener = Whitener(pilot, self._patterns, apart and len(self.classes) > 1)
        # Centring keeps sums of squares clear of cancellation.
        self._columns = np.column_stack([pilot.sample[:, None] == self.classes, pilot.residuals])
        self._stations = None
        if layout.stations:
            self._stations = np.unique(np.concatenate([own.sites for own in self._patterns]))
            self._places = [np.searchsorted(self._stations, own.sites) for own in self._patterns]
        self._whiten = lru_cache(maxsize=4)(self._whiten_afresh)

    def innovations(self, model: Correlation) -> Innovations:
        fading, lasting, cycles = self._sort(model)
        left = model.nugget + sum(term.share for term in fading)
        if not left:
            raise np.linalg.LinAlgError("repeats at a site would have to be equal")
        # Rounding lets the cache see that only the lasting shares have changed.
        fading = [Term(float(f"{t.share / left:.13g}"), t.space, t.time) for t in fading]
        white, gram = self._whiten(tuple(fading), tuple(cycles), bool(lasting))
        count, features = len(self.classes), self.pilot.feature_count
        normal, sums, prior = gram[:-features, :-features], gram[:-features, -features:], None
        if random := len(normal) - count:
            prior = self._prior_root(lasting, list(cycles.values()), left)
            normal, sums = prior.T @ normal @ prior, prior.T @ sums
            normal[range(random), range(random)] += 1
        root = cholesky(normal.copy())
        standard = lapack.dpotrs(root, sums, lower=True)[0]
        residuals = self._less(white, standard if prior is None else prior @ standard)
        logs, half_log = np.log(root.diagonal()), math.log(left) / 2
        return Innovations(
            np.concatenate([residuals, standard[:random]]) / math.sqrt(left),
            np.concatenate([white.log_spreads + half_log, logs[:random]]),
            self.pilot.averages[self.classes] + standard[random:],
            logs[random:] - half_log,
        )

    def _sort(self, model: Correlation) -> tuple[list[Term], list[Term], dict[float, float]]:
        """The terms that stay in the blocks, those that stations keep, and each cycle's share."""
        fading, lasting, cycles = [], [], dict[float, float]()
        for term in model.summands:
            if term.time and term.time.model == "periodic":
                cycles[term.time.range] = cycles.get(term.time.range, 0.0) + term.share
            elif term.time is None and self._stations is not None:
                lasting.append(term)
            else:
                fading.append(term)
        return fading, lasting, cycles

    def _whiten_afresh(
        self, terms: tuple[Term, ...], periods: tuple[float, ...], stations: bool
    ) -> tuple[Whitened, Floats]:
        """Also the Gram matrix of the stations' marks, the waves, the classes and the values."""
        columns = self._columns
        if periods:
            columns = np.column_stack([waves(self.pilot.times, periods), columns])
        white = self._whitener(terms, columns, stations)
        gram = white.columns.T @ white.columns
        if stations:
            assert self._stations is not None
            count = len(self._stations)
            own, across = np.zeros((count, count)), np.zeros((count, len(gram)))
            for place, marks, rows in self._by_pattern(white, white.columns):
                own[np.ix_(place, place)] += rows.shape[1] * (marks.T @ marks)
                across[place] += marks.T @ rows.sum(axis=1)
            gram = np.block([[own, across], [across.T, gram]])
        return white, gram

    def _by_pattern(self, white: Whitened, rows: Floats) -> Iterator[tuple[Ints, Floats, Floats]]:
        """Each pattern's stations, its marks, and a (rows, blocks, columns) view of `rows`."""
        parts = np.split(rows, np.cumsum(self._sizes)[:-1])
        for place, marks, part in zip(self._places, white.marks, parts, strict=True):
            yield place, marks, part.reshape(len(marks), -1, rows.shape[1])

    def _prior_root(self, lasting: list[Term], cycles: list[float], left: float) -> Floats:
        """The root of the coefficients' covariance, with ones for the means, which have none."""
        root = np.diag(np.r_[np.sqrt(np.repeat(cycles, 2) / left), np.ones(len(self.classes))])
        if not lasting:
            return root
        points = self.pilot.points[self._stations]
        shared = sum(term.share / left * in_space(term.space, points, points) for term in lasting)
        return block_diag(cholesky(shared + _JITTER * np.eye(len(points))), root)

    def _less(self, white: Whitened, coefficients: Floats) -> Floats:
        """The whitened values less the regression."""
        count = white.columns.shape[1] - self.pilot.feature_count
        residuals = white.columns[:, count:] - white.columns[:, :count] @ coefficients[-count:]
        if white.marks:
            for place, marks, rows in self._by_pattern(white, residuals):
                rows -= (marks @ coefficients[place])[:, None]
        return residuals


def waves(times: Floats, periods: Sequence[float]) -> Floats:
    """A cosine and a sine for each period. Time counts from the record's middle."""
    angles = np.outer(times - (times.min() + times.max()) / 2, 2 * np.pi / np.array(periods))
    return np.stack([np.cos(angles), np.sin(angles)], axis=2).reshape(len(times), -1)
