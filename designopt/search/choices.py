"""Choosing Optuna trials: a structure, a schedule and a start, never the same twice."""

import math
import zlib
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import optuna
from optuna.distributions import BaseDistribution, IntDistribution
from optuna.trial import TrialState, create_trial

from designopt.search.plans import STRIDE, Plan
from designopt.search.runs import Run
from designopt.search.schedule import HOT, WARM
from designopt.search.session import Session
from designopt.search.timer import Timer

_ASK_WORK = 2e6  # what the sampler does for one trial, in the kernels' units
_REDRAWS = 20
_SKEW = 12  # the most by which T2's visits differ from T1's, in tenths of their log
_EXPLORE = 0.35  # the share of trials that go to a plan not yet tried

Params = dict[str, Any]


class Attempt(NamedTuple):
    trial: optuna.Trial
    choice: str
    run: Run


class Chooser:
    """Samples trials in memory, in the light of its own and of all those in the study."""

    def __init__(self, session: Session) -> None:
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self.session, self.space = session, _space(session)
        self.weights = f"{zlib.crc32(session.ground.terms.astype('<f4').tobytes()):08x}"
        self.memory = optuna.create_study(
            sampler=optuna.samplers.TPESampler(
                seed=int(session.random.integers(2**31)), n_startup_trials=4
            ),
            pruner=optuna.pruners.PercentilePruner(50, n_startup_trials=3),
        )
        self.spent: set[str] = set()  # choices that any worker has begun
        self.learnt: set[str] = set()  # those whose outcome the sampler has, or will have
        self.plans: set[Plan] = set()  # those that have been an opening
        self.openings = [session.guess, *session.structure.neighbours(session.guess, STRIDE)]

    def ask(self, timer: Timer) -> list[Attempt]:
        """A new trial for each thread, or fewer when the choices run out."""
        self._catch_up()
        attempts = [self._ask_one() for _ in range(self.session.crew.jobs)]
        timer.count(_ASK_WORK * len(attempts))
        return [attempt for attempt in attempts if attempt]

    def tell(self, attempt: Attempt, state: TrialState, score: float | None) -> None:
        self.memory.tell(attempt.trial, score if state == TrialState.COMPLETE else None, state)
        if self.session.study:
            self.session.study.finish(attempt.choice, state, score)

    def _catch_up(self) -> None:
        for trial in self.session.study.trials if self.session.study else ():
            choice = trial.user_attrs.get("choice", "")
            if choice.endswith(self.weights) and choice not in self.learnt:
                self.spent.add(choice)
                if trial.value is not None and trial.distributions == self.space:
                    self.learnt.add(choice)
                    self.memory.add_trial(
                        create_trial(
                            params=trial.params, distributions=self.space, value=trial.value
                        )
                    )

    def _ask_one(self) -> Attempt | None:
        if not self.openings and self.session.random.random() < _EXPLORE:
            self.openings = list(islice(self._untried(), 1))
        while self.openings:
            self.plans.add(plan := self.openings.pop(0))
            if attempt := self._claim(_params_of(plan)):
                return attempt
        sampled = self.memory.ask(self.space)
        if attempt := self._claim(sampled.params, sampled):
            return attempt
        self.memory.tell(sampled, state=TrialState.FAIL)
        for _ in range(_REDRAWS):  # the same structure, under another start or schedule
            share, heat, warm = self.session.random.integers([3, -3, 0], [8, 4, 2]).tolist()
            if attempt := self._claim(
                sampled.params | {"share": share, "heat": heat, "warm": warm}
            ):
                return attempt
        return None

    def _untried(self) -> Iterator[Plan]:
        """Plans one step from those tried, the best first. The sampler can overlook them."""
        structure = self.session.structure
        centres = [found.plan for found in self.session.ranked()]
        near = (structure.neighbours(centre, 1.0) for centre in [*centres, *sorted(self.plans)])
        return (plan for plans in near for plan in plans if plan not in self.plans)

    def _claim(self, params: Params, trial: optuna.Trial | None = None) -> Attempt | None:
        """Begin a trial, unless its choice is spent. Each design to start from is a new choice."""
        params = {name: params[name] for name in self.space}
        run = _run_of(self.session, params)
        start = "fresh" if run.warm is None else f"{zlib.crc32(run.warm.tobytes()):08x}"
        choice = f"{tuple(run.plan)} {run.heat:.4g} {start} {self.weights}"
        if choice in self.spent:
            return None
        self.spent.add(choice)
        self.learnt.add(choice)
        if trial is None:
            self.memory.enqueue_trial(params)
            trial = self.memory.ask(self.space)
        if self.session.study:
            record = create_trial(
                state=TrialState.RUNNING,
                params=params,
                distributions=self.space,
                user_attrs={"choice": choice},
            )
            self.session.study.begin(choice, record)
        return Attempt(trial, choice, run)


def _space(session: Session) -> dict[str, BaseDistribution]:
    structure = session.structure
    space: dict[str, BaseDistribution] = {
        "share": IntDistribution(2, 8),  # tenths of the budget that T1 starts with
        "heat": IntDistribution(-3, 3),  # half octaves
        "warm": IntDistribution(0, 1),
    }
    most = max(int(options[-1]) for options in structure.visits)
    if most > 1:
        space["visits"] = IntDistribution(1, most, log=True)
    if most > 1 and session.ground.panel:
        space["skew"] = IntDistribution(-_SKEW, _SKEW)
    if structure.charged:
        space["extra"] = IntDistribution(1, structure.dates, log=True)  # occasions past the visits
    return space


def _params_of(plan: Plan) -> Params:
    first, second = plan.visits
    skew = min(max(round(10 * math.log(second / first)), -_SKEW), _SKEW)
    extra = max(plan.occasions - max(plan.visits), 0) + 1
    return {"visits": first, "skew": skew, "extra": extra, "share": 5, "heat": 0, "warm": 0}


def _run_of(session: Session, params: Params) -> Run:
    first = params.get("visits", 1)
    second = first * math.exp(params.get("skew", 0) / 10)
    occasions = max(first, round(second)) + params.get("extra", 1) - 1
    plan = session.structure.plan((first, second), occasions, params["share"] / 10)
    scale = 2 ** (params["heat"] / 2)
    if params["warm"]:
        ranked = session.ranked()
        own = [found for found in ranked if found.plan[:2] == plan[:2]]
        # A panel's sites suit any number of visits; a free design is tied to its own dates.
        if starts := own or (ranked if session.ground.panel else []):
            return session.run(plan._replace(share=0.5), WARM * scale, starts[0].draft.rows)
    return session.run(plan, HOT * scale)
