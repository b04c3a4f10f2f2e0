"""How long a piece of search may go on, in work."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from designopt.search.tuning import TUNING

Outcome = TypeVar("Outcome")


class Clock:
    """Counts the kernels' work, so that a search repeats exactly, or else reads the wall clock."""

    def __init__(self, wall: bool = False, stop: threading.Event | None = None) -> None:
        self.wall, self.stop = wall, stop or threading.Event()
        self._work, self._seconds = TUNING.run_work, TUNING.run_work / TUNING.work_a_second

    @property
    def pace(self) -> float:
        """The work in one unit of this clock."""
        return self._work / self._seconds if self.wall else 1.0

    def observe(self, work: float, seconds: float) -> None:
        """Learn the pace from one batch."""
        self._work, self._seconds = self._work + work, self._seconds + seconds


class Timer:
    """A span of `length` units of a clock. Without one, it counts work."""

    def __init__(
        self, length: float, clock: Clock | None = None, parent: "Timer | None" = None
    ) -> None:
        self.length, self.clock, self.parent = length, clock or Clock(), parent
        self.started, self.counted = time.perf_counter(), 0.0

    @property
    def elapsed(self) -> float:
        return time.perf_counter() - self.started if self.clock.wall else self.counted

    @property
    def remaining(self) -> float:
        return 0.0 if self.clock.stop.is_set() else max(self.length - self.elapsed, 0.0)

    @property
    def left(self) -> float:
        """About the work that there is still time for."""
        return self.remaining * self.clock.pace

    @property
    def spent(self) -> float:
        return self.elapsed * self.clock.pace

    def progress(self, ahead: float = 0.0) -> float:
        """The share that has gone, or will have after so much more work."""
        return 1 - (self.left - ahead) / self.clock.pace / self.length if self.length else 1.0

    def count(self, work: float) -> None:
        self.counted += work
        if self.parent:
            self.parent.count(work)

    def take(self, work: float) -> "Timer":
        """A timer for the next so much work, or for what is left."""
        return Timer(min(max(work, 0.0) / self.clock.pace, self.remaining), self.clock, self)

    def share(self, fraction: float) -> "Timer":
        return Timer(fraction * self.remaining, self.clock, self)

    def overtime(self, work: float) -> "Timer":
        """A timer for a step that is owed even past the limit."""
        return Timer(work, Clock(stop=self.clock.stop), self)


class Threads:
    """Run tasks side by side, the calling thread among them."""

    def __init__(self, jobs: int) -> None:
        self.jobs = jobs
        self.pool = ThreadPoolExecutor(max(jobs - 1, 1))

    def __enter__(self) -> "Threads":
        return self

    def __exit__(self, *_: object) -> None:
        self.pool.shutdown()

    def run(self, tasks: Sequence[Callable[[Timer], Outcome]], timer: Timer) -> list[Outcome]:
        """Run up to `jobs` tasks, each for all that is left of the timer."""
        timers = [Timer(timer.remaining, timer.clock) for _ in tasks]
        others = [self.pool.submit(*pair) for pair in zip(tasks[1:], timers[1:], strict=True)]
        try:
            outcomes = [tasks[0](timers[0]), *(other.result() for other in others)]
        except BaseException:
            timer.clock.stop.set()
            wait(others)
            raise
        timer.count(max(own.counted for own in timers))
        return outcomes


ONE_THREAD = Threads(1)
