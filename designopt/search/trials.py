"""Optuna trials. Each chooses a structure and a schedule, and runs a whole compiled search."""

import math
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, IntDistribution
from optuna.trial import TrialState

from designopt.search.methods import pass_seconds
from designopt.search.runs import Run
from designopt.search.schedule import HOT, WARM
from designopt.search.session import Session
from designopt.search.timer import Timer

_FIRST_MOVES = 300  # for each observation, before a trial may be pruned
_REST = 4  # times as long again, for a trial that is not
_LONGEST_TRIAL = 120.0  # seconds
_SPENT = TrialState.COMPLETE, TrialState.PRUNED, TrialState.RUNNING


def _space(session: Session) -> dict[str, BaseDistribution]:
    structure = session.structure
    space: dict[str, BaseDistribution] = {
        "share": IntDistribution(2, 8),  # tenths of the budget that T1 starts with
        "heat": IntDistribution(-3, 3),  # half octaves
        "warm": IntDistribution(0, 1),
    }
    most = [int(options[-1]) for options in structure.visits]
    if max(most) > 1:
        space["visits"] = IntDistribution(1, max(most), log=True)
    if session.ground.panel and max(most) > 1:
        space["skew"] = IntDistribution(-4, 4)  # tenths by which T2's visits differ from T1's
    if structure.charged:
        space["extra"] = IntDistribution(1, structure.dates, log=True)  # occasions past the visits
    return space


def _run_of(session: Session, params: dict[str, Any]) -> Run:
    visits = params.get("visits", 1)
    second = visits * math.exp(params.get("skew", 0) / 10)
    occasions = max(visits, round(second)) + params.get("extra", 1) - 1
    plan = session.structure.plan((visits, second), occasions, params["share"] / 10)
    best, scale = session.best, 2 ** (params["heat"] / 2)
    if params["warm"] and best:
        own = [found for found in session.ranked() if found.plan[:2] == plan[:2]]
        if own or session.ground.panel:
            return session.run(plan, WARM * scale, (own[0] if own else best).draft.rows)
    return session.run(plan, HOT * scale)


def _choice(session: Session, run: Run) -> str:
    """What a trial does. Warm starts from different designs are different choices."""
    start = 0 if run.warm is None else int(run.warm.sum())
    return f"{tuple(run.plan)} {run.heat:.4g} {start} {session.ground.terms.sum():.6g}"


def trials(session: Session, timer: Timer) -> None:
    assert session.study
    saved, study, space = session.study, session.study.study, _space(session)
    seed = int(session.random.integers(2**31))
    study.sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=6, multivariate=True)
    study.pruner = optuna.pruners.PercentilePruner(40, n_startup_trials=3)
    plans = [session.guess, *session.structure.neighbours(session.guess, 1.3)]
    queue = [
        {"visits": plan.visits[0], "extra": max(plan.occasions - max(plan.visits), 0) + 1}
        | {"share": 5, "heat": 0, "warm": 0, "skew": 0}
        for plan in plans
    ]
    first = min(_FIRST_MOVES * pass_seconds(session, session.guess) + 0.01, _LONGEST_TRIAL / _REST)
    while timer.left or not session.best:
        spent = {trial.user_attrs.get("choice") for trial in saved.trials(*_SPENT)}
        batch: list[tuple[optuna.Trial, Run]] = []
        for _ in range(8 * session.crew.jobs):
            with saved.guarded():
                if queue:
                    study.enqueue_trial({k: v for k, v in queue.pop(0).items() if k in space})
                trial = study.ask(space)
                timer.count(2e6)
                run = _run_of(session, trial.params)
                if (choice := _choice(session, run)) in spent:
                    study.tell(trial, state=TrialState.FAIL)
                    queue.append(trial.params | _fresh(session))
                else:
                    spent.add(choice)
                    trial.set_user_attr("choice", choice)
                    batch.append((trial, run))
            if len(batch) == session.crew.jobs or (batch and not timer.left):
                break
        if batch:
            _perform(session, batch, min(first, timer.left / 3), timer)
        else:  # every choice has been made, so what is left goes into the best design
            best = session.best
            if best:
                session.perform(
                    [session.run(best.plan, WARM, best.draft.rows)], timer.take(_REST * first)
                )
        if not session.best:
            session.rescue()


def _fresh(session: Session) -> dict[str, int]:
    share, heat, warm = session.random.integers([2, -3, 0], [9, 4, 2]).tolist()
    return {"share": share, "heat": heat, "warm": warm}


def _perform(
    session: Session, batch: list[tuple[optuna.Trial, Run]], seconds: float, timer: Timer
) -> None:
    """A short run for each trial, then a longer one from its design for those not pruned."""
    assert session.study
    saved, terms, going = session.study, session.ground.terms, []
    drafts = session.perform([run for _, run in batch], timer.take(seconds))
    for (trial, run), draft in zip(batch, drafts, strict=True):
        with saved.guarded():
            if draft:
                trial.report(draft.score(terms), step=0)
            if draft and not trial.should_prune():
                going.append((trial, draft, session.run(run.plan, run.heat / 2, draft.rows)))
            else:
                saved.study.tell(trial, state=TrialState.PRUNED)
    if going:
        runs = [run for _, _, run in going]
        finals = (
            session.perform(runs, timer.take(_REST * seconds)) if timer.left else [None] * len(runs)
        )
        for (trial, draft, _), final in zip(going, finals, strict=True):
            with saved.guarded():
                saved.study.tell(trial, min(each.score(terms) for each in (draft, final) if each))
