"""Ctrl-C and SIGTERM as a request to stop, which the search heeds between batches."""

import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import TypeVar

Outcome = TypeVar("Outcome")

_GRACE_SECONDS = 0.6


@contextmanager
def stopping_on_signals(
    stop: threading.Event, numbers: tuple[int, ...] = (signal.SIGINT, signal.SIGTERM)
) -> Iterator[None]:
    ours = numbers if threading.current_thread() is threading.main_thread() else ()
    theirs = [signal.signal(number, lambda *_: stop.set()) for number in ours]
    try:
        yield
    finally:
        for number, handler in zip(ours, theirs, strict=True):
            signal.signal(number, signal.SIG_DFL if handler is None else handler)


def unless_stopped(step: Callable[[], Outcome], stop: threading.Event) -> Outcome:
    """Take a step that cannot look for a stop, such as compiling or connecting.

    If it outlasts a stop by more than a moment, it is left behind and KeyboardInterrupt is raised.
    """
    outcome: Future[Outcome] = Future()

    def take() -> None:
        try:
            outcome.set_result(step())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=take, daemon=True).start()
    while not wait([outcome], 0.05).done:
        if stop.is_set() and not wait([outcome], _GRACE_SECONDS).done:
            raise KeyboardInterrupt
    return outcome.result()
