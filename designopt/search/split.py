"""Let the exact error set the split between the samples.

The exact error is not always falling in the rarer class's c, so it never scores a move. It only
sets positive weights on 1/c1, 1/c2 and 1/(N - 2), under which a higher c always wins.
"""

from collections.abc import Callable

import numpy as np

from designopt.assess.exact import bayes_error, expected_error
from designopt.model.arrays import Floats
from designopt.model.problem import Problem
from designopt.search.draft import Draft
from designopt.search.session import Session
from designopt.search.timer import Timer

GUARD = 1.1  # times the best split's exact regret that the AEER design may have
_WORTH_A_LOOK = 1.03
_ROUNDS = 6
_LEAST_WEIGHT = 1e-3  # of the larger one, in elasticities


def regret(problem: Problem, sizes: Floats) -> float:
    total = 0.0
    for case, (c1, c2, freedom) in zip(problem.cases, sizes, strict=True):
        error = expected_error(case.delta, case.prior, c1, c2, round(freedom) + 2)
        total += case.weight * (error - bayes_error(case.delta, case.prior))
    return max(total, 1e-300)


def _slopes(problem: Problem, sizes: Floats) -> Floats:
    """How fast the exact regret rises with each of the inverse sizes, kept above zero."""
    base, rises = regret(problem, sizes), np.zeros_like(sizes)
    for at in np.ndindex(sizes.shape):
        moved = sizes.copy()
        moved[at] = np.ceil(moved[at] * 1.1) if at[1] == 2 else moved[at] * 1.1
        rises[at] = (base - regret(problem, moved)) / (1 - sizes[at] / moved[at])
    rises[:, :2] = np.maximum(rises[:, :2], _LEAST_WEIGHT * max(rises.max(), 1e-6 * base))
    return np.maximum(rises, 0) * sizes


def _promising(problem: Problem, draft: Draft) -> bool:
    """Whether another split may pay, if a sample's size follows n / (1 + (n - 1) rho)."""
    counts = np.bincount(draft.rows[:, 0], minlength=2) + np.bincount(
        problem.existing.sample, minlength=2
    )
    rho = np.maximum(counts / draft.sizes[:, :2] - 1, 0) / np.maximum(counts - 1, 1)
    base = regret(problem, draft.sizes)
    for shift in -0.8, -0.5, -0.2, -0.05, 0.05, 0.2, 0.5, 0.8:
        n = np.maximum(counts + np.array([1, -1]) * shift * counts[int(shift > 0)], 2)
        sizes = np.column_stack([n / (1 + (n - 1) * rho), draft.sizes[:, 2]])
        if base > _WORTH_A_LOOK * regret(problem, sizes):
            return True
    return False


def may_resplit(problem: Problem) -> bool:
    """With equal priors the two criteria all but agree on the split, so the guard rests."""
    panel = problem.layout == "panel"
    if all(s.n_observations or (panel and s.n_sites and s.n_times) for s in problem.samples):
        return False
    unequal = any(case.prior != 0.5 for case in problem.cases)
    return problem.criterion == "exact" or (problem.criterion is None and unequal)


def choose_weights(
    session: Session, method: Callable[[Session, Timer], None], timer: Timer
) -> float | None:
    """Set the session's weights for the rest of the search.

    Where the exact error takes over, returns how many times its regret the AEER design had.
    """
    problem, literal = session.problem, session.ground.terms
    method(session, timer.share(0.15))
    assert session.best
    draft, forced = session.best.draft, problem.criterion == "exact"
    if not (forced or _promising(problem, draft)):
        return None
    tried, terms = [literal], None
    for left in range(_ROUNDS, 0, -1):
        if not timer.left:
            break
        slopes = _slopes(problem, session.best.draft.sizes)
        terms = slopes if terms is None else np.sqrt(slopes * terms)  # a half step does not swing
        session.weigh_by(terms)
        tried.append(terms)
        method(session, timer.share(1 / (left + 6)))
    regrets = []
    for terms in tried:
        session.weigh_by(terms)
        regrets.append(regret(problem, session.best.draft.sizes))
    ratio = regrets[0] / min(regrets)
    takes_over = forced or ratio > GUARD
    session.weigh_by(tried[int(np.argmin(regrets))] if takes_over else literal)
    return ratio if takes_over else None
