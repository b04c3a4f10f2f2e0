"""Numbers, names and tables as people read them."""

import math
import unicodedata
from collections.abc import Sequence

from designopt.model.limits import MAX_EFFECTIVE_SIZE
from designopt.model.problem import Problem

_CENSUS = MAX_EFFECTIVE_SIZE / 100  # a mean over scenarios may fall short of the cap


def amount(value: float, cents: bool = False) -> str:
    return f"{value:,.2f}".removesuffix("" if cents else ".00") if value >= 1 else f"{value:.3g}"


def money(value: float, problem: Problem, cents: bool = False) -> str:
    """Such as "€1,200" or "1,200 EUR". `cents` shows them also where there are none."""
    number, currency = amount(value, cents), shortened(problem.prices.currency, 12)
    sign = currency and unicodedata.category(currency[-1]) == "Sc"
    return currency + number if sign else f"{number} {currency}".strip()


def accuracy(error: float, decimals: int = 1) -> str:
    """The share classified rightly, with the decimals that it takes not to round up to 100%."""
    needed = -math.floor(math.log10(100 * error)) if error > 0 else 0
    return f"{1 - error:.{min(max(decimals, needed), 4)}%}" if error >= 1e-6 else "over 99.9999%"


def points(change: float) -> str:
    """A change in accuracy, in percentage points."""
    return f"{100 * change:+.{2 if abs(change) < 0.01 else 1}f} points".replace(
        "-", "\N{MINUS SIGN}"
    )


def rate_decimals(rate: float, least: int = 2) -> int:
    """The decimals that it takes to show three digits of a rate per 100."""
    return max(least, 2 - math.floor(math.log10(abs(100 * rate))) if rate else 0)


def per_hundred(rate: float, decimals: int = 2) -> str:
    value = 100 * rate
    return f"{value:.2g}" if 0 < abs(value) < 1e-4 else f"{value:.{rate_decimals(rate, decimals)}f}"


def adding_up(parts: Sequence[float], decimals: int) -> list[float]:
    """Parts rounded so that they add up to their rounded sum. None moves by a whole last digit."""
    scaled = [part * 10**decimals for part in parts]
    whole = [math.floor(part) for part in scaled]
    neediest = sorted(range(len(parts)), key=lambda at: whole[at] - scaled[at])
    for at in neediest[: round(round(sum(parts), decimals) * 10**decimals) - sum(whole)]:
        whole[at] += 1
    return [part / 10**decimals for part in whole]


def chance(rate: float) -> str:
    return "under 0.01 of 100" if rate < 1e-4 else f"{100 * rate:.3g} of 100"


def travelled(problem: Problem, length: float) -> str:
    if problem.sites.frame.crs is None:
        return f"{amount(length)} units"
    return f"{length / 1000:,.1f} km" if length >= 999.5 else f"{length:.0f} m"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def shortened(text: str, limit: int) -> str:
    """A user's text on one line, cut to a length."""
    text = " ".join("".join(each if each.isprintable() else " " for each in text).split())
    return text if len(text) <= limit else text[: limit - 1] + "…"


def sample_label(problem: Problem, index: int, limit: int = 200) -> str:
    """Such as "T1 forest"."""
    return " ".join(dict.fromkeys([problem.keys[index], class_name(problem, index, limit)]))


def class_name(problem: Problem, index: int, limit: int = 200) -> str:
    """Such as "forest", or "T1" for a class with no name."""
    return shortened(problem.names[index], limit)


def worth(size: float, problem: Problem) -> str:
    """An effective size in words, to follow a count of observations."""
    unit = "at random" if problem.here else "independent ones"
    return f"worth {effective(size)}" + f" {unit}" * (size < _CENSUS)


def effective(size: float) -> str:
    if size >= _CENSUS:
        return "a census"
    return f"{size:,.0f}" if size >= 19.95 else f"{size:.1f}"


def listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def features(problem: Problem) -> str:
    """Such as "log zinc and pH"."""
    return listed(
        ["log " * (name in problem.log) + shortened(name, 32) for name in problem.features]
    )


def subject(problem: Problem) -> str:
    """What is told apart, and by what: "forest and heath by pH", or "12 classes by 6 features"."""
    count, measured = len(problem.samples), len(problem.features)
    named = count <= 4 and all(sample.name for sample in problem.samples)
    what = (
        listed([class_name(problem, k, 60) for k in range(count)]) if named else f"{count} classes"
    )
    if not measured:
        return what
    return f"{what} by {features(problem) if measured <= 6 else f'{measured} features'}"


def when(problem: Problem, times: str) -> str:
    """Such as "on 2027-05-03". A bare number would read as a count."""
    return f"at time {times}" if problem.times.kind == "number" else f"on {times}"


def aligned(rows: list[list[str]], alignment: str = "<") -> list[str]:
    """Indented lines of a table. Columns past those in `alignment` are set to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    sides = alignment.ljust(len(widths), ">")[: len(widths)]
    layout = "".join(f"  {{:{side}{width}}}" for side, width in zip(sides, widths, strict=True))
    return [layout.format(*row).rstrip() for row in rows]
