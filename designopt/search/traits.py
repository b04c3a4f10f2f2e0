"""What the search needs to know of a ground, worked out once."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from designopt.core.state.ground import OBSERVATIONS, SITES, TIMES, Ground
from designopt.core.state.laying import lay_ground
from designopt.model.arrays import Floats, Ints
from designopt.model.limits import MAX_OBSERVATIONS
from designopt.model.problem import Problem
from designopt.search.tuning import TUNING

SAFE_NUGGET = 1e-4  # from here up the conditioning guard cannot bind
_PACKING = 0.7  # sites that fall at random into a square whose side is the least distance
_TOUR = 0.7  # a tour of n stops in a unit square is about this times the root of n


class Traits:
    """Arrays have a value for each sample. The ground may be a variant of the problem's own."""

    def __init__(self, problem: Problem, ground: Ground | None = None) -> None:
        self.problem = problem
        self.ground = ground = lay_ground(problem) if ground is None else ground
        self.rules, self.tariff, self.samples = ground.rules, ground.tariff, ground.samples
        self.sites = np.array([len(grid.sites) for grid in ground.grids])
        self.dates = self.rules.open_times.sum(axis=1)
        self.all_dates = int(self.rules.open_times.any(axis=0).sum())
        self.candidates = self.sites * self.dates
        self.cap = int(self.rules.max_per_occasion.max())

    def with_rules(self, **rules: Any) -> "Traits":
        return Traits(self.problem, self.ground.with_rules(**rules))

    @cached_property
    def fragile(self) -> bool:
        """Whether a smooth model has so little nugget that the conditioning guard may bind."""
        models = (m for each in self.problem.weighted_scenarios for m in each.correlations)
        return any(model.smooth and model.nugget < SAFE_NUGGET for model in models)

    # Prices

    @cached_property
    def observation_price(self) -> Floats:
        return self.tariff.observation.mean(axis=1) + self.tariff.surcharge.mean(axis=1)

    @cached_property
    def site_price(self) -> Floats:
        return self.tariff.site.mean(axis=1) + np.zeros(self.samples)

    @cached_property
    def least_prices(self) -> tuple[Floats, Floats]:
        """Of an observation, and of a site."""
        observation = self.tariff.observation.min(axis=1) + self.tariff.surcharge.min(axis=1)
        return observation, self.tariff.site.min(axis=1) + np.zeros(self.samples)

    @cached_property
    def charged_sites(self) -> bool:
        return bool(self.site_price.any())

    @cached_property
    def charged_dates(self) -> bool:
        return self.all_dates > 1 and bool(self.tariff.occasion.any() or self.tariff.travel)

    @cached_property
    def swaps_are_free(self) -> bool:
        """Whether all of a sample's observations cost the same, wherever and whenever they are."""
        tariff = self.tariff
        prices = tariff.observation, tariff.site, tariff.surcharge
        varied = any((price != price[:, :1]).any() for price in prices)
        charged = self.charged_dates or (self.charged_sites and self.all_dates > 1)
        return not (charged or varied or tariff.travel)

    @cached_property
    def one_price(self) -> bool:
        """Whether that holds across the samples too, so that swaps alone reach every design."""
        return self.swaps_are_free and not np.ptp(self.observation_price + self.site_price)

    def date_money(self, occasions: ArrayLike) -> Floats:
        """What to spend on so many occasions: the usual price, unless far cheaper ones will do."""
        prices = np.sort(self.tariff.occasion[self.rules.open_times.any(axis=0)])
        cheapest = np.append(0, np.cumsum(prices)).take(np.asarray(occasions), mode="clip")
        usual = np.multiply(occasions, prices.mean() if len(prices) else 0.0)
        return np.minimum(
            usual, cheapest + TUNING.date_slack * (self.rules.budget - cheapest).clip(0)
        )

    # Sizes

    @cached_property
    def most_observations(self) -> Ints:
        """No feasible design has more new ones."""
        rules, (observation, site) = self.rules, self.least_prices
        visits = np.minimum(np.minimum(rules.max_visits, rules.most[TIMES]), self.dates)
        with np.errstate(divide="ignore", invalid="ignore"):
            bought = rules.budget / (observation + site / np.maximum(visits, 1))
        room = np.minimum(self.sites, rules.most[SITES]) * visits
        return np.fmin(np.minimum(rules.most[OBSERVATIONS], room), bought).astype(np.int64)

    @cached_property
    def site_room(self) -> Floats:
        """About how many sites there is room for."""
        rules, cells = self.rules, np.array([grid.cell for grid in self.ground.grids])
        spaced = np.minimum(_PACKING * (cells / rules.min_gap) ** 2, 1) if rules.min_gap else 1
        return np.clip(self.sites * spaced, rules.least[SITES], rules.most[SITES]).astype(float)

    def purchases(self, shares: ArrayLike, visits: ArrayLike, occasions: ArrayLike) -> Floats:
        """About the observations that shares of the budget buy, whatever the counts ask for.

        The arguments broadcast, with the sample as the last axis.
        """
        shares, occasions, budget = np.asarray(shares), np.asarray(occasions), self.rules.budget
        admitted = self.cap * occasions * shares
        if math.isinf(budget):
            return admitted + np.zeros(np.shape(visits))
        money = np.maximum(budget - self.date_money(occasions), 1e-100)
        price = self.observation_price + self.site_price / np.asarray(visits) + 1e-100
        if self.tariff.travel:  # n stops in all cost about fare * sqrt(n), so n solves a quadratic
            area = max(len(grid.sites) * grid.cell**2 for grid in self.ground.grids)
            fare = _TOUR * self.tariff.travel * np.sqrt(occasions * area)
            price = price + fare * (fare + np.sqrt(fare**2 + 4 * price * money)) / (2 * money)
        return np.minimum(money * shares / price, admitted)

    def counts(self, shares: ArrayLike, visits: ArrayLike, occasions: int = 0) -> Ints:
        """Those purchases as whole numbers within the rules."""
        least, most = self.rules.least[OBSERVATIONS], self.most_observations
        if self.ground.panel:
            most = np.minimum(most, self.rules.most[SITES] * np.asarray(visits))
        shares = np.asarray(shares, float)
        bought = offered = self.purchases(shares, visits, occasions or self.all_dates) + 1e-100
        for _ in range(3):  # what the bounds keep some samples from spending goes to the others
            wish = np.maximum(np.minimum(offered, most), least)
            if (free := wish == offered).any() and not free.all():
                left = max(1 - (shares * wish / bought)[~free].sum(), 0)
                offered = bought * left / shares[free].sum()
        return np.rint(wish * min(1, MAX_OBSERVATIONS / max(wish.sum(), 1))).astype(np.int64)

    def spending(self, rows: Ints) -> Floats:
        """About what each sample of a design spends on observations and sites."""
        counts, sites = tally(rows, self.samples)
        return counts * self.observation_price + sites * self.site_price

    def shares_of(self, rows: Ints) -> Floats:
        spent, counts = self.spending(rows), np.bincount(rows[:, 0], minlength=self.samples)
        shares = (spent if spent.any() and math.isfinite(self.rules.budget) else counts) + 1e-100
        return shares / shares.sum()

    def suits_pattern(self, counts: Ints) -> bool:
        """Whether a design is large enough to start from a regular pattern of dates.

        For cases elsewhere the edges decide the pattern, unless they are straight and far apart.
        """
        if self.problem.here:
            return bool(counts.sum() > TUNING.always_dense)
        oblong = all(len(grid.sites) > 0.9 * grid.nearest.size for grid in self.ground.grids)
        return oblong and bool(counts.sum() >= TUNING.patterned_from)

    # Work

    @cached_property
    def _terms(self) -> Ints:
        return np.array([len(field.curves.share) for field in self.ground.fields])

    def held(self, counts: Ints) -> Ints:
        """With the existing observations."""
        return counts + np.bincount(self.ground.existing[:, 0], minlength=self.samples)

    def dense_sweep(self, counts: Ints) -> float:
        """About the work of one move for each observation, in a dense chain."""
        held = self.held(counts)
        each = 90 + held * (self._terms + len(self.ground.weights) * (0.4 + held / 55))
        return float(np.maximum(counts, 1) @ each)

    def sweep(self, counts: Ints) -> float:
        """And in windows, where those are cheaper."""
        halo = self.held(counts) if self.problem.here else TUNING.window_room[0]
        each = 400 * len(self.ground.weights) + self._terms * halo
        return min(self.dense_sweep(counts), float(np.maximum(counts, 1) @ each))

    def needs_windows(self, counts: Ints, work: float) -> bool:
        total = self.held(counts).sum()
        if not TUNING.always_dense < total <= TUNING.never_dense:
            return bool(total > TUNING.never_dense)
        if self.fragile:  # only a dense chain can hold the whole design to the conditioning guard
            return total > TUNING.most_grown and work < 20 * self.dense_sweep(counts)
        dense = self.dense_sweep(counts)
        return self.sweep(counts) < dense and work < TUNING.dense_sweeps * dense


def tally(rows: Ints, samples: int) -> tuple[Ints, Ints]:
    """Each sample's observations, and its sites."""
    firsts = np.unique(rows[:, 1], return_index=True)[1]
    counts, sites = (np.bincount(own, minlength=samples) for own in (rows[:, 0], rows[firsts, 0]))
    return counts, sites
