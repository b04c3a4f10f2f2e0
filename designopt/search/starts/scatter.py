"""Evenly scattered designs that spend the budget, for annealing to start from."""

import math

import numpy as np

from designopt.core.state.ground import OBSERVATIONS, SITES
from designopt.model.arrays import Floats, Ints
from designopt.search.draft import NO_ROWS
from designopt.search.engines.walker import Start
from designopt.search.starts.mesh import lay_mesh
from designopt.search.starts.minimal import minimal_design, outlines
from designopt.search.starts.pattern import best_pattern
from designopt.search.traits import Traits
from designopt.search.tuning import TUNING


def first_rows(traits: Traits, random: np.random.Generator, always: bool = False) -> Ints:
    """The least design that keeps the counts. Where there are none, it would only spoil a mesh."""
    least = traits.rules.least
    if always or least[SITES:].any() or least[OBSERVATIONS].max() > 2:
        spread = not (traits.charged_sites or traits.tariff.travel)
        for outline in outlines(traits, spread)[:1]:
            return minimal_design(traits, outline, random, thrifty=not spread)
    return NO_ROWS


def filled(
    traits: Traits,
    rows: Ints,
    visits: Ints,
    shares: Floats,
    random: np.random.Generator,
) -> Start:
    """The rows, and sites with so many visits each to follow them while the budget lasts."""
    rules, counts, here = traits.rules, traits.counts(shares, visits), traits.problem.here
    patterned = traits.suits_pattern(counts)
    parts, turns, surplus, taken = [NO_ROWS], [np.zeros(0)], 0, rows[:, 1]
    for sample, room in enumerate(traits.site_room):
        dates, own = np.flatnonzero(rules.open_times[sample]), rows[rows[:, 0] == sample]
        if not (len(dates) and room) or rules.most[OBSERVATIONS, sample] <= len(own):
            continue
        lacking = max(counts[sample] - len(own), 1)
        each = max(visits[sample], math.ceil(counts[sample] / room))
        each = min(each, len(dates), rules.max_visits[sample])
        grid, wanted = traits.ground.grids[sample], math.ceil(lacking / each)
        # A mesh seldom has just the size asked for, so the next one makes up the difference.
        meshed = math.ceil(wanted * (TUNING.on_mesh if patterned and not here else 1))
        leeway = wanted // 20
        mesh = lay_mesh(traits, sample, meshed - np.clip(surplus, -leeway, leeway), random, taken)
        taken = np.append(taken, mesh.sites)
        surplus += len(mesh.sites) - meshed
        held = np.unique(own[:, 1]) if each > 1 else own[:0, 1]
        # Some sites will be refused, so as many again come forward.
        spare = random.choice(grid.sites, min(wanted + 8, len(grid.sites)), replace=False)
        sites = np.repeat(np.concatenate([held, mesh.sites, spare]), each)
        times = _staggered(dates, random.random(len(sites) // each), each, crowd_ends=not here)
        if each == 1 and len(dates) > 1 and patterned:
            model, moments = traits.problem.stated.correlations[sample], traits.ground.times[dates]
            times[: len(mesh.sites)] = dates[best_pattern(model, mesh, moments, here)]
        parts.append(np.column_stack([np.full(len(sites), sample), sites, times]))
        # The samples take turns, so that all are filled alike when the money runs out.
        whole = wanted if len(own) else wanted + len(mesh.sites) - meshed
        turns.append((np.arange(len(sites)) // each - 1) / whole)
    more = np.vstack(parts)[np.argsort(np.concatenate(turns), kind="stable")]
    start = Start.of(rows, traits.samples)
    return Start(np.vstack([rows, more]), len(rows), np.maximum(counts, start.counts))


def _staggered(dates: Ints, phases: Floats, visits: int, crowd_ends: bool) -> Ints:
    """Evenly spaced visits for each site in turn, every site with a phase of its own."""
    spots = (phases[:, None] + np.arange(visits)) / visits
    if crowd_ends:  # but two visits must not fall on one date
        spots += (spots - 0.5) * min(0.3, 1 / visits, len(dates) / visits - 1)
    return dates.take((spots.ravel() * len(dates)).astype(np.int64), mode="clip")
