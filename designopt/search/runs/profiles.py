"""Panel weights as a product of a profile over the sites and a profile over the dates.

With one profile fixed, the panel's variance is that of a free layout along the other axis, in
which each term's share is scaled by what that profile leaves of it. The best weights are very
nearly such a product, and exactly one under a separable model with no nugget.
"""

from typing import NamedTuple

import numpy as np

from designopt.core.algebra.curves import terms_of
from designopt.core.algebra.field import Field
from designopt.model.arrays import Floats, Ints
from designopt.model.cases import Cases
from designopt.model.correlation import in_space, in_time
from designopt.search.traits import Traits

_MOST_SOLVED = 300  # members of an axis; more are weighted equally


class Profile(NamedTuple):
    """What weights w along one axis leave."""

    variance: Floats  # by term: w' F w, for its factor F
    pull: Floats  # by term: w'k
    squares: Floats  # by scenario: w'w, which scales the nugget
    trace: float = 1.0  # of the axis's inverse, where the conditioning guard may bind


class PanelSample:
    """Raises `numpy.linalg.LinAlgError` where so many members make a smooth model singular."""

    def __init__(self, traits: Traits, sample: int, sites: Ints, dates: Ints) -> None:
        problem, self.field = traits.problem, traits.ground.fields[sample]
        models = [scenario.correlations[sample] for scenario in problem.weighted_scenarios]
        self.nuggets, self.fragile = np.array([model.nugget for model in models]), traits.fragile
        self.scenario = np.repeat(np.arange(len(models)), np.diff(self.field.curves.first_term))
        terms, pulls = terms_of(models), self.field.pulls
        points, times = problem.sites.points[sites], problem.times.values[dates]
        members = Cases(points, times)
        space_pull, time_pull = (
            np.zeros((len(terms), len(sites))),
            np.zeros((len(terms), len(dates))),
        )
        if problem.here:
            space_pull, time_pull = (
                pulls.in_space[np.ix_(pulls.row, sites)],
                pulls.in_time[:, dates],
            )
        self._axes = [
            ([term.space for term in terms], points, space_pull, in_space, members.in_space),
            ([term.time for term in terms], times, time_pull, in_time, members.in_time),
        ]
        self.over_sites = self._profile(0, None)
        self.over_dates = self._profile(1, self.over_sites)
        self.over_sites = self._profile(0, self.over_dates)

    def _profile(self, axis: int, other: Profile | None) -> Profile:
        """The best profile along an axis, given the other's; with none, equal weights."""
        factors, members, pull, between, mean_with = self._axes[axis]
        count, squares = len(members), np.full(len(self.nuggets), 1 / len(members))
        if count > _MOST_SOLVED and not (self.fragile and axis):
            variance = np.array([mean_with(factor, members).mean() for factor in factors])
            return Profile(variance, pull.mean(axis=1), squares)
        matrices = np.array([between(f, members, members) for f in factors]).reshape(
            -1, count, count
        )
        weights, trace = np.full((len(squares), count), 1 / count), 1.0
        for at in range(len(squares) if other else 0):
            assert other
            own, pulls = self.scenario == at, self.field.pulls
            matrix = np.tensordot((self.field.curves.share * other.variance)[own], matrices[own], 1)
            matrix += self.nuggets[at] * other.squares[at] * np.eye(count)
            k = other.pull[own] @ pull[own] - (pulls.mean[at] + pulls.common) / 2
            root = np.linalg.inv(np.linalg.cholesky(matrix - k - k[:, None]))
            solved = root.T @ root.sum(axis=1)
            weights[at] = solved / solved.sum()
            trace = max(trace, (root**2).sum() * matrix[0, 0] * self.fragile)
        w = weights[self.scenario]
        variance = np.einsum("ti,tij,tj->t", w, matrices, w)
        return Profile(variance, (w * pull).sum(axis=1), (weights**2).sum(axis=1), trace)

    def site_field(self) -> Field:
        """At one time, a site stands for all its visits."""
        field, pull = self._collapsed(self.over_dates)
        curves = field.curves._replace(between_times=np.ones((len(pull), 1, 1)))
        return field._replace(
            curves=curves, pulls=field.pulls._replace(in_time=pull[:, None].copy())
        )

    def date_field(self, samples: int) -> Field:
        """At one site for each sample, a date stands for all its sites."""
        field, pull = self._collapsed(self.over_sites)
        table, rows = np.repeat(pull[:, None], samples, axis=1), np.arange(len(pull))
        return field._replace(pulls=field.pulls._replace(in_space=table, row=rows))

    def _collapsed(self, profile: Profile) -> tuple[Field, Floats]:
        """The field along the other axis, scaled to a variance of 1, and each term's pull."""
        field = self.field
        shares = field.curves.share * profile.variance
        whole = (
            np.bincount(self.scenario, shares, len(self.nuggets)) + self.nuggets * profile.squares
        )
        whole = np.maximum(whole, 1e-12)
        scaled = field._replace(
            curves=field.curves._replace(share=shares / whole[self.scenario]),
            pulls=field.pulls._replace(mean=field.pulls.mean / whole),
            scale=field.scale / whole,
            max_trace=float(field.max_trace / profile.trace),
        )
        return scaled, profile.pull / whole[self.scenario]
