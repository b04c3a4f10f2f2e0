"""A comparison and a frontier in plain words, for the terminal and for the report."""

import math
from collections.abc import Callable
from typing import NamedTuple

from designopt.assess.evaluation import Evaluation
from designopt.comparison.budgets import ENOUGH, Frontier, Goal
from designopt.comparison.entries import Comparison, Entry, Measured
from designopt.report.text import accuracy, aligned, amount, money, per_hundred, shortened

AEER_IN_WORDS = (
    "AEER, the asymptotic expected error regret, is the errors per 100 that come of learning the "
    "rule from a sample."
)


class Findings(NamedTuple):
    headlines: list[str]
    table: list[list[str]]  # its first row is the header
    footnotes: list[str]

    def __str__(self) -> str:
        parts = self.headlines, aligned(self.table), self.footnotes
        return "\n\n".join("\n".join(lines) for lines in parts if lines)


def comparison_findings(comparison: Comparison) -> Findings:
    known = comparison.reference_error is not None
    headlines, table, footnotes = _measured(comparison) if known else _forecast(comparison)
    footnotes += [
        f"* {entry.name} breaks rules: {'; '.join(entry.evaluation.broken)}."
        for entry in comparison.entries
        if entry.evaluation.broken
    ]
    best = comparison.optimised.evaluation
    return Findings(
        headlines, table, [*footnotes, *comparison.notes, best.purpose, best.assumptions]
    )


def _label(entry: Entry) -> str:
    return shortened(entry.name, 32) + " *" * bool(entry.evaluation.broken)


def _both(entry: Entry, cell: Callable[[Entry], str]) -> str:
    """A conventional design's figure with plain means, then in brackets with our estimator."""
    if entry.kind != "conventional":
        return cell(entry)
    return f"{cell(entry.as_used)} ({cell(entry)})"


def _of_kind(comparison: Comparison, kind: str) -> list[Entry]:
    return [entry.as_used for entry in comparison.entries if entry.kind == kind]


def _forecast(comparison: Comparison) -> Findings:
    cells: list[Callable[[Entry], str]] = [
        lambda entry: accuracy(entry.evaluation.expected_error, 2),
        lambda entry: per_hundred(entry.evaluation.aeer, 3),
        lambda entry: "none" if entry.equal_budget is None else amount(entry.equal_budget),
    ]
    table = [["Design", "Accuracy", "AEER", "Equal budget", "Cost"]]
    for entry in comparison.entries:
        figures = (_both(entry, cell) for cell in cells)
        table.append([_label(entry), *figures, amount(entry.evaluation.cost)])
    headlines = [_gain(entry, entry.name) for entry in _of_kind(comparison, "yours")]
    conventional, usual = _of_kind(comparison, "conventional"), comparison.usual
    if usual:
        headlines.append(_gain(usual, f"the usual design ({usual.name})"))
    best = max(conventional, key=lambda entry: entry.equal_budget or math.inf, default=None)
    if best is not usual and best:
        headlines.append(_gain(best, f"the best conventional one ({best.name})"))
    for entry in _of_kind(comparison, "existing"):
        now, then = entry.evaluation, comparison.optimised.evaluation
        headlines.append(
            f"With {entry.name} the map should be {accuracy(now.expected_error, 2)} accurate, "
            f"against {accuracy(then.expected_error, 2)} with the optimised design."
        )
    footnotes = [
        "These are forecasts under the problem's own model. The equal budget buys an optimised "
        "design that is just as good.",
        AEER_IN_WORDS,
    ]
    if draws := max((len(entry.draws) for entry in conventional), default=0):
        footnotes.append(
            f"A conventional kind shows the median of up to {draws:,} draws: with plain means, as "
            "its users take, and in brackets with our weights."
        )
    return Findings(headlines, table, footnotes)


def _gain(entry: Entry, name: str) -> str:
    problem, cost = entry.evaluation.problem, entry.evaluation.cost
    if entry.equal_budget is None:
        return f"No optimised design that keeps the rules was found to be as good as {name}."
    if entry.equal_budget == cost:
        return f"No cheaper design was found that is as good as {name}."
    saving = entry.saving or 0
    change = f": optimising saves {saving:.0%}" if saving >= 0.005 else ""
    return (
        f"An optimised design that costs {money(entry.equal_budget, problem)} should be as good as "
        f"{name}, which costs {money(cost, problem)}{change}."
    )


def _measured(comparison: Comparison) -> Findings:
    def span(entry: Entry) -> str:
        found = entry.measured
        if found is None or len(found.errors) < 2:
            return ""
        return " to ".join(accuracy(error) for error in reversed(found.spread))

    table = [["Design", "Measured", "8 in 10", "Forecast", "Cost", "Budget needed"]]
    for entry in comparison.entries:
        table.append(
            [
                _label(entry),
                _both(entry, lambda e: accuracy(e.measured.error) if e.measured else "none"),
                span(entry.as_used),
                _both(entry, lambda e: accuracy(e.evaluation.expected_error)),
                amount(entry.evaluation.cost),
                _both(entry, needed) if entry.kind == "conventional" else "",
            ]
        )
    footnotes = [
        "Each design was carried out on the known values, and its rule scored on the class map. "
        "Measured accuracy is a mean over draws, or for the optimised design over seeds. Searches "
        "often end in much the same sites, whose luck on this ground then stays in the mean.",
        "A conventional kind shows plain means, as its users take, and in brackets our estimator. "
        "The budget needed is that at which it does as well as the optimised design.",
    ]
    return Findings(_measured_headlines(comparison), table, footnotes)


def _roughly(budget: float) -> float:
    """A budget read off noisy draws is good to two digits at best."""
    return float(f"{budget:.2g}")


def needed(entry: Entry) -> str:
    """The budget at which a conventional kind was measured to do as well as optimising."""
    found = entry.measured or Measured([])
    if found.needed_budget is not None:
        return amount(_roughly(found.needed_budget))
    return (
        "" if found.needs_more_than is None else f"over {amount(_roughly(found.needs_more_than))}"
    )


def _measured_headlines(comparison: Comparison) -> list[str]:
    best = comparison.optimised
    if (ours := best.measured) is None:
        return []
    problem, cost = best.evaluation.problem, best.evaluation.cost
    reference = accuracy(comparison.reference_error or 0)
    lines = [
        f"For {money(cost, problem)}, the optimised design's map was {accuracy(ours.error)} "
        f"accurate. The rule trained on every case reaches {reference}."
    ]
    usual = comparison.usual
    if usual and (found := usual.measured):
        line = f"The usual design ({usual.name}) gave {accuracy(found.error)}"
        if found.error > ours.error and (least := found.needed_budget or found.needs_more_than):
            rounded = money(_roughly(least), problem)
            how = "about" if found.needed_budget else "over"
            line += f", and needs {how} {rounded} to do as well"
            if (saving := 1 - cost / least) >= 0.005:
                line += f": optimising saves {how} {saving:.0%}"
        lines.append(f"{line}.")
    others = [e.as_used for e in comparison.entries if e.kind != "optimised"]
    better = [e.name for e in others if e.measured and e.measured.error < ours.error]
    if better:
        lines.append(f"Here these did better than the optimised design: {'; '.join(better)}.")
    return lines


def frontier_findings(frontier: Frontier) -> Findings:
    table = [["Budget", "Accuracy", "Cost", "Observations", "AEER", "Information"]]
    for budget, best in frontier.points:
        table.append(
            [
                amount(budget) + " (now)" * (budget == frontier.current.budget),
                accuracy(best.expected_error, 2),
                amount(best.cost),
                f"{len(best.design):,}",
                per_hundred(best.aeer, 3),
                f"{frontier.information(best):.1%}",
            ]
        )
    headlines = [_would_less_do(frontier), *_limits(frontier)]
    if frontier.target is not None:
        headlines.append(_verdict(frontier, frontier.target))
    now = frontier.current.evaluation
    footnotes = [
        AEER_IN_WORDS,
        "Information is AEER's floor at any budget over the design's own: the design holds at "
        "least that share of all there is to learn.",
        *frontier.notes,
        now.purpose,
        now.assumptions,
    ]
    return Findings(headlines, table, footnotes)


def _against_now(other: Evaluation, now: Evaluation) -> str:
    return (
        f"{money(other.cost, now.problem)} gives {accuracy(other.expected_error, 2)} accuracy, "
        f"against {accuracy(now.expected_error, 2)} for {money(now.cost, now.problem)} now"
    )


def _would_less_do(frontier: Frontier) -> str:
    now = frontier.current.evaluation
    if frontier.less is not None:
        return f"Less would do: {_against_now(frontier.less, now)}."
    cheaper = [best for _, best in frontier.points if best.cost < now.cost]
    if not cheaper:
        return "No cheaper design was found that is nearly as good."
    half = min(cheaper, key=lambda best: abs(best.cost - now.cost / 2))
    return f"Less would cost accuracy: {_against_now(half, now)}."


def _limits(frontier: Frontier) -> list[str]:
    """What more money buys, as facts: no sum above the budget is advised."""
    (own, now), (budget, last) = frontier.current, frontier.points[-1]
    problem, lines = now.problem, []
    if (enough := frontier.enough) is not None and enough.cost < now.cost:
        lines.append(
            f"{money(enough.cost, problem)} already buys {ENOUGH:.0%} of all there is to learn."
        )
    if budget > own:
        lines.append(
            f"The highest budget searched, {money(budget, problem)}, gives "
            f"{accuracy(last.expected_error, 2)}."
        )
    lines.append(
        f"Even endless training data would give {accuracy(now.bayes_error, 2)}, and no budget "
        f"takes AEER under {per_hundred(frontier.aeer_floor, 3)} per 100."
    )
    return lines


def _verdict(frontier: Frontier, target: Goal) -> str:
    now = frontier.current.evaluation
    asked = "an AEER" if target.figure == "aeer" else "an expected error"
    asked += f" of {100 * target.value:.6g} per 100"
    if target.evaluation is not None:
        cost = money(target.evaluation.cost, now.problem)
        return f"The cheapest design found with {asked} costs {cost}."
    if target.status == "not found":
        top = money(target.searched_to, now.problem)
        return f"No design was found with {asked}, at any budget searched, up to {top}."
    bayes = per_hundred(now.bayes_error)
    reason = "the floor" if target.figure == "aeer" else f"the Bayes error of {bayes}"
    return f"No budget buys {asked}: that is under {reason}."
