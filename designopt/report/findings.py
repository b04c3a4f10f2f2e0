"""A comparison and a frontier in plain words, for the terminal and for the report."""

from typing import NamedTuple

from designopt.assess.evaluation import ASSUMPTIONS
from designopt.comparison.budgets import ENOUGH, Frontier, Target
from designopt.comparison.comparing import Comparison, Entry
from designopt.report.text import aligned, amount, per_hundred, shortened


class Findings(NamedTuple):
    headlines: list[str]
    table: list[list[str]]  # its first row is the header
    footnotes: list[str]

    def __str__(self) -> str:
        parts = aligned(self.table), self.headlines, [*self.footnotes, ASSUMPTIONS]
        return "\n\n".join("\n".join(lines) for lines in parts if lines)


def comparison_findings(comparison: Comparison) -> Findings:
    entries = comparison.entries
    table = [["Design", "AEER", "Spread", "Error", "Size T1", "Size T2", "Cost", "Equal budget"]]
    for entry in entries:
        figures = entry.evaluation
        low, high = entry.spread("aeer")
        table.append(
            [
                shortened(entry.name, 32) + " *" * bool(figures.broken),
                per_hundred(figures.aeer, 3),
                f"±{(high - low) / 2 / (figures.aeer or 1):.1%}" if len(entry.draws) > 1 else "",
                per_hundred(figures.expected_error),
                *(f"{size:,.1f}" for size in figures.ess),
                amount(figures.cost),
                "none found" if entry.equal_budget is None else amount(entry.equal_budget),
            ]
        )
    usual = [entry for entry in entries if entry.kind == "conventional"]
    headlines = [_gain(entry, entry.name) for entry in entries if entry.kind == "yours"]
    headlines += [
        _gain(entry, f"the best conventional design ({entry.name})") for entry in usual[:1]
    ]
    headlines += [_gain(each, "a simple random one") for each in usual[1:] if "simple" in each.name]
    footnotes = [
        "AEER and the exact expected error are in errors per 100 classifications, and sizes are "
        "effective sample sizes. The equal budget buys an optimised design that is just as good.",
    ]
    if (draws := max((len(entry.draws) for entry in usual), default=0)) > 1:
        footnotes.append(
            f"Each conventional kind shows the median of up to {draws:,} draws; 8 in 10 lie within "
            "about the spread."
        )
    footnotes += [
        f"* {entry.name} breaks rules: {'; '.join(entry.evaluation.broken)}."
        for entry in entries
        if entry.evaluation.broken
    ]
    return Findings(headlines, table, footnotes + comparison.notes)


def _gain(entry: Entry, name: str) -> str:
    if entry.equal_budget is None:
        return f"No optimised design that keeps the rules was found to be as good as {name}."
    if entry.equal_budget == entry.evaluation.cost:
        return f"No cheaper design was found that is as good as {name}."
    saving = entry.saving or 0
    change = f": a saving of {saving:.0%}" if saving >= 0.005 else ""
    return (
        f"An optimised design that costs {amount(entry.equal_budget)} is as good as {name}, "
        f"which costs {amount(entry.evaluation.cost)}{change}."
    )


def frontier_findings(frontier: Frontier) -> Findings:
    table = [
        ["Budget", "Cost", "Observations", "AEER", "Error", "Size T1", "Size T2", "Information"]
    ]
    for budget, best in frontier.points:
        table.append(
            [
                amount(budget),
                amount(best.cost),
                f"{len(best.design):,}",
                per_hundred(best.aeer, 3),
                per_hundred(best.expected_error),
                *(f"{size:,.1f}" for size in best.ess),
                f"{frontier.information(best):.1%}",
            ]
        )
    headlines = _advice(frontier)
    if frontier.target is not None:
        headlines.append(_verdict(frontier, frontier.target))
    footnotes = [
        "AEER and the exact expected error are in errors per 100 classifications. Information is "
        "the floor over the design's AEER: it holds at least that share of all there is to learn."
    ]
    return Findings(headlines, table, footnotes + frontier.notes)


def _advice(frontier: Frontier) -> list[str]:
    (own, now), (budget, last) = frontier.current, frontier.points[-1]
    lines = [
        f"No budget takes AEER under {per_hundred(frontier.aeer_floor, 3)} per 100. A budget of "
        f"{amount(own)} gives {per_hundred(now.aeer, 3)}, which is at least "
        f"{int(100 * frontier.information(now))}% of all the information there is."
    ]
    if (enough := frontier.enough) is not None:
        lines.append(
            f"Consider stopping at {amount(enough.cost)}: that already buys {ENOUGH:.0%} of it, "
            "and no further spending can cut AEER by more than "
            f"{per_hundred(max(enough.aeer - frontier.aeer_floor, 0), 3)} per 100."
        )
    else:  # the floor may only be loose, so say where the curve itself flattens
        lines.append(f"No budget searched is proved to buy {ENOUGH:.0%} of it.")
        near = next(at for at, best in frontier.points if ENOUGH * best.aeer <= last.aeer)
        if 2 * near <= budget:
            lines.append(
                f"Returns are small past {amount(near)}, which buys {ENOUGH:.0%} of the "
                f"information that {amount(budget)} does."
            )
    if budget > own:
        gain = now.expected_error - last.expected_error
        effect = f"lowers the exact error by {per_hundred(gain)} per 100"
        effect = effect if gain > 0 else "does not lower the exact error"
        lines.append(f"Going from {amount(own)} to {amount(budget)} {effect}.")
    return lines


def _verdict(frontier: Frontier, target: Target) -> str:
    asked = "an AEER" if target.figure == "aeer" else "an expected error"
    asked += f" of {100 * target.value:.6g} per 100"
    if target.evaluation is not None:
        return f"The cheapest design found with {asked} costs {amount(target.evaluation.cost)}."
    if target.status == "not found":
        return (
            f"No design was found with {asked}, at any budget up to {amount(target.searched_to)}, "
            "where the search stopped as more money was not going to reach it."
        )
    bayes = per_hundred(frontier.current.evaluation.bayes_error)
    reason = "the floor" if target.figure == "aeer" else f"the Bayes error of {bayes}"
    return f"No budget buys {asked}: that is under {reason}."
