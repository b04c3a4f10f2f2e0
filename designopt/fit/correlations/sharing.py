"""Fit each class's own correlation, and one that classes too small for their own can borrow."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from designopt.fit.correlations.posterior import Draws, draw
from designopt.fit.correlations.ranges import hold_ranges
from designopt.fit.correlations.selection import Selection, larger_first
from designopt.fit.likelihood.family import CYCLES, LASTING, TERMS, Family, share_key, term_of
from designopt.fit.likelihood.innovations import Likelihood
from designopt.fit.likelihood.patterns import Layout
from designopt.fit.likelihood.surface import Method, Peak
from designopt.fit.options import Options
from designopt.fit.pilot import Pilot
from designopt.model.correlation import Correlation
from designopt.model.errors import require

OWN_CORRELATION, _OWN_SITES = 30, 3  # the values and sites that a class needs for one
_OWN_VARIANCE = 10  # values; smaller classes make one group, with one variance
_SMALL = -1  # that group's key
_RARE = 0.01
_VALUES_FOR_MODELS = 30
# In entries of a matrix, for all classes together: each evaluation that chooses the terms, each one
# that estimates them, and all those that draw from the posterior.
_TRIAL_WORK, _FINAL_WORK, _DRAWING_WORK = 2e6, 1.2e7, 2e8


@dataclass(frozen=True, eq=False)
class Fitted:
    """One correlation, and the classes that take it."""

    users: list[int]
    peak: Peak
    trial: Peak  # on the values that the terms were chosen on
    draws: Draws
    aic: dict[str, float]
    unidentified: list[tuple[str, str]]  # each such range, and why

    @property
    def correlation(self) -> Correlation:
        return self.peak.family.correlation(self.peak.at)

    @property
    def columns(self) -> list[int]:
        """The classes whose values it was fitted to, in the order of the draws' columns."""
        return [int(index) for group in self.peak.surface.groups for index in group.classes]


def fit_correlations(pilot: Pilot, options: Options, method: Method, dated: bool) -> list[Fitted]:
    """The pilot's features should be whitened, and its times in days if it is `dated`.

    Two classes each get their own correlation if they are large enough. Among more, a class must
    also show that it differs from the rest: chance differences would misplace observations.
    """
    fitter, found = _Fitter(pilot, options, method, dated), []
    alike: dict[tuple[tuple[str, float], ...], list[int]] = {}
    for index in range(pilot.class_count):
        alike.setdefault(tuple(options.held(index).items()), []).append(index)
    for pairs, members in alike.items():
        held, large = dict(pairs), [i for i in members if not options.shared and fitter.is_large(i)]
        if pilot.class_count == 2:
            own = {index: fitter.choose([index], held) for index in large}
            shared = fitter.choose(fitter.keys, held) if len(large) < len(members) else None
        else:
            shared = fitter.choose(fitter.keys, held)
            own = {i: choice for i in large if (choice := fitter.part_from(shared, i, held))}
        found += [fitter.estimate([index], choice) for index, choice in own.items()]
        if shared and (borrowers := [index for index in members if index not in own]):
            found.append(fitter.estimate(borrowers, shared))
    return found


class _Choice(NamedTuple):
    keys: list[int]  # of the groups of values
    selection: Selection
    peak: Peak


class _Fitter:
    """Terms are chosen on a part of a large pilot, and then estimated on more of it."""

    def __init__(self, pilot: Pilot, options: Options, method: Method, dated: bool) -> None:
        self._pilot, self._options, self._method, self._dated = pilot, options, method, dated
        self._random, parts = np.random.default_rng(0), pilot.classes
        varied = [i for i, part in enumerate(parts) if len(part) and np.ptp(part.values, 0).any()]
        self._layouts = {i: Layout(parts[i]) for i in varied if len(parts[i]) >= _OWN_VARIANCE}
        if small := [index for index in varied if index not in self._layouts]:
            self._layouts[_SMALL] = Layout(pilot.take(np.isin(pilot.sample, small)))
        self.keys = list(self._layouts)
        self._few = self._likelihoods(_TRIAL_WORK)

    def is_large(self, index: int) -> bool:
        part = self._pilot.classes[index]
        return (
            index in self._layouts
            and len(part) >= OWN_CORRELATION
            and len(part.points) >= _OWN_SITES
            and part.timed == self._pilot.timed
        )

    def choose(self, keys: list[int], held: dict[str, float], start: Peak | None = None) -> _Choice:
        groups, options = [self._few[key] for key in keys], self._options
        classes = np.concatenate([group.classes for group in groups])
        values = self._pilot.take(np.isin(self._pilot.sample, classes))
        settled = {term_of(key) for key in held} | set(CYCLES if "cycle.share" in held else ())
        settled |= set(() if options.terms else TERMS) - {"site_effect"}
        selection = Selection(values, self._dated, frozenset(settled))
        peak = start or selection.start(groups, self._first_family(values, held), self._method)
        require(
            peak.cost < np.inf,
            "values that lie together differ, which the held parameters rule out; hold a larger "
            "nugget, or none",
        )
        peak = selection.grow(peak)
        if start or len(set(peak.family.terms) - {"site_effect"}) > 1:
            peak = selection.prune(peak, [term for term in TERMS if term not in LASTING])
        peak = larger_first(peak)
        # What several features share is an average of their correlations, which has no one shape.
        open_choice = options.model is None and values.feature_count == 1 and not start
        if open_choice and len(values) >= _VALUES_FOR_MODELS:
            peak = selection.reshape(peak)
        return _Choice(keys, selection, peak)

    def part_from(self, shared: _Choice, index: int, held: dict[str, float]) -> _Choice | None:
        """A class's own correlation, if it fits clearly better than the shared one."""
        surface, at = shared.peak.carry(groups=[self._few[index]])
        before, own = surface.cost(at), surface.descend(surface.loosened(at), tolerance=0.2)
        clear = chdtrc(len(at), 2 * max(before - own.cost, 0)) < _RARE
        return self.choose([index], held, own) if clear else None

    def estimate(self, users: list[int], choice: _Choice) -> Fitted:
        keys, selection, peak = choice
        if thinned := peak.surface.size < len(selection.pilot):
            surface, at = peak.carry(groups=[self._many[key] for key in keys])
            peak = surface.descend(surface.loosened(at), tolerance=1.0)
            peak = selection.grow(peak, lasting_only=True)
        peak = selection.prune(peak, reversed(LASTING), lasting_only=thinned)
        two = self._pilot.class_count == 2
        tolerance = 0.3 if thinned else 1e-4 if two else 0.05
        peak, reasons = hold_ranges(peak.surface.descend(peak.at, tolerance=tolerance))
        draws = draw(peak, _DRAWING_WORK * two, self._random)
        return Fitted(users, peak, choice.peak, draws, selection.tried, reasons)

    @cached_property
    def _many(self) -> dict[int, Likelihood]:
        return self._likelihoods(_FINAL_WORK)

    def _likelihoods(self, work: float) -> dict[int, Likelihood]:
        """Each group gets an equal part of the work, and what the smaller ones leave."""
        found: dict[int, Likelihood] = {}
        for key in sorted(self.keys, key=lambda key: self._layouts[key].work):
            found[key] = Likelihood(self._layouts[key], work / (len(self.keys) - len(found)))
            work -= found[key].work
        return found

    def _first_family(self, values: Pilot, held: dict[str, float]) -> Family:
        """The main term, with a site effect where one could show and the terms that are held."""
        pilot, model = self._pilot, self._options.model or "exponential"
        family = Family(
            pilot.scales,
            model,
            model if pilot.timed else None,
            self._options.anisotropy,
            pilot.frame.north,
            periods={"cycle": held["cycle.period"]} if "cycle.period" in held else {},
            held=held,
        )
        terms = {term_of(key) for key in held} | ({"site_effect"} if values.revisited else set())
        for term in terms & set(TERMS):
            family = family.minus(term) if held.get(share_key(term)) == 0 else family.plus(term)
        return family
