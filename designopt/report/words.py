"""A design's figures in plain words."""

import math
from typing import TYPE_CHECKING

from designopt.assess.evaluation import ASSUMPTIONS, Evaluation
from designopt.model.design import SAMPLES
from designopt.report.text import aligned, amount, chance, counted, per_hundred, travelled

if TYPE_CHECKING:
    from designopt.assess.errors.simulation import Simulation

# A regret this many times AEER is worth a warning.
MISLEADING = 1.5


def summary(evaluation: Evaluation) -> str:
    """Plain text, in paragraphs. Indented lines are tables, and are not to be wrapped."""
    parts = [_samples, _cost, _errors, _scenarios, _floor, _broken, _notes]
    return "\n\n".join("\n".join(lines) for part in parts if (lines := part(evaluation)))


def simulation_summary(simulation: "Simulation") -> str:
    formulas = simulation.evaluation
    low, high = (per_hundred(end, 3) for end in simulation.interval)
    lucky, median, unlucky = (per_hundred(error) for error in simulation.quantiles)
    rows = [
        ["Simulated mean", per_hundred(simulation.mean_error, 3), f"95% interval {low} to {high}"],
        ["Exact formula", per_hundred(formulas.expected_error, 3), ""],
        ["Bayes error + AEER", per_hundred(formulas.bayes_error + formulas.aeer, 3), "asymptotic"],
        ["Bayes error", per_hundred(formulas.bayes_error, 3), "with endless training data"],
    ]
    lines = [
        f"Errors per 100 classifications, over {simulation.draws:,} simulated campaigns:",
        *aligned(rows, "<><"),
        "",
        f"One campaign's classifier makes {median} (the median; standard deviation "
        f"{per_hundred(simulation.spread)}), and 9 in 10 make from {lucky} to {unlucky}.",
        f"The estimated means swapped order in {chance(simulation.swap_rate)} campaigns; "
        f"the formula gives {chance(formulas.swap_chance)}.",
        ASSUMPTIONS,
    ]
    broken = _broken(formulas)
    return "\n".join([*lines, "", *broken] if broken else lines)


def _samples(evaluation: Evaluation) -> list[str]:
    lines = []
    for index, sample in enumerate(evaluation.problem.samples):
        sites, times, new, old = (counts[index] for counts in evaluation.counts.values())
        key = SAMPLES[index]
        name = f"{key} ({sample.name})" if sample.name not in ("", key) else key
        made = f"{counted(new, 'observation')} at {counted(sites, 'site')}"
        if len(evaluation.problem.times) > 1 or times > 1:
            made += f" and {counted(times, 'time')}"
        made = made if new else "no new observations"
        made += f", plus {old:,} existing" if old else ""
        lines.append(f"{name}: {made}; effective sample size {evaluation.ess[index]:,.2f}.")
    return lines


def _cost(evaluation: Evaluation) -> list[str]:
    problem = evaluation.problem
    budget = f" of a budget of {amount(problem.budget)}" if problem.budget < math.inf else ""
    items = ", ".join(f"{item} {amount(cost)}" for item, cost in evaluation.costs.items() if cost)
    lines = [f"Cost: {amount(evaluation.cost)}{budget}" + (f" ({items})." if items else ".")]
    if tours := evaluation.routes:
        way = travelled(problem, sum(tour.length for tour in tours))
        lines.append(f"Travel: {counted(len(tours), 'tour')} from the depot, {way} in all.")
    return lines


def _errors(evaluation: Evaluation) -> list[str]:
    aeer, regret = evaluation.aeer, evaluation.expected_error - evaluation.bayes_error
    rows = [
        ["Expected error", per_hundred(evaluation.expected_error), "exact, with this design"],
        ["Bayes error", per_hundred(evaluation.bayes_error), "even with endless training data"],
        ["Regret", per_hundred(regret), "their difference, due to limited data"],
        ["AEER", per_hundred(aeer), f"the asymptotic regret ({aeer:.6g})"],
    ]
    mean = ", as means over the scenarios" if len(evaluation.scenarios) > 1 else ""
    lines = [f"Errors per 100 classifications{mean}:", *aligned(rows, "<><")]
    lines.append(f"The estimated means swap order in {chance(evaluation.swap_chance)} campaigns.")
    if regret > MISLEADING * aeer > 1e-12:
        lines.append(f"The exact regret is {regret / aeer:,.1f} times AEER: go by the exact error.")
    return [*lines, ASSUMPTIONS]


def _scenarios(evaluation: Evaluation) -> list[str]:
    cases = evaluation.scenarios
    if len(cases) < 2:
        return []
    errors = [case.expected_error for case in cases]
    regrets = [case.expected_error - case.bayes_error for case in cases]
    rows = [["Scenario", "Weight", "Size T1", "Size T2", "Bayes", "Expected", "Regret", "AEER"]]
    for case, regret in zip(cases, regrets, strict=True):
        sizes = (f"{size:,.2f}" for size in case.ess)
        rates = map(per_hundred, (case.bayes_error, case.expected_error, regret, case.aeer))
        rows.append([case.name, f"{case.weight:.0%}", *sizes, *rates])
    spread = sum(
        case.weight * (case.expected_error - evaluation.expected_error) ** 2 for case in cases
    )
    return [
        "Effective sizes, and errors per 100, if each scenario is true:",
        *aligned(rows),
        f"The design loses {per_hundred(min(regrets))} to {per_hundred(max(regrets))} per 100 "
        "against the Bayes error of the same scenario.",
        f"The forecast itself varies from {per_hundred(min(errors))} to {per_hundred(max(errors))} "
        f"errors per 100 (standard deviation {per_hundred(math.sqrt(spread))}).",
    ]


def _floor(evaluation: Evaluation) -> list[str]:
    if not (floor := getattr(evaluation, "aeer_floor", None)):
        return []
    gap = max(1 - floor / evaluation.aeer, 0)
    return [
        f"No design that keeps the rules has an AEER under {floor:.6g}: this proved floor is "
        f"{gap:.1%} below this design's, and the best possible lies between the two."
    ]


def _broken(evaluation: Evaluation) -> list[str]:
    if not (broken := evaluation.broken):
        return []
    return [f"The design breaks {counted(len(broken), 'rule')}:", *(f"- {rule}" for rule in broken)]


def _notes(evaluation: Evaluation) -> list[str]:
    return [f"Note: {note}" for note in getattr(evaluation, "notes", ())]
