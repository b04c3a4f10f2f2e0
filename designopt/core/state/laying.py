"""Lay a problem out as a `Ground`."""

import math
from dataclasses import replace

import numpy as np

from designopt.core.algebra.field import Field, distant_field, local_field, space_factors
from designopt.core.compiler.series import Series
from designopt.core.state.ground import COUNTS, UNBOUNDED, Ground, Rules, Tariff
from designopt.core.state.nearby import SiteIndex, index_sites
from designopt.model.arrays import Floats, Ints
from designopt.model.design import Design
from designopt.model.geo.travel import Access
from designopt.model.limits import MAX_OBSERVATIONS
from designopt.model.problem import Problem


def lay_ground(problem: Problem, rough: bool = False) -> Ground:
    """With `rough`, the means over many irregular cases are good to 1e-6, and far quicker."""
    points, times, existing = _with_existing(problem)
    fields = _fields(problem, points, times, existing, rough)
    if problem.travel is not None:
        points = np.vstack([points, problem.sites.frame.measure(problem.travel.depot[None])])
    centred = np.zeros((len(points), 3))
    np.subtract(points, points[0], out=centred[:, : points.shape[1]])
    return Ground(
        samples=len(problem.samples),
        points=centred,
        times=times,
        existing=existing,
        fields=Series.of(fields),
        grids=Series.of(_grids(problem, centred)),
        tariff=_tariff(problem, points),
        rules=_rules(problem, existing),
        weights=problem.search_weights,
        multiplicity=np.ones(len(problem.samples)),
        panel=problem.layout == "panel",
    )


def _with_existing(problem: Problem) -> tuple[Floats, Floats, Ints]:
    points, times, rows = problem.sites.points, problem.times.values, np.zeros((0, 3), np.int64)
    if not len(problem.existing):
        return points, times, rows
    old = problem.snapped_existing
    places, site = np.unique(old.xy, axis=0, return_inverse=True)
    moments, time = np.unique(old.time, return_inverse=True)
    site = np.where(problem.existing_sites >= 0, problem.existing_sites, len(points) + site.ravel())
    dated = problem.times.locate(old.time)
    every = np.column_stack([old.sample, site, np.where(dated >= 0, dated, len(times) + time)])
    for sample in range(len(problem.samples)):
        own = every[old.sample == sample]
        repeats_count = len(problem.training(Design.empty(), sample).times) == len(own)
        rows = np.vstack([rows, own if repeats_count else np.unique(own, axis=0)])
    points = np.vstack([points, problem.sites.frame.measure(places)])
    return points, np.concatenate([times, moments]), rows


def _fields(
    problem: Problem, points: Floats, times: Floats, existing: Ints, rough: bool
) -> list[Field]:
    models = list(zip(*(each.correlations for each in problem.weighted_scenarios), strict=True))
    if not problem.here:
        return [distant_field(own, times) for own in models]
    shape = max(len(space_factors(own)) for own in models), len(points)
    fields, table, filled = [], np.zeros(shape), np.zeros(len(points), bool)
    for sample, own in enumerate(models):
        cases = replace(problem.cases[sample], rough=rough)
        sites = np.flatnonzero(problem.open_sites[sample])
        old = np.unique(existing[existing[:, 0] == sample, 1])
        if filled[sites].any() or filled[old].any():  # classes that lie apart share a table
            table, filled = np.zeros(shape), np.zeros_like(filled)
        for some in filter(len, (old, sites)):
            filled[some], places = True, points.take(some, axis=0)
            for row, factor in zip(table, space_factors(own), strict=False):
                row[some] = cases.in_space(factor, places)
        fields.append(local_field(own, times, cases, table))
    return fields


def _grids(problem: Problem, points: Floats) -> list[SiteIndex]:
    grids = [index_sites(points, problem.open_sites[0])]
    for earlier, own in zip(problem.open_sites, problem.open_sites[1:], strict=False):
        grids.append(grids[-1] if np.array_equal(earlier, own) else index_sites(points, own))
    return grids


def _tariff(problem: Problem, points: Floats) -> Tariff:
    samples = len(problem.samples)
    observation, site, occasion, surcharge = problem.prices.spread(
        samples, len(problem.sites), len(problem.times)
    )
    access, junctions = _roads(problem, points)
    return Tariff(
        observation=_without_repeats(observation),
        site=_without_repeats(site),
        occasion=np.array(occasion),
        surcharge=np.tile(surcharge, (samples, 1)),
        travel=float(problem.travel.price) if problem.travel else 0.0,
        depot=len(points) - 1,
        access=access,
        junctions=junctions,
    )


def _without_repeats(price: Floats) -> Floats:
    """A broadcast array, with each axis that only repeats cut to length 1."""
    return np.array(price[tuple(slice(None if step else 1) for step in price.strides)], order="C")


def _roads(problem: Problem, points: Floats) -> tuple[Access, Floats]:
    """Only the depot and the sites that may be used join the roads."""
    network, stops = None, np.zeros(0, np.int64)
    if problem.travel:
        stops = np.append(np.flatnonzero(problem.open_sites.any(axis=0)), len(points) - 1)
        network = problem.travel.network(points[stops])
    size = len(points) if network else 0
    pairs = np.zeros((size, 2))
    access = Access(np.zeros(size, np.int64), pairs.astype(np.int64), pairs, np.zeros(size))
    if not network:
        return access, np.zeros((0, 0))
    for whole, part in zip(access, network[0], strict=True):
        whole[stops] = part
    return access, np.require(network[1], float, ["C", "W"])


def _rules(problem: Problem, existing: Ints) -> Rules:
    samples = problem.samples
    least, most = np.zeros((2, len(COUNTS), len(samples)), np.int64)
    any_required = any(sample.required for sample in samples)
    required = np.zeros((len(samples), len(problem.sites) if any_required else 0), bool)
    for index, sample in enumerate(samples):
        lacking = max(2 - int(np.sum(existing[:, 0] == index)), 0)
        least[:, index], most[:, index] = np.transpose(
            [
                (sample.n_observations or lacking, sample.n_observations or MAX_OBSERVATIONS),
                sample.site_bounds,
                (sample.n_times or 0, sample.n_times or UNBOUNDED),
                (len(sample.required), UNBOUNDED),
            ]
        )
        required[index, list(sample.required)] = True
    return Rules(
        open_sites=problem.open_sites,
        open_times=problem.open_times,
        required=required,
        least=least,
        most=most,
        max_visits=np.array([sample.max_visits or UNBOUNDED for sample in samples], np.int64),
        max_per_occasion=np.full(len(problem.times), int(problem.max_per_occasion or UNBOUNDED)),
        max_occasions=UNBOUNDED,
        min_gap=float(problem.min_gap),
        # A running total rounds differently from a fresh sum, so half the usual margin is kept.
        budget=problem.budget * (1 + 5e-13) if math.isfinite(problem.budget) else math.inf,
    )
