"""A run under the panel layout."""

import math
from contextlib import suppress

import numpy as np

from designopt.model.arrays import Ints, Mask
from designopt.search.draft import Draft
from designopt.search.engines.annealing import cool
from designopt.search.engines.walker import Start, Walker
from designopt.search.runs.profiles import PanelSample
from designopt.search.runs.reduction import date_layout, expand, fare_of, site_layout
from designopt.search.runs.run import Run
from designopt.search.starts.dates import dates_of, draw_dates
from designopt.search.starts.mesh import lay_mesh
from designopt.search.timer import Timer
from designopt.search.traits import Traits
from designopt.search.tuning import TUNING


def panel_run(run: Run, timer: Timer, reducible: bool) -> Draft | None:
    traits, rows = run.traits, run.warm
    if reducible and not len(traits.ground.existing):
        counts = traits.counts(run.shares, run.plan.visits, run.plan.occasions)
        if counts.sum() > TUNING.most_grown:
            return reduced_panel(run, timer)
        # Profiles understate c by a little that differs from plan to plan, so value it whole.
        if not (draft := reduced_panel(run, timer.take(timer.left - traits.dense_sweep(counts)))):
            return None
        walker = Walker(traits, Start.of(draft.rows, traits.samples).counts, seed=0)
        walker.load_rows(draft.rows, timer)
        return walker.best(timer)
    # Only the whole panel, moved a site or a date at a time, can feel the existing data.
    if reducible and rows is None and (draft := reduced_panel(run, timer.share(0.25))):
        rows = draft.rows
    if rows is None:
        return None
    return run.improve(traits, Start.of(rows, traits.samples), min(run.heat, TUNING.warm), timer)


def reduced_panel(run: Run, timer: Timer) -> Draft | None:
    """Settle the sites roughly, then the dates for those sites, then the sites for good."""
    traits, visits = run.traits, np.array(run.plan.visits)
    rows: Ints | None = None
    dates = draw_dates(traits, visits, run.plan.occasions, run.random)
    if run.warm is not None:
        rows = run.warm[np.sort(np.unique(run.warm[:, 1], return_index=True)[1])]
        rows[:, 2] = 0
        if np.array_equal((earlier := dates_of(traits, run.warm)).sum(axis=1), visits):
            dates = earlier
    sites, drafts = _likely_sites(run, rows), []
    movable = not np.array_equal(dates, traits.rules.open_times)
    with suppress(np.linalg.LinAlgError):
        for share in (TUNING.rough_sites, 1.0) if movable else (1.0,):
            reduced = site_layout(traits, dates, _parts(traits, sites, dates))
            start = run.start(reduced, np.ones(traits.samples, np.int64), rows)
            if not (draft := run.improve(reduced, start, run.heat, timer.share(share))):
                break
            rows, sites = draft.rows, _sites_of(traits, draft.rows)
            drafts.append(draft._replace(rows=expand(rows, dates)))
            if share == 1 or not timer.left:
                break
            fare = fare_of(reduced, rows, draft.cost) / dates.any(axis=0).sum()
            reduced = date_layout(traits, sites, dates, _parts(traits, sites, dates), fare)
            dates = _redate(run, reduced, dates, draft.price, timer)
    return min(drafts, key=lambda draft: draft.score(traits.ground.weights), default=None)


def _sites_of(traits: Traits, rows: Ints) -> list[Ints]:
    return [rows[rows[:, 0] == sample, 1] for sample in range(traits.samples)]


def _likely_sites(run: Run, rows: Ints | None) -> list[Ints]:
    traits, visits = run.traits, run.plan.visits
    if rows is not None and all(map(len, sites := _sites_of(traits, rows))):
        return sites
    counts = np.maximum(traits.counts(run.shares, visits, run.plan.occasions) // visits, 1)
    return [np.unique(lay_mesh(traits, *each, run.random).sites) for each in enumerate(counts)]


def _parts(traits: Traits, sites: list[Ints], dates: Mask) -> list[PanelSample]:
    return [PanelSample(traits, at, own, np.flatnonzero(dates[at])) for at, own in enumerate(sites)]


def _redate(run: Run, reduced: Traits, dates: Mask, price: float, timer: Timer) -> Mask:
    """The best dates in the plan's numbers. Where their prices differ, money has its worth."""
    occasions = max(run.plan.occasions or dates.shape[1], int(dates.any(axis=0).sum()))
    reduced = reduced.with_rules(max_occasions=occasions, budget=math.inf)
    (sample, time), counts = np.nonzero(dates), dates.sum(axis=1)
    work = min(TUNING.rough_sites * timer.left, TUNING.date_sweeps * reduced.dense_sweep(counts))
    if work < 3 * reduced.dense_sweep(counts):  # too little to do more than load the dates
        return dates
    walker = Walker(reduced, counts, int(run.random.integers(2**63)))
    walker.load_rows(np.column_stack([sample, sample, time]), timer)
    varied = np.ptp(reduced.tariff.occasion) or np.ptp(reduced.tariff.surcharge, axis=1).any()
    cool(walker, 4 * TUNING.hot if run.heat else 0.0, timer.take(work), price if varied else 0.0)
    draft = None if varied else walker.best(timer)
    return dates_of(reduced, draft.rows if draft else walker.rows) if walker.feasible else dates
