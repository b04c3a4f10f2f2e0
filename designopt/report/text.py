"""Numbers, names and tables as people read them."""

import math

from designopt.model.design import SAMPLES
from designopt.model.problem import Problem


def amount(value: float) -> str:
    return f"{value:,.2f}".removesuffix(".00") if value >= 1 else f"{value:.3g}"


def per_hundred(rate: float, decimals: int = 2) -> str:
    """A rate as a count per 100, with more decimals where it takes them to show three digits."""
    value = 100 * rate
    if 0 < abs(value) < 1e-4:
        return f"{value:.2g}"
    needed = 2 - math.floor(math.log10(abs(value))) if value else 0
    return f"{value:.{max(decimals, needed)}f}"


def chance(rate: float) -> str:
    return "under 0.01 of 100" if rate < 1e-4 else f"{100 * rate:.3g} of 100"


def travelled(problem: Problem, length: float) -> str:
    return f"{length / 1000:,.1f} km" if problem.sites.frame.crs else f"{amount(length)} units"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def shortened(text: str, limit: int) -> str:
    """A user's text on one line, cut to a length."""
    text = " ".join("".join(each if each.isprintable() else " " for each in text).split())
    return text if len(text) <= limit else text[: limit - 1] + "…"


def sample_label(problem: Problem, index: int, limit: int = 200) -> str:
    """Such as "T1 forest"."""
    return f"{SAMPLES[index]} {shortened(problem.samples[index].name, limit)}".strip()


def aligned(rows: list[list[str]], alignment: str = "<") -> list[str]:
    """Indented lines of a table. Columns past those in `alignment` are set to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    sides = alignment.ljust(len(widths), ">")
    layout = "".join(f"  {{:{side}{width}}}" for side, width in zip(sides, widths, strict=True))
    return [layout.format(*row).rstrip() for row in rows]
