"""The likelihood of a pilot under one family, with the means and the variance profiled out."""

import math
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from designopt.fit.family import Family
from designopt.fit.likelihood import Likelihood
from designopt.fit.newton import minimise
from designopt.fit.pilot import Pilot
from designopt.model.arrays import Floats
from designopt.model.correlation import Correlation

Method = Literal["ml", "reml"]
_SINGULAR = 1e12  # the cost of a model that cannot be factorised


class Groups:
    """A pilot's independent groups of values: its classes, or else all of it as one field."""

    def __init__(self, pilot: Pilot, one_field: bool = False) -> None:
        self.pilot = pilot
        self.parts = (pilot,) if one_field else pilot.classes
        # Centring keeps sums of squares clear of cancellation.
        self.centres = np.array([part.values.mean() for part in pilot.classes])
        self.likelihoods = [
            Likelihood(part, part.values - self.centres[part.sample]) for part in self.parts
        ]
        self.work = sum(likelihood.work for likelihood in self.likelihoods)


class Profile(NamedTuple):
    """Generalised least squares under given correlations."""

    means: Floats
    information: Floats  # (2, 2): the means' precision when sigma is 1
    squares: Floats  # each group's weighted sum of squared residuals
    log_det: float


class Surface:
    """A point on it lists the family's coordinates: once if shared, else for each class."""

    def __init__(
        self, groups: Groups, family: Family, shared: bool, method: Method, pooled: bool = True
    ) -> None:
        self.groups, self.family, self.shared, self.method = groups, family, shared, method
        self.pooled = pooled  # whether the classes have one variance
        self._coordinates = family.coordinates(groups.pilot)
        self.keys = [(copy, name) for copy in range(2 - shared) for name in self._coordinates]
        self.lower, self._usual, self.upper = np.array(
            [self._coordinates[name] for _, name in self.keys]
        ).T

    def correlations(self, at: Floats) -> tuple[Correlation, Correlation]:
        models = [
            self.family.correlation(dict(zip(self._coordinates, row, strict=True)))
            for row in at.reshape(-1, len(self._coordinates)).tolist()
        ]
        return models[0], models[-1]

    def profile(self, at: Floats) -> Profile:
        pairs = zip(self.groups.likelihoods, self.correlations(at), strict=False)
        terms = [likelihood.terms(model) for likelihood, model in pairs]
        grams = np.array([term.gram for term in terms])
        total = grams.sum(axis=0)
        shift = np.linalg.solve(total[:2, :2], total[:2, 2])
        residual = np.append(-shift, 1.0)
        log_det = sum(term.log_det for term in terms)
        squares = grams @ residual @ residual
        return Profile(self.groups.centres + shift, total[:2, :2], squares, log_det)

    def freedom(self, method: Method) -> Floats:
        """The degrees of freedom of the common variance, or of each class's own."""
        sizes = np.array([len(part) for part in self.groups.pilot.classes], float)
        return self.pool(sizes - (method == "reml"))

    def pool(self, parts: Floats) -> Floats:
        return parts.sum(keepdims=True) if self.pooled else parts

    def sigmas(self, at: Floats) -> Floats:
        """The common standard deviation, or each class's own."""
        return np.sqrt(self.pool(self.profile(at).squares) / self.freedom(self.method))

    def common(self, sigmas: Floats) -> Floats:
        """One standard deviation from those along the last axis."""
        return np.sqrt(np.average(sigmas**2, axis=-1, weights=self.freedom("ml")))

    def cost(self, at: Floats, method: Method | None = None) -> float:
        """Minus the log likelihood, or the restricted one."""
        try:
            profile = self.profile(at)
        except np.linalg.LinAlgError:
            return _SINGULAR
        freedom = self.freedom(method or self.method)
        variances = self.pool(profile.squares) / freedom
        twice = profile.log_det + freedom @ (np.log(2 * math.pi * variances) + 1)
        if (method or self.method) == "reml":
            twice += math.log(np.linalg.det(profile.information))
        return float(twice / 2)

    def descend(self, start: Floats, method: Method | None = None) -> Floats:
        return minimise(lambda at: self.cost(at, method), start, self.lower, self.upper)

    def carry(self, other: "Surface", at: Floats) -> Floats:
        """A point of another surface as a start on this one."""
        known = dict(zip(other.keys, at, strict=True))
        return np.array(
            [
                known.get((copy, name), known.get((0, name), usual))
                for (copy, name), usual in zip(self.keys, self._usual, strict=True)
            ]
        )

    @cached_property
    def best(self) -> Floats:
        """The maximum, from a scan of each range: the likelihood can have several peaks."""
        at = self._scan(self._usual, 7)
        at = self.descend(at)
        again = self._scan(at, 20 if "spherical" in self.family.name else 7)
        return at if again is at else self.descend(again)

    def _scan(self, at: Floats, count: int) -> Floats:
        for axis, (spacing, extent) in reversed(self.groups.pilot.scales.items()):
            ranges = np.linspace(math.log(spacing / 2), math.log(2 * extent), count)
            for copy in range(2 - self.shared):
                chosen = np.array([key == (copy, axis) for key in self.keys])
                at = min([at, *(np.where(chosen, value, at) for value in ranges)], key=self.cost)
        return at

    def aic(self, at: Floats) -> float:
        return 2 * (self.cost(at) + len(at) + 3)
