"""How much work the bounds may do."""

import time


class Allowance:
    """Work is rationed by its forecast seconds, so that the outcome does not hang on the clock.

    The clock only cuts short a machine that is slower than the forecasts.
    """

    def __init__(self, seconds: float) -> None:
        self.left = 0.7 * seconds
        self.deadline = time.monotonic() + seconds

    def covers(self, seconds: float) -> bool:
        return seconds <= self.left and time.monotonic() + seconds <= self.deadline

    def spend(self, seconds: float) -> bool:
        """Book the work and return True, if there is time for it."""
        if covered := self.covers(seconds):
            self.left -= seconds
        return covered
