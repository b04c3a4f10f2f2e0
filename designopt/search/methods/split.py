"""Let the exact error set the split between the samples.

The exact error is not always falling in the rarer class's c, so it never scores a move. It only
sets positive weights on 1/c1, 1/c2 and 1/(N - 2), under which a higher c always wins.
"""

import math
from collections.abc import Callable

import numpy as np

from designopt.assess.errors.exact import bayes_error, expected_error
from designopt.model.arrays import Floats
from designopt.model.problem import Problem
from designopt.model.scenario import Scenario
from designopt.search.methods.scheduler import METHODS, schedule
from designopt.search.session import Session
from designopt.search.timer import Timer

GUARD = 1.1  # times the best split's exact regret that the AEER design may have

_WORTH_A_LOOK = 1.05
_FIRST_LOOK = 0.02  # of the time
_ROUNDS = 7
_LEAST_WEIGHT = 1e-2  # of the largest, in elasticities

Method = Callable[[Session, Timer], None]


def guarded_search(session: Session, method: Method, timer: Timer) -> float | None:
    """Search under the problem's criterion, and leave the session with the weights it took.

    Where the exact error takes over, returns how many times its regret the AEER design had.
    """
    if not _may_resplit(session.problem):
        method(session, timer)
        return None
    afresh = not session.best
    if afresh:
        schedule(METHODS["greedy"], session, timer.share(_FIRST_LOOK))
    gain, aside = None, []
    if _in_doubt(session):
        gain = _choose_weights(session, method, timer)
    elif afresh and timer.left and not session.cramped:
        aside, session.findings = session.findings, []  # rough designs would misrank the plans
        session.tried.clear()
    if timer.left or not session.best:
        method(session, timer)
    session.findings += aside
    # In a very short search only the last run may reach the split that starves a sample.
    if gain is None and _in_doubt(session):
        return _choose_weights(session, method, timer.take(0))
    return gain


def _in_doubt(session: Session) -> bool:
    problem, literal = session.problem, session.weights
    if problem.criterion == "exact":
        return True
    return _most_gain(problem, literal, _best_sizes(session, literal)) >= _WORTH_A_LOOK


def _choose_weights(session: Session, method: Method, timer: Timer) -> float | None:
    problem, literal = session.problem, session.weights
    tried = [literal]
    for done in range(_ROUNDS):
        session.weigh_by(tried[-1])
        if timer.left:  # with no time, the rounds still choose among the designs in hand
            method(session, timer.share(1 / (2 * _ROUNDS - done)))
        slopes = _slopes(problem, _best_sizes(session, tried[-1]))
        tried.append(np.sqrt(slopes * tried[-1]) if done else slopes)  # half steps do not swing
    regrets = [_regret(problem, _best_sizes(session, weights)) for weights in tried]
    gain = regrets[0] / min(regrets)
    takes_over = problem.criterion == "exact" or gain > GUARD
    session.weigh_by(tried[int(np.argmin(regrets))] if takes_over else literal)
    return gain if takes_over else None


def _may_resplit(problem: Problem) -> bool:
    """With equal priors the two criteria all but agree on the split, so the guard rests."""
    if problem.sizes_fixed or not problem.weighted_scenarios[0].classes.binary:
        return False
    unequal = any(scenario.prior != 0.5 for scenario in problem.weighted_scenarios)
    return problem.criterion == "exact" or (problem.criterion is None and unequal)


def _best_sizes(session: Session, weights: Floats) -> Floats:
    return min(session.findings, key=lambda found: found.draft.score(weights)).draft.sizes


def _scenario_regret(scenario: Scenario, c1: float, c2: float, freedom: float) -> float:
    assert scenario.delta and scenario.prior
    error = expected_error(scenario.delta, scenario.prior, c1, c2, round(freedom) + 2)
    return scenario.weight * (error - bayes_error(scenario.delta, scenario.prior))


def _regret(problem: Problem, sizes: Floats) -> float:
    parts = zip(problem.weighted_scenarios, sizes, strict=True)
    return max(sum(_scenario_regret(scenario, *own) for scenario, own in parts), 1e-300)


def _slopes(problem: Problem, sizes: Floats) -> Floats:
    """How fast the exact regret rises with each of the inverse sizes, kept above zero."""
    rises = np.zeros_like(sizes)
    for scenario, own, rise in zip(problem.weighted_scenarios, sizes, rises, strict=True):
        base = _scenario_regret(scenario, *own)
        for at, larger in enumerate([1.1 * own[0], 1.1 * own[1], math.ceil(1.1 * own[2])]):
            moved = np.where(np.arange(3) == at, larger, own)
            rise[at] = (base - _scenario_regret(scenario, *moved)) / (1 - own[at] / larger)
        rise[:2] = np.maximum(rise[:2], _LEAST_WEIGHT * max(np.abs(rise).max(), 1e-100))
    return np.maximum(rises, 0) * sizes


def _most_gain(problem: Problem, literal: Floats, sizes: Floats) -> float:
    """About the most by which another split could divide the regret of an AEER design.

    That is where c grows in step with spending. The samples' shares q of AEER are then their
    shares of the budget, and with shares p of the exact regret the best split has (sum sqrt(pq))^2
    times as much of it. Correlation makes c grow more slowly, and the gain smaller.
    """
    exact, asymptotic = (
        (weights / sizes).sum(axis=0) for weights in (_slopes(problem, sizes), literal)
    )
    overlap = np.sqrt(exact / exact.sum() * asymptotic / max(asymptotic.sum(), 1e-300)).sum()
    steepness = np.clip(exact.sum() / _regret(problem, sizes), 1, 10)
    return float(max(overlap, 1e-6) ** (-2 * steepness))
