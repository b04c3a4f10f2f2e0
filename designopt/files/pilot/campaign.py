"""The times of a campaign that follows a pilot."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import numpy as np

from designopt.model.arrays import Floats
from designopt.model.correlation import Correlation
from designopt.model.times import TimeKind

_TIMES = 60
_RANGES_IN_A_CAMPAIGN = 30
_STEPS_IN_A_CYCLE = 6
_CANCELLED = 0.05  # of a cycle's amplitude, in the mean over the times


class Campaign(NamedTuple):
    times: dict[str, Any]  # a problem's [times]
    window: list[Any] | None  # its first and last time, where those span whole cycles


def campaign(times: Floats, kind: TimeKind, models: Sequence[Correlation]) -> Campaign:
    """In whole numbers of the pilot's usual step, and of its cycles."""
    times = np.unique(times)
    count, gap = min(len(times), _TIMES), float(np.median(np.diff(times)))
    gap = _whole_units(gap, kind)
    reach = max(model.time.range for model in models if model.time)
    span = min(np.ptp(times), _RANGES_IN_A_CAMPAIGN * reach)
    step = gap * max(round(span / count / gap), 1)
    factors = [term.time for model in models for term in model.terms]
    if periods := [own.range for own in factors if own and own.model == "periodic"]:
        step, count = _over_cycles(periods, gap, count * step, count)

    def moment(steps: int) -> Any:
        time = float(times[-1]) + steps * step
        if kind == "number":
            return float(f"{time:.12g}")
        instant = datetime(1970, 1, 1) + timedelta(minutes=round(time * 1440))
        return instant.date() if kind == "date" else instant

    stated = f"{round(step * 1440)} minutes" if kind == "datetime" else float(f"{step:.12g}")
    keys = {"start": moment(1), "step": stated, "count": count}
    return Campaign(keys, [moment(1), moment(count)] if periods else None)


def _whole_units(gap: float, kind: TimeKind) -> float:
    """In days for dates, and in minutes for times of day."""
    if kind == "number":
        return float(f"{gap:.6g}")
    parts = 1 if kind == "date" else 1440
    return max(round(gap * parts), 1) / parts


def _over_cycles(periods: list[float], gap: float, span: float, count: int) -> tuple[float, int]:
    """The longest step at which every cycle cancels, and how many of them make whole cycles."""
    longest = max(periods)
    span = longest * max(round(span / longest), 1)
    most = max(round(min(span / count, longest / _STEPS_IN_A_CYCLE) / gap), 1)

    def left_over(step: float) -> float:
        phases = np.outer(step * np.arange(round(span / step)), 2j * np.pi / np.array(periods))
        return max(np.abs(np.exp(phases).mean(axis=0)).max(), _CANCELLED)

    step = min((gap * whole for whole in range(most, most // 2, -1)), key=left_over)
    return step, round(span / step)
