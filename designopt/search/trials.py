"""Optuna trials. Each chooses a structure and a schedule, and runs a whole compiled search."""

from optuna.trial import TrialState

from designopt.search.choices import Attempt, Chooser
from designopt.search.schedule import WARM
from designopt.search.session import Session
from designopt.search.timer import Timer
from designopt.search.waves import pass_seconds

_FIRST_MOVES = 300  # for each observation, before a trial may be pruned
_REST = 4  # times as long again, for a trial that is not
_LONGEST_TRIAL = 120.0  # seconds
_POLISH = 0.15  # of the time, kept for reheating the best design


class Trials:
    """Runs trials side by side, one on each thread, then reheats the best design."""

    def __init__(self) -> None:
        self.choosers: dict[bytes, Chooser] = {}  # scores compare only under the same weights

    def __call__(self, session: Session, timer: Timer) -> None:
        weights = session.ground.terms.tobytes()
        if weights not in self.choosers:
            self.choosers[weights] = Chooser(session)
        chooser, trying = self.choosers[weights], timer.share(1 - _POLISH)
        first = _FIRST_MOVES * pass_seconds(session, session.guess) + 0.01
        first = min(first, _LONGEST_TRIAL / _REST, trying.left / 8)
        while (trying.left or not session.best) and (batch := chooser.ask(trying)):
            _perform(chooser, batch, first, trying)
            if not session.best:
                session.rescue(timer.stop)
        if not session.best:  # other workers have spent every choice, and found nothing
            session.rescue(timer.stop)
        while timer.left and (best := session.best):
            runs = [session.run(best.plan, WARM, best.draft.rows) for _ in range(session.crew.jobs)]
            session.perform(runs, timer.take(max(_REST * first, 0.01)))


def _perform(chooser: Chooser, batch: list[Attempt], seconds: float, timer: Timer) -> None:
    """A short run for each trial, then a longer one from its design for those not pruned."""
    session, going = chooser.session, []
    terms = session.ground.terms
    drafts = session.perform([attempt.run for attempt in batch], timer.take(seconds))
    for attempt, draft in zip(batch, drafts, strict=True):
        if draft:  # a step of their own keeps warm starts from pruning every fresh one
            attempt.trial.report(draft.score(terms), step=int(attempt.run.warm is not None))
        if draft and not attempt.trial.should_prune():
            going.append((attempt, draft))
        else:
            chooser.tell(attempt, TrialState.PRUNED, draft.score(terms) if draft else None)
    if not going:
        return
    # The threads of pruned trials give the others a second chance.
    places = [going[i % len(going)] for i in range(len(batch))]
    runs = [session.run(a.run.plan, min(a.run.heat, 1.5 * WARM), d.rows) for a, d in places]
    finals = session.perform(runs, timer.take(_REST * seconds)) if timer.left else []
    for at, (attempt, draft) in enumerate(going):
        own = filter(None, [draft, *finals[at :: len(going)]])
        chooser.tell(attempt, TrialState.COMPLETE, min(each.score(terms) for each in own))
