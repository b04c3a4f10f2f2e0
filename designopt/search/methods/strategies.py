"""Strategies. Each proposes a run for so much work, or nothing where it does not apply."""

from collections.abc import Callable

from designopt.search.engines.tabu import suits_tabu
from designopt.search.runs.run import Run
from designopt.search.session import Session
from designopt.search.tuning import TUNING

Strategy = Callable[[Session, float], Run | None]


def scout(session: Session, work: float, greedy: bool = False) -> Run | None:
    """Search under a plan that has not been tried, next to one of the best."""
    plan = session.untried_plan()
    return session.run(plan, 0.0 if greedy else TUNING.hot) if plan else None


def scout_panels(session: Session, work: float) -> Run | None:
    """Scout on, as a panel is bound by its plan, and many plans come close."""
    return scout(session, work) if session.structure.panel else None


def afresh(session: Session, work: float, greedy: bool = False) -> Run | None:
    """Search from a new start: under the forecast's plan once, and then under the best."""
    plan, shares = session.structure.guess
    if plan in session.tried and session.best:
        plan, shares = session.leader()
    return session.run(plan, 0.0 if greedy else TUNING.hot, shares=shares)


def tabu(session: Session, work: float) -> Run | None:
    """Tabu search, where a design or a panel's set of sites is small."""
    plan, shares = session.leader()
    if session.structure.reducible or suits_tabu(
        session.traits, session.structure.counts(plan, shares), work
    ):
        return session.run(plan, TUNING.hot, tabu=True)
    return None


def first_look(session: Session, work: float) -> Run | None:
    """A brief anneal of a large design, from which later runs take the samples' shares."""
    return None if session.best or not _suits_pattern(session) else afresh(session, work)


def patterned(session: Session, work: float) -> Run | None:
    """Warm a regular pattern of dates, which a large design has no time to find by itself."""
    if not _suits_pattern(session):
        return None
    return session.run(session.leader()[0], TUNING.pattern_heat)


def _suits_pattern(session: Session) -> bool:
    plain = not (session.problem.here or session.structure.has_choice or session.structure.panel)
    return plain and session.traits.suits_pattern(session.structure.counts(*session.leader()))


def via_panel(session: Session, work: float) -> Run | None:
    """Search as a panel first, where charged sites are visited on most of the occasions."""
    plan, traits = session.leader()[0], session.traits
    nearly = 0 < TUNING.nearly_a_panel * plan.occasions <= min(plan.visits)
    if (
        nearly
        and traits.charged_sites
        and not session.structure.panel
        and work > 4 * TUNING.run_work
    ):
        return session.run(plan, TUNING.hot, via_panel=True)
    return None


def reheat(session: Session, work: float) -> Run | None:
    """Search again from the best parts so far, at a lower heat."""
    if not session.best:
        return None
    heat = TUNING.warm * session.random.uniform(*TUNING.reheating)
    tabu = session.random.random() < 0.5
    return session.run(session.best.plan, heat, session.best_parts(), tabu=tabu)


def polish(session: Session, work: float) -> Run | None:
    """Descend from the best design, free of its plan."""
    if session.best and session.structure.has_choice:
        return session.run(session.best.plan, 0.0, session.best.draft.rows)
    return None
