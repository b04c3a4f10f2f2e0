"""Optuna trials. Each chooses a structure and a schedule, and runs a whole compiled search."""

from optuna.trial import TrialState

from designopt.search.methods import strategies
from designopt.search.methods.choices import Attempt, Chooser
from designopt.search.methods.scheduler import Stage, schedule, sweep_work
from designopt.search.session import Session
from designopt.search.timer import Timer
from designopt.search.tuning import TUNING

_REST = 4  # times as long as its first run, for a trial that is not pruned
_TRYING = 0.85  # of the time


class Trials:
    """Runs trials side by side, one on each thread, then reheats the best design."""

    def __init__(self) -> None:
        self.choosers: dict[bytes, Chooser] = {}  # scores compare only under the same weights

    def __call__(self, session: Session, timer: Timer) -> None:
        weights = session.weights.tobytes()
        if weights not in self.choosers:
            self.choosers[weights] = Chooser(session)
        chooser, trying = self.choosers[weights], timer.share(_TRYING)
        first = 2 * (TUNING.brief_sweeps * sweep_work(session) + TUNING.run_work)
        first = min(first, TUNING.longest_run / _REST, trying.left / 8)
        while (trying.left or not session.best) and (batch := chooser.ask(trying)):
            _perform(chooser, batch, first, trying)
            session.ensure_design(timer.clock.stop)
        session.ensure_design(timer.clock.stop)  # other workers may have spent every choice
        schedule([Stage(1.0, 3, (strategies.reheat,), brief=True)], session, timer)


def _perform(chooser: Chooser, batch: list[Attempt], work: float, timer: Timer) -> None:
    """A short run for each trial, then a longer one from its design for those not pruned."""
    session, going = chooser.session, []
    weights = session.weights
    drafts = session.perform([attempt.run for attempt in batch], timer.take(work))
    for attempt, draft in zip(batch, drafts, strict=True):
        if draft:  # a step of their own keeps warm starts from pruning every fresh one
            attempt.trial.report(draft.score(weights), step=int(attempt.run.warm is not None))
        if draft and not attempt.trial.should_prune():
            going.append((attempt, draft))
        else:
            chooser.tell(attempt, TrialState.PRUNED, draft.score(weights) if draft else None)
    if not going:
        return
    # The threads of pruned trials give the others a second chance.
    places = [going[i % len(going)] for i in range(len(batch))]
    runs = [session.run(a.run.plan, min(a.run.heat, 1.5 * TUNING.warm), d.rows) for a, d in places]
    finals = session.perform(runs, timer.take(_REST * work)) if timer.left else []
    for at, (attempt, draft) in enumerate(going):
        own = filter(None, [draft, *finals[at :: len(going)]])
        chooser.tell(attempt, TrialState.COMPLETE, min(each.score(weights) for each in own))
