"""Choosing Optuna trials: a structure, a schedule and a start, never the same twice."""

import math
import zlib
from typing import Any, NamedTuple

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, IntDistribution
from optuna.trial import TrialState, create_trial

from designopt.search.plans.structure import Plan
from designopt.search.runs.run import Run
from designopt.search.session import Session
from designopt.search.timer import Timer
from designopt.search.tuning import TUNING
from designopt.study.storage import create_study

_ASK_WORK = 2e6  # what the sampler does for one trial, in the kernels' units
_OPENINGS, _REDRAWS = 6, 20
_SKEW = (
    12  # the most by which the last sample's visits differ from the first's, in tenths of their log
)
_EXPLORE = 0.35  # the share of trials that go to a plan not yet tried

Params = dict[str, Any]


class Attempt(NamedTuple):
    trial: optuna.Trial
    choice: str
    run: Run


class Chooser:
    """Samples trials in memory, in the light of its own and of all those in the study."""

    def __init__(self, session: Session) -> None:
        self.session, self.space = session, _space(session)
        self.weights = f"{zlib.crc32(session.weights.astype('<f4').tobytes()):08x}"
        self.memory = create_study(
            sampler=optuna.samplers.TPESampler(
                seed=int(session.random.integers(2**31)), n_startup_trials=4
            ),
            pruner=optuna.pruners.PercentilePruner(50, n_startup_trials=3),
        )
        self.spent: set[str] = set()  # choices that any worker has begun
        self.learnt: set[str] = set()  # those whose outcome the sampler has, or will have

    def ask(self, timer: Timer) -> list[Attempt]:
        """A new trial for each thread, or fewer when the choices run out."""
        self._catch_up()
        attempts = [self._ask_one() for _ in range(self.session.threads.jobs)]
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
        session = self.session
        # The sampler can overlook the plans next to the best ones.
        exploring = len(self.spent) < _OPENINGS or session.random.random() < _EXPLORE
        while exploring and (plan := session.untried_plan()):
            session.tried.add(plan)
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

    def _claim(self, params: Params, trial: optuna.Trial | None = None) -> Attempt | None:
        """Begin a trial, unless its choice is spent. Each design to start from is a new choice."""
        params = {name: params[name] for name in self.space}
        run = _run_of(self.session, params)
        start = (
            f"share {params['share']}"
            if run.warm is None
            else f"{zlib.crc32(run.warm.tobytes()):08x}"
        )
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
        "share": IntDistribution(2, 8),  # 5 keeps the forecast's shares; more favours the first
        "heat": IntDistribution(-3, 3),  # half octaves
        "warm": IntDistribution(0, 1),
    }
    most = max(int(options[-1]) for options in structure.visits)
    if most > 1:
        space["visits"] = IntDistribution(1, most, log=True)
    if most > 1 and session.structure.panel:
        space["skew"] = IntDistribution(-_SKEW, _SKEW)
    if structure.counts_occasions:
        space["extra"] = IntDistribution(
            1, session.traits.all_dates, log=True
        )  # occasions past the visits
    return space


def _params_of(plan: Plan) -> Params:
    first, *_, last = plan.visits
    skew = min(max(round(10 * math.log(last / first)), -_SKEW), _SKEW)
    extra = max(plan.occasions - max(plan.visits), 0) + 1
    return {"visits": first, "skew": skew, "extra": extra, "share": 5, "heat": 0, "warm": 0}


def _run_of(session: Session, params: Params) -> Run:
    place = np.linspace(0, 1, session.traits.samples)  # of each sample, from the first to the last
    visits = params.get("visits", 1) * np.exp(place * params.get("skew", 0) / 10)
    plan = session.structure.plan(visits, round(visits.max()) + params.get("extra", 1) - 1)
    shares = session.structure.guess[1] * np.exp(place * (5 - params["share"]) / 5)
    scale = 2 ** (params["heat"] / 2)
    if params["warm"]:
        ranked = session.ranked()
        own = [found for found in ranked if found.plan == plan]
        # A panel's sites suit any number of visits; a free design is tied to its own dates.
        if starts := own or (ranked if session.structure.panel else []):
            return session.run(plan, TUNING.warm * scale, starts[0].draft.rows)
    return session.run(plan, TUNING.hot * scale, shares=shares / shares.sum())
