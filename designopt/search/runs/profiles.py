"""Panel weights as a product of a profile over the sites and a profile over the dates.

With one profile fixed, the panel's variance is that of a free layout along the other axis, in
which each term's share is scaled by what that profile leaves of it. The best weights are very
nearly such a product, and exactly one under a separable model with no nugget.
"""

from contextlib import suppress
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
    """Raises `numpy.linalg.LinAlgError` where so many dates make a smooth model singular."""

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
        self.over_sites = self._even(0)
        self.over_dates = self._best(1, self.over_sites)
        with suppress(np.linalg.LinAlgError):  # the kernels' guard thins sites that are too alike
            self.over_sites = self._best(0, self.over_dates)
            self.over_dates = self._best(1, self.over_sites)

    def _even(self, axis: int) -> Profile:
        factors, members, pull, between, mean_with = self._axes[axis]
        if len(members) > _MOST_SOLVED:
            variance = [mean_with(factor, members).mean() for factor in factors]
        else:
            variance = [between(factor, members, members).mean() for factor in factors]
        squares = np.full(len(self.nuggets), 1 / len(members))
        return Profile(np.array(variance), pull.mean(axis=1), squares)

    def _best(self, axis: int, other: Profile) -> Profile:
        """The best profile along an axis, given the other's."""
        factors, members, pull, between, _ = self._axes[axis]
        count, pulls = len(members), self.field.pulls
        if count > _MOST_SOLVED and not (self.fragile and axis):
            return self._even(axis)
        matrices = np.reshape([between(f, members, members) for f in factors], (-1, count, count))
        weights, traces = np.zeros((len(self.nuggets), count)), [1.0]
        for at, nugget in enumerate(self.nuggets):
            own = self.scenario == at
            matrix = np.tensordot((self.field.curves.share * other.variance)[own], matrices[own], 1)
            matrix += nugget * other.squares[at] * np.eye(count)
            k = other.pull[own] @ pull[own] - (pulls.mean[at] + pulls.common) / 2
            root = np.linalg.inv(np.linalg.cholesky(matrix - k - k[:, None]))
            solved = root.T @ root.sum(axis=1)
            weights[at] = solved / solved.sum()
            if self.fragile:
                traces.append((root**2).sum() * matrix[0, 0])
        w = weights[self.scenario]
        variance = np.einsum("ti,tij,tj->t", w, matrices, w)
        return Profile(variance, (w * pull).sum(axis=1), (weights**2).sum(axis=1), max(traces))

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
