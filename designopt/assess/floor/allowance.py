"""How much work the bounds may do."""

import time


class Allowance:
    """Work is rationed by its forecast seconds, so that the outcome does not hang on the clock.

    The clock only cuts short a machine that is slower than the forecasts.
    """

    def __init__(self, seconds: float, within: "Allowance | None" = None) -> None:
        self.left, self.within = seconds, within
        self.deadline: float = within.deadline if within else time.monotonic() + 1.5 * seconds

    def share(self, fraction: float) -> "Allowance":
        """A part of what is left. What the part does not spend stays here."""
        return Allowance(fraction * max(self.left, 0), self)

    def covers(self, seconds: float) -> bool:
        return seconds <= self.left and time.monotonic() + seconds <= self.deadline

    def book(self, seconds: float) -> None:
        self.left -= seconds
        if self.within:
            self.within.book(seconds)

    def spend(self, seconds: float) -> bool:
        """Book the work and return True, if there is time for it."""
        if covered := self.covers(seconds):
            self.book(seconds)
        return covered
