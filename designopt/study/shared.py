"""A search's saved progress, in an Optuna study that processes and machines can share."""

import logging
import queue
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from optuna.trial import FrozenTrial, TrialState, create_trial

from designopt.model.cases import Target
from designopt.model.errors import DesignoptError, require
from designopt.model.problem import Problem
from designopt.study.fingerprint import fingerprint
from designopt.study.storage import NAME, explain, name_of, open_storage

FORMAT_VERSION = 1

_POLL_SECONDS = 0.5

Record = dict[str, Any]  # a design as JSON; its "rows" are text that tells it from others


class Study:
    """Holds every trial, and every design that beat all that its worker knew of.

    Once the study is open, a thread of its own does all the reading and writing, in order. So a
    storage that is slow, hangs or fails never holds up the search or costs it a design.
    """

    def __init__(self, problem: Problem, location: str | Path) -> None:
        self.trials: list[FrozenTrial] = []  # of all workers, as last read
        self._location = location
        self._stamp = {"format_version": FORMAT_VERSION, "problem": fingerprint(problem)}
        self._known: set[str] = set()  # designs read or written, by their encoded rows
        self._inbox: deque[Record] = deque()
        self._unsaved: deque[FrozenTrial] = deque()
        self._running: dict[str, int] = {}
        self._tasks: queue.Queue[Callable[[], None] | None] = queue.Queue()
        self._warned = False
        try:
            self._storage = open_storage(location)
            self._id = self._storage.get_study_id_from_name(NAME)
            self._check(problem)
            self.worker = self._enrol()
            self._read()
        except DesignoptError:
            raise
        except Exception as error:
            raise DesignoptError(explain(self._location, error)) from None
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def news(self) -> list[Record]:
        """The designs that other workers, or earlier runs, have saved since the last call."""
        return [self._inbox.popleft() for _ in range(len(self._inbox))]

    def save(self, design: Record, score: float) -> None:
        if design["rows"] not in self._known:
            self._known.add(design["rows"])
            attributes = {"design": design, **self._stamp}
            self._unsaved.append(create_trial(value=score, user_attrs=attributes))
            self._tasks.put(self._write_designs)

    def begin(self, choice: str, trial: FrozenTrial) -> None:
        """Let the other workers know that a choice is taken."""

        def write() -> None:
            self._running[choice] = self._storage.create_new_trial(self._id, trial)

        self._tasks.put(write)

    def finish(self, choice: str, state: TrialState, score: float | None) -> None:
        def write() -> None:
            self._write_designs()  # a trial is never on record as finished without its design
            values = None if score is None else [score]
            self._storage.set_trial_state_values(self._running.pop(choice), state, values)

        self._tasks.put(write)

    def close(self, patience: float) -> bool:
        """Write what is left and read once more. Returns whether every design is saved."""
        self._tasks.put(None)
        self._thread.join(patience)
        return not self._unsaved

    def _check(self, problem: Problem) -> None:
        if NAME not in self._storage.get_study_user_attrs(self._id):
            self._storage.set_study_user_attr(self._id, NAME, self._stamp)
        theirs, name = self._storage.get_study_user_attrs(self._id)[NAME], name_of(self._location)
        require(
            theirs["format_version"] <= FORMAT_VERSION,
            f"{name} was written by a later designopt; upgrade to resume it",
        )
        if theirs["problem"] == self._stamp["problem"]:
            return
        require(
            theirs["problem"]
            != fingerprint(replace(problem, classify="elsewhere", target=Target())),
            f"{name} holds a search for cases far from the sites, but this problem is for mapping "
            'the sampled ground; put classify = "elsewhere" at the top of the problem to resume '
            "it, or start afresh with another folder or storage",
        )
        raise DesignoptError(
            f"{name} holds the search of a different problem; restore that problem to "
            "resume it, or start afresh with another folder or storage"
        )

    def _enrol(self) -> int:
        """A number that no other worker has: that of a trial which only marks its arrival."""
        mark = create_trial(state=TrialState.PRUNED, user_attrs={"worker": True})
        return self._storage.get_trial(self._storage.create_new_trial(self._id, mark)).number

    def _serve(self) -> None:
        due = time.monotonic() + _POLL_SECONDS
        while True:
            with suppress(queue.Empty):
                if (task := self._tasks.get(timeout=_POLL_SECONDS)) is None:
                    break
                self._attempt(task)
            if time.monotonic() > due:
                self._attempt(self._exchange)
                due = time.monotonic() + _POLL_SECONDS
        self._attempt(self._exchange)

    def _attempt(self, task: Callable[[], None]) -> None:
        try:
            task()
        except Exception as error:
            if not self._warned:
                logging.getLogger("designopt").warning(
                    "Progress is not being saved: %s. The search goes on, and will keep trying.",
                    explain(self._location, error),
                )
            self._warned = True

    def _exchange(self) -> None:
        self._write_designs()
        self._read()

    def _write_designs(self) -> None:
        while self._unsaved:
            self._storage.create_new_trial(self._id, self._unsaved[0])
            self._unsaved.popleft()

    def _read(self) -> None:
        self.trials = self._storage.get_all_trials(self._id, deepcopy=False)
        for trial in self.trials:
            saved: dict[str, Any] = trial.user_attrs
            # Two problems can both pass the check on a new storage, if they start at once.
            ours = saved.get("problem") == self._stamp["problem"]
            if ours and saved["design"]["rows"] not in self._known:
                self._known.add(saved["design"]["rows"])
                self._inbox.append(saved["design"])
