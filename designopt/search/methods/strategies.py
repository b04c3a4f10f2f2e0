"""Strategies. Each proposes a run for so much work, or nothing where it does not apply."""

from collections.abc import Callable

from designopt.search.engines.tabu import suits_tabu
from designopt.search.finding import Finding
from designopt.search.runs.run import Run
from designopt.search.session import Session
from designopt.search.tuning import TUNING

Strategy = Callable[[Session, float], Run | None]


def scout(session: Session, work: float) -> Run | None:
    """Anneal under a plan that has not been tried, next to one of the best."""
    plan = session.untried_plan()
    return session.run(plan, TUNING.hot) if plan else None


def scout_greedily(session: Session, work: float) -> Run | None:
    plan = session.untried_plan()
    return session.run(plan, 0.0) if plan else None


def afresh(session: Session, work: float) -> Run | None:
    """Anneal from a new start, under the best plan."""
    return session.run(session.leader()[0], TUNING.hot)


def greedily(session: Session, work: float) -> Run | None:
    return session.run(session.leader()[0], 0.0)


def tabu(session: Session, work: float) -> Run | None:
    """Tabu search, where a design is small. It finds clusters that pay only when whole."""
    plan, shares = session.leader()
    counts = session.structure.rows_in_play(plan, shares)
    if suits_tabu(session.traits, counts, work) or (
        session.structure.reducible and counts.sum() < 100
    ):
        return session.run(plan, TUNING.hot, tabu=True)
    return None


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
    """Anneal the best design again, from a lower heat."""
    best = session.best
    heat = TUNING.warm * session.random.uniform(0.6, 1.8)
    return _from(session, best, heat, tabu=bool(session.random.integers(2))) if best else None


def polish(session: Session, work: float) -> Run | None:
    """Descend from the best design, free of its plan."""
    best = session.best
    return _from(session, best, 0.0) if best and session.structure.has_choice else None


def _from(session: Session, finding: Finding, heat: float, tabu: bool = False) -> Run:
    return session.run(finding.plan, heat, finding.draft.rows, tabu=tabu)
