"""Choose the terms that a pilot supports, and the shape of the main one."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from designopt.fit.correlations.cycles import likely_periods
from designopt.fit.likelihood.family import CYCLES, LASTING, Family, share_key, term_of
from designopt.fit.likelihood.innovations import Likelihood
from designopt.fit.likelihood.surface import Method, Peak, Surface
from designopt.fit.pilot import Pilot
from designopt.model.arrays import Mask
from designopt.model.correlation import FADING

# The exponential model gives way only to a clear gain in AIC: smoother ones promise information
# from close observations that a chance win does not justify.
_CLEAR_GAIN = 6.0
# The gain in log likelihood that a term with so many parameters needs. Chance gives it to about
# one pilot in a hundred.
_NEEDED = 0.0, 2.7, 4.0, 5.0
# Less is asked of a site effect: a design that overlooks one wastes its return visits.
_NEEDED_BY_SITE_EFFECT = 0.5
_LEAST_SHARE = 0.005
_ROUGHLY = 0.05  # the tolerance of a trial, in log likelihood
_NUMBERS_FOR_NESTING = 100
_ENOUGH_LAGS = 8  # distinct sites or times, to tell how correlation fades along them


@dataclass
class Selection:
    """Forward selection, each time of the term that gains most past what it needs."""

    pilot: Pilot
    dated: bool
    settled: frozenset[str]  # terms that the user holds, in or out
    tried: dict[str, float] = field(default_factory=dict)  # each family's AIC
    _rivals: dict[str, float] = field(default_factory=dict)  # of each cycle's period

    def start(self, groups: Sequence[Likelihood], family: Family, method: Method) -> Peak:
        surface = Surface(groups, family, method)
        at = surface.usual
        for key in reversed(surface.keys):
            at = surface.scan(at, key) if key.endswith("range") else at
        return self._note(surface.descend(at, tolerance=_ROUGHLY))

    def grow(self, peak: Peak, lasting_only: bool = False) -> Peak:
        """Add terms while one is supported. Lasting ones alone cost no pass over the blocks."""
        refused: set[str | float] = set()
        while True:
            best, most = None, 0.0
            for term, family, rivals in self._additions(peak.family, lasting_only):
                name = family.periods[term] if term in CYCLES else term
                if name in refused or term in self.settled:
                    continue
                trial = self._with(peak, term, family, lasting_only)
                margin = peak.cost - trial.cost - _needed(trial, term, rivals)
                if margin <= 0 or _share(trial, term) < _LEAST_SHARE:
                    refused.add(name)
                elif margin > most:
                    best, most = (term, trial, rivals), margin
            if best is None:
                return peak
            term, peak, self._rivals[term] = best
            if not lasting_only:
                self._note(peak)

    def prune(self, peak: Peak, terms: Iterable[str], lasting_only: bool = False) -> Peak:
        """Drop those of these terms that others have made needless."""
        # A few dates cannot tell a site effect from slow fading, so the doubt must stay in view.
        kept = self.settled | ({"site_effect"} if self._lags["time"] < _ENOUGH_LAGS else set())
        for term in terms:
            if term in peak.family.terms and term not in kept:
                surface, start = peak.carry(peak.family.minus(term))
                trial = surface.descend(start, _free(surface, lasting_only), tolerance=_ROUGHLY)
                needed = _needed(peak, term, self._rivals.get(term, 1))
                if trial.cost - peak.cost < needed or _share(peak, term) < _LEAST_SHARE:
                    peak = trial
        return peak

    def reshape(self, peak: Peak) -> Peak:
        """Compare the main term's models: in space, and then in time."""
        for axis in (axis for axis in peak.family.scales if self._lags[axis] >= _ENOUGH_LAGS):
            trials = []
            for model in FADING[1:]:
                surface, start = peak.carry(replace(peak.family, **{axis: model}))  # type: ignore[arg-type]
                steps = 16 if model == "spherical" else 7
                start = surface.scan(surface.loosened(start), f"{axis}.range", steps)
                trials.append(self._note(surface.descend(start, tolerance=_ROUGHLY)))
            if (best := min(trials, key=lambda own: own.aic)).aic < peak.aic - _CLEAR_GAIN:
                peak = best
        return self._note(peak)

    @cached_property
    def _lags(self) -> dict[str, int]:
        return {"space": len(self.pilot.points), "time": len(np.unique(self.pilot.times))}

    def _note(self, peak: Peak) -> Peak:
        self.tried[peak.family.name] = peak.aic
        return peak

    def _additions(self, family: Family, lasting_only: bool) -> Iterator[tuple[str, Family, float]]:
        """Each term that the pilot's layout could show, its family, and its period's rivals."""
        pilot, timed = self.pilot, self.pilot.timed
        possible = {
            "date_effect": timed and self._lags["time"] <= len(pilot) / 2,
            "nested": pilot.values.size >= _NUMBERS_FOR_NESTING,
            "pattern": timed,
            "weather": timed,
        }
        for term in LASTING if lasting_only else possible:
            if possible.get(term) and term not in family.terms:
                yield term, family.plus(term), 1
        if timed and (cycle := next((own for own in CYCLES if own not in family.terms), None)):
            periods = {own: family.periods[own] for own in CYCLES if own in family.terms}
            for length, rivals in likely_periods(pilot, list(periods.values()), self.dated):
                known = {f"{cycle}.period": length} if rivals == 1 else {}
                changes = {"periods": periods | {cycle: length}, "held": {**family.held, **known}}
                yield cycle, family.plus(cycle, **changes), rivals

    def _with(self, peak: Peak, term: str, family: Family, lasting_only: bool) -> Peak:
        surface, at = peak.carry(family)
        at = np.where(free := _free(surface, lasting_only), surface.loosened(at), at)
        ranges = [key for key in surface.keys if term_of(key) == term and key.endswith("range")]
        if term == "nested":  # the two part from the one that they replace, the nested one longer
            for key in ranges:
                if (main := key.removeprefix("nested.")) in surface.keys:
                    own, other = surface.keys.index(key), surface.keys.index(main)
                    at[own], at[other] = at[other] + 1, at[other] - 1
            at[surface.where("nested.share".__eq__)] = 0
            at = np.clip(at, surface.lower, surface.upper)
        for key in ranges:
            at = surface.scan(at, key, 5)
        return surface.descend(at, free, tolerance=_ROUGHLY)


def larger_first(peak: Peak) -> Peak:
    """The same model with the larger of two nested terms as the main one, if they can swap."""
    family, at = peak.family, dict(zip(peak.surface.keys, peak.at, strict=True))
    alike = {family.space, family.time} <= {"exponential", None} and not family.anisotropic
    ranges = [f"{axis}.range" for axis in family.scales]
    free = all(key in at and f"nested.{key}" in at for key in ranges)
    if not (alike and free) or (sill := at.get("nested.share", 0.0)) <= 0:
        return peak
    for key in ranges:
        at[key], at[f"nested.{key}"] = at[f"nested.{key}"], at[key]
    at["nested.share"] = 0.0
    at |= {key: at[key] - sill for key in family.shares if key in at}
    return peak.surface.descend(np.array(list(at.values())), free=False)


def _free(surface: Surface, lasting_only: bool) -> Mask:
    return surface.where(lambda key: term_of(key) in LASTING or not lasting_only)


def _share(peak: Peak, term: str) -> float:
    return peak.family.parameters(peak.at)[share_key(term)]


def _needed(peak: Peak, term: str, rivals: float) -> float:
    if term == "site_effect":
        return _NEEDED_BY_SITE_EFFECT
    return _NEEDED[peak.surface.where(lambda key: term_of(key) == term).sum()] + math.log(rivals)
