"""A run under the free layout."""

from dataclasses import replace

import numpy as np

from designopt.assess.fieldwork.routes import WINDOW, route
from designopt.core.state.ground import TIMES
from designopt.model.arrays import Ints
from designopt.search.draft import Draft, to_design, to_rows
from designopt.search.engines.walker import Start
from designopt.search.runs.panel import reduced_panel
from designopt.search.runs.run import Run
from designopt.search.starts.dates import dates_of, draw_dates
from designopt.search.timer import Timer
from designopt.search.tuning import TUNING


def free_run(run: Run, timer: Timer) -> Draft | None:
    # As a panel, a site moves with all its visits at the cost of one observation's move.
    if run.via_panel and (panel := reduced_panel(run, timer.share(TUNING.panel_first))):
        run = replace(run, heat=TUNING.cool, warm=panel.rows)
    traits, start = run.traits, _start(run)
    if run.plan.occasions and run.warm is None:
        occasions = max(run.plan.occasions, len(np.unique(start.rows[:, 2])))
        traits = traits.with_rules(max_occasions=occasions)
    if not traits.tariff.travel:
        return run.improve(traits, start, run.heat, timer)
    # The chain keeps its tours by cheapest insertion; a full routing frees money to spend.
    draft = run.improve(traits, start, run.heat, timer.share(TUNING.before_routing))
    if not draft or not timer.left:
        return draft
    problem, rows = traits.problem, draft.rows
    if _routing_work(rows) < timer.left + TUNING.batch_work[1]:  # routing cannot be cut short
        rows = to_rows(problem, route(problem, to_design(problem, rows)))
    start = Start.of(rows, traits.samples)
    return run.improve(traits, start, min(run.heat, TUNING.cool), timer) or draft


def _start(run: Run) -> Start:
    traits, rules, visits = run.traits, run.traits.rules, np.array(run.plan.visits)
    if occasions := run.plan.occasions:
        if run.warm is None:
            counts = np.minimum(
                np.ceil(occasions * traits.dates / traits.all_dates), rules.most[TIMES]
            )
            counts = np.maximum(counts, rules.least[TIMES]).astype(np.int64)
            dates = draw_dates(traits, counts, occasions, run.random)
        else:
            dates = dates_of(traits, run.warm)
        traits = traits.with_rules(open_times=dates.any(axis=0) & rules.open_times)
    return run.start(traits, visits, run.warm)


def _routing_work(rows: Ints) -> float:
    stops = np.bincount(rows[:, 2])
    return TUNING.routing_work * float(stops @ stops.clip(max=WINDOW))
