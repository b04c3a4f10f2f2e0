"""How long a piece of search may go on."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

Outcome = TypeVar("Outcome")

WORK_A_SECOND = 4.5e8  # about; the kernels count work so that runs can repeat exactly


class Timer:
    """A span of seconds: on the wall clock, or else counted from the kernels' work."""

    def __init__(
        self, seconds: float, wall: bool, stop: threading.Event, parent: "Timer | None" = None
    ) -> None:
        self.seconds, self.wall, self.stop, self.parent = seconds, wall, stop, parent
        self.started, self.counted = time.perf_counter(), 0.0

    @property
    def elapsed(self) -> float:
        return time.perf_counter() - self.started if self.wall else self.counted

    @property
    def left(self) -> float:
        return 0.0 if self.stop.is_set() else max(self.seconds - self.elapsed, 0.0)

    @property
    def progress(self) -> float:
        return 1 - self.left / self.seconds if self.seconds else 1.0

    def count(self, work: float) -> None:
        self.counted += work / WORK_A_SECOND
        if self.parent:
            self.parent.count(work)

    def take(self, seconds: float) -> "Timer":
        """A timer for the next so many seconds, or for what is left."""
        return Timer(min(seconds, self.left), self.wall, self.stop, self)

    def share(self, fraction: float) -> "Timer":
        return self.take(fraction * self.left)


class Crew:
    """Threads that run tasks side by side, the calling one among them."""

    def __init__(self, jobs: int) -> None:
        self.jobs = jobs
        self.pool = ThreadPoolExecutor(max(jobs - 1, 1))

    def __enter__(self) -> "Crew":
        return self

    def __exit__(self, *_: object) -> None:
        self.pool.shutdown()

    def run(self, tasks: Sequence[Callable[[Timer], Outcome]], timer: Timer) -> list[Outcome]:
        """Run up to `jobs` tasks, each for all that is left of the timer."""
        timers = [Timer(timer.left, timer.wall, timer.stop) for _ in tasks]
        others = [self.pool.submit(*pair) for pair in zip(tasks[1:], timers[1:], strict=True)]
        try:
            outcomes = [tasks[0](timers[0]), *(other.result() for other in others)]
        except BaseException:
            timer.stop.set()
            wait(others)
            raise
        timer.count(max(own.counted for own in timers) * WORK_A_SECOND)
        return outcomes


ALONE = Crew(1)
