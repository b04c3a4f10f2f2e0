"""A search's saved progress, in an Optuna study that processes and machines can share."""

import base64
import hashlib
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import optuna
from optuna.storages.journal import JournalFileBackend, JournalFileOpenLock, JournalStorage
from optuna.trial import FrozenTrial, TrialState

from designopt.model.errors import DesignoptError, require
from designopt.model.problem import Problem
from designopt.search.draft import Draft
from designopt.search.plans import Plan
from designopt.search.session import Finding

FORMAT_VERSION = 1
NAME = "designopt"

_POLL_SECONDS = 0.5


def fingerprint(problem: Problem) -> str:
    """A digest of all that decides which designs are feasible and good; names play no part."""
    digest = hashlib.sha256()

    def numbers(*values: Any) -> None:
        for value in values:
            array = np.asarray(-1 if value is None else value, "<f8")
            digest.update(f"{array.shape}".encode() + array.tobytes())

    digest.update(f"{problem.layout} {problem.criterion} {problem.sites.frame.crs}".encode())
    old, travel = problem.existing, problem.travel
    numbers(problem.sites.xy, problem.times.values, problem.budget, old.sample, old.xy, old.time)
    numbers(problem.open_sites, problem.open_times, problem.min_distance, problem.max_per_occasion)
    prices = problem.prices
    numbers(prices.observation, prices.site, prices.occasion, prices.surcharge)
    if travel:
        probe = problem.sites.points[np.flatnonzero(problem.open_sites.any(axis=0))]
        ways = travel.distances(probe[:: max(len(probe) // 50, 1)])
        numbers(travel.depot, travel.price, ways.round(2))
    for s in problem.samples:
        numbers(s.n_times, s.n_observations, s.site_bounds, s.max_visits, sorted(s.required))
    for case in problem.cases:
        numbers(case.delta, case.prior, case.weight)
        for model in case.correlations:
            numbers(model.nugget, model.site_effect)
            for f in filter(None, (model.space, model.time)):
                digest.update(f.model.encode())
                numbers(f.range, f.nugget, f.smoothness, f.angle, f.ratio)
    return digest.hexdigest()


def encode(finding: Finding) -> dict[str, Any]:
    plan, draft = finding
    rows = zlib.compress(draft.rows.astype("<i4").tobytes())
    return {
        "visits": list(plan.visits),
        "occasions": plan.occasions,
        "rows": base64.b64encode(rows).decode(),
        "sizes": draft.sizes.tolist(),
        "cost": draft.cost,
    }


def decode(saved: dict[str, Any]) -> Finding:
    rows = np.frombuffer(zlib.decompress(base64.b64decode(saved["rows"])), "<i4").reshape(-1, 3)
    draft = Draft(rows.astype(np.int64), np.array(saved["sizes"]), saved["cost"])
    return Finding(Plan(tuple(saved["visits"]), saved["occasions"]), draft)


class Study:
    """A trial whose design beat all that its worker knew of carries that design."""

    def __init__(self, problem: Problem, storage: str | Path | None) -> None:
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self.location = None if storage is None else str(storage)
        self.seen: set[int] = set()
        self.polled = -np.inf
        with self.guarded():
            self.study = self._open()
            ours = {"format_version": FORMAT_VERSION, "problem": fingerprint(problem)}
            if NAME not in self.study.user_attrs:
                self.study.set_user_attr(NAME, ours)
            theirs = self.study.user_attrs[NAME]
        require(
            theirs["format_version"] <= FORMAT_VERSION,
            f"{self.name} was written by a later designopt; upgrade to resume it",
        )
        require(
            theirs["problem"] == ours["problem"],
            f"{self.name} holds the search of a different problem; restore that problem to "
            "resume it, or start afresh with another folder or storage",
        )

    def _open(self, attempts: int = 4) -> optuna.Study:
        """Workers that start together race to make a database's tables, and the losers retry."""
        storage: Any = self.location
        try:
            if storage and "://" in storage:
                storage = optuna.storages.RDBStorage(self._url())
            elif storage:
                # A worker killed while it holds the lock must not hold up the others for long.
                lock = JournalFileOpenLock(storage, grace_period=3)
                storage = JournalStorage(JournalFileBackend(storage, lock))
            return optuna.create_study(storage=storage, study_name=NAME, load_if_exists=True)
        except (DesignoptError, ImportError, OSError):
            raise
        except Exception:
            if attempts == 1:
                raise
            time.sleep(0.3)
            return self._open(attempts - 1)

    def _url(self) -> str:
        scheme, rest = str(self.location).split("://", 1)
        require(
            scheme.startswith("postgres"),
            "the storage must be a journal file's path or a postgresql:// URL",
        )
        return f"{scheme if '+' in scheme else 'postgresql+psycopg'}://{rest}"

    @property
    def name(self) -> str:
        """The storage as messages give it. A URL may hold a password anywhere, so none is shown."""
        remote = "://" in str(self.location) or "@" in str(self.location)
        return "the storage" if remote else str(self.location)

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Turn a storage's failure into a message. Drivers quote URLs, so theirs are not passed on."""
        try:
            yield
        except DesignoptError:
            raise
        except ImportError:
            raise DesignoptError(
                'PostgreSQL needs its driver: install designopt with the extra "postgres"'
            ) from None
        except OSError as error:
            raise DesignoptError(f"cannot use {self.name}: {error.strerror}") from None
        except Exception as error:
            if self.location is None:
                raise
            mend = "check that it is a journal that designopt wrote"
            if "://" in self.location:
                mend = "check the URL's host, port, database, user and password"
            raise DesignoptError(
                f"cannot use {self.name} ({type(error).__name__}); {mend}"
            ) from None

    def trials(self, *states: TrialState) -> list[FrozenTrial]:
        with self.guarded():
            return self.study.get_trials(deepcopy=False, states=states)

    def enrol(self) -> int:
        """A number that no other worker has: that of a trial that stands for nothing else."""
        with self.guarded():
            trial = self.study.ask()
            self.study.tell(trial, state=TrialState.FAIL)
        return trial.number

    def save(self, finding: Finding, score: float) -> None:
        trial = optuna.trial.create_trial(value=score, user_attrs={"design": encode(finding)})
        with self.guarded():
            self.study.add_trial(trial)

    def news(self, now: bool = False) -> list[Finding]:
        """The designs saved since the last look, by any worker."""
        if not now and time.perf_counter() - self.polled < _POLL_SECONDS:
            return []
        self.polled = time.perf_counter()
        fresh = [
            trial for trial in self.trials(TrialState.COMPLETE) if trial.number not in self.seen
        ]
        self.seen.update(trial.number for trial in fresh)
        return [
            decode(trial.user_attrs["design"]) for trial in fresh if "design" in trial.user_attrs
        ]
