"""A design's figures in plain words, for the terminal and for the report alike."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from designopt.assess.evaluation import Evaluation
from designopt.report.text import (
    accuracy,
    adding_up,
    aligned,
    amount,
    chance,
    class_name,
    counted,
    effective,
    listed,
    money,
    per_hundred,
    rate_decimals,
    sample_label,
    shortened,
    travelled,
    worth,
)

if TYPE_CHECKING:
    from designopt.assess.simulation.summary import Simulation

_MISLEADING = 1.5  # a regret this many times AEER is worth a warning
_PAIRS = 8  # the most confused ones that are named
_Z = 1.96  # standard errors in half a 95% interval


class Passage(NamedTuple):
    """Sentences round a table, whose first row is its header, or blank where it needs none."""

    before: Sequence[str] = ()
    table: Sequence[Sequence[str]] = ()
    after: Sequence[str] = ()
    sides: str = "<"  # of the first columns; the rest are set to the right

    def __str__(self) -> str:
        rows = [list(row) for row in self.table if any(row)]
        return "\n".join([*self.before, *aligned(rows, self.sides), *self.after])


def summary(evaluation: Evaluation) -> str:
    """Plain text, in paragraphs. Indented lines are tables, and are not to be wrapped."""
    many = len(evaluation.problem.samples) > 2
    return _paragraphs(
        Passage([evaluation.purpose, forecast(evaluation)]),
        _samples(evaluation),
        _cost(evaluation),
        errors(evaluation),
        *([classes(evaluation), confusion(evaluation)] if many else []),
        scenarios(evaluation),
        floor(evaluation, getattr(evaluation, "aeer_floor", 0.0)),
        _broken(evaluation),
        Passage([f"Note: {note}" for note in notes(evaluation)]),
    )


def simulation_summary(simulation: "Simulation") -> str:
    formulas = simulation.evaluation
    low, high = (per_hundred(end, 3) for end in simulation.interval)
    lucky, median, unlucky = (accuracy(error) for error in simulation.quantiles)
    margin = f"±{per_hundred(_Z * simulation.regret_se, 3)}, over the Bayes rule on the same cases"
    rows = [
        ["", "", ""],
        ["Simulated mean", per_hundred(simulation.mean_error, 3), f"95% interval {low} to {high}"],
        ["Expected error", per_hundred(formulas.expected_error, 3), _standing(formulas)],
        ["Bayes error + AEER", per_hundred(formulas.bayes_error + formulas.aeer, 3), "asymptotic"],
        ["Bayes error", per_hundred(formulas.bayes_error, 3), "with endless training data"],
        ["Simulated regret", per_hundred(simulation.regret, 3), margin],
    ]
    outcome = (
        f"Over {simulation.draws:,} simulated campaigns the mean accuracy is "
        f"{accuracy(simulation.mean_error)} and the median {median}; 9 in 10 reach from {unlucky} "
        f"to {lucky} (standard deviation {per_hundred(simulation.spread)} points)."
    )
    swaps = (
        f"{_means(formulas)} swapped order in {chance(simulation.swap_rate)} campaigns; "
        f"the formula gives {chance(formulas.swap_chance)}."
    )
    return _paragraphs(
        Passage([formulas.purpose, outcome]),
        Passage(["Errors per 100 classifications:"], rows, [swaps, formulas.assumptions], "<><"),
        _broken(formulas),
    )


def _paragraphs(*passages: Passage) -> str:
    return "\n\n".join(filter(None, map(str, passages)))


def expected_accuracy(evaluation: Evaluation) -> str:
    figure = accuracy(evaluation.expected_error)
    plain = evaluation.expected_error_kind == "exact" or figure.startswith("over")
    return figure if plain else f"about {figure}"


def forecast(evaluation: Evaluation) -> str:
    span = f" ({span} over the scenarios)" if (span := accuracy_range(evaluation)) else ""
    return (
        f"Expected accuracy: {expected_accuracy(evaluation)}{span}. "
        f"Endless training data would give {accuracy(evaluation.bayes_error)}."
    )


def accuracy_range(evaluation: Evaluation) -> str:
    """From the worst scenario to the best; nothing where they agree."""
    rates = [case.expected_error for case in evaluation.scenarios]
    worst, best = accuracy(max(rates)), accuracy(min(rates))
    return "" if worst == best else f"{worst} to {best}"


def notes(evaluation: Evaluation) -> list[str]:
    """Cautions about the problem's parameters, then about the search."""
    return [*evaluation.problem.notes, *getattr(evaluation, "notes", ())]


def _samples(evaluation: Evaluation) -> Passage:
    problem, lines = evaluation.problem, []
    for index, key in enumerate(problem.keys):
        sites, times, new, old = (counts[index] for counts in evaluation.counts.values())
        name = f"{key} ({name})" if (name := class_name(problem, index)) != key else key
        made = f"at {counted(sites, 'site')}"
        if len(problem.times) > 1 or times > 1:
            made += f" and {counted(times, 'time')}"
        if old:
            made = f"{old:,} existing, {new:,} new {made}" if new else "all existing"
        made = "" if made == f"at {counted(new, 'site')}" else f" ({made})"
        total = counted(evaluation.n[index], "observation")
        lines.append(f"{name}: {total}, {worth(evaluation.ess[index], problem)}{made}.")
    return Passage(lines)


def costs(evaluation: Evaluation) -> dict[str, float]:
    """The items that cost anything, rounded to add up where amounts show two decimals."""
    items = {item: cost for item, cost in evaluation.costs.items() if cost}
    if min(items.values(), default=0) < 1:
        return items
    return dict(zip(items, adding_up(list(items.values()), 2), strict=True))


def _cost(evaluation: Evaluation) -> Passage:
    problem = evaluation.problem
    line = f"Cost: {money(evaluation.cost, problem)}"
    line += f" of a budget of {money(problem.budget, problem)}" if problem.budget < math.inf else ""
    items = ", ".join(f"{item} {amount(cost)}" for item, cost in costs(evaluation).items())
    lines = [f"{line} ({items})." if items else f"{line}."]
    if tours := evaluation.routes:
        way = travelled(problem, sum(tour.length for tour in tours))
        lines.append(f"Travel: {counted(len(tours), 'tour')} from the depot, {way} in all.")
    return Passage(lines)


def _standing(evaluation: Evaluation) -> str:
    """How far the expected error can be relied on."""
    return evaluation.expected_error_kind + _precision(evaluation.expected_error_se)


def _precision(standard_error: float) -> str:
    margin = f"{100 * _Z * standard_error:.1g}"
    return f", computed to ±{margin}" if standard_error > 1e-9 else ""


def _with_regret(expected: float, bayes: float) -> list[str]:
    """The two errors per 100 and their difference, rounded so that they add up."""
    regret = abs(100 * (expected - bayes))
    decimals = max(2, 1 - math.floor(math.log10(regret))) if regret > 1e-5 else 2
    high, low = round(100 * expected, decimals), round(100 * bayes, decimals)
    return [f"{value:.{decimals}f}" for value in (high, low, high - low)]


def _means(evaluation: Evaluation) -> str:
    """Those most likely to come out in the wrong order."""
    if len((problem := evaluation.problem).samples) == 2:
        return "The estimated means"
    return f"The estimated means of {listed([problem.keys[k] for k in evaluation.swap_pair])}"


def errors(evaluation: Evaluation) -> Passage:
    aeer, rates = evaluation.aeer, (evaluation.expected_error, evaluation.bayes_error)
    expected, bayes, regret = _with_regret(*rates)
    endless = "even with endless training data" + _precision(evaluation.bayes_error_se)
    rows = [
        ["", "", ""],
        ["Expected error", expected, f"with this design ({_standing(evaluation)})"],
        ["Bayes error", bayes, endless],
        ["Regret", regret, "their difference, due to limited data"],
        ["AEER", per_hundred(aeer), f"the asymptotic expected error regret ({aeer:.6g})"],
    ]
    mean = ", as means over the scenarios" if len(evaluation.scenarios) > 1 else ""
    after = [f"{_means(evaluation)} swap order in {chance(evaluation.swap_chance)} campaigns."]
    surely = rates[0] - rates[1] - _Z * (evaluation.expected_error_se + evaluation.bayes_error_se)
    if surely > _MISLEADING * aeer > 1e-12:
        times = (rates[0] - rates[1]) / aeer
        after.append(f"The regret is {times:,.1f} times AEER: go by the expected error.")
    after.append(evaluation.assumptions)
    return Passage([f"Errors per 100 classifications{mean}:"], rows, after, "<><")


def classes(evaluation: Evaluation) -> Passage:
    """What each class's sample buys."""
    problem, cases = evaluation.problem, evaluation.problem.weighted_scenarios
    priors = np.dot([case.weight for case in cases], [case.classes.priors for case in cases])
    shares = adding_up(100 * priors, 1)
    *parts, spread = _per_hundred_each(evaluation.aeer_parts)
    rows = [["Class", "Share of cases", "Classified rightly", "Adds to AEER"]]
    for index, error in enumerate(evaluation.class_errors):
        label = sample_label(problem, index, 32)
        rows.append([label, f"{shares[index]:.1f}%", accuracy(error), parts[index]])
    rows.append(["the common spread", "", "", spread])
    doubling = (
        "Doubling what a class's sample is worth would halve what it adds, in errors per 100."
    )
    return Passage(["What each class's sample buys:"], rows, [doubling])


def confusion(evaluation: Evaluation) -> Passage:
    """The pairs of classes that will most often be mistaken for each other."""
    problem, pairs = evaluation.problem, evaluation.confused_pairs
    names = [[class_name(problem, k, 32) for k in pair[:2]] for pair in pairs[:_PAIRS]]
    rates = [pair.error for pair in pairs[:_PAIRS]]
    if rest := pairs[_PAIRS:]:
        names.append([counted(len(rest), "other pair"), ""])
        rates.append(sum(pair.error for pair in rest))
    rows = [[*pair, rate] for pair, rate in zip(names, _per_hundred_each(rates), strict=True)]
    header = ["Class", "Confused with", "Errors per 100"]
    return Passage(["Which classes will be confused:"], [header, *rows], sides="<<")


def _per_hundred_each(parts: Sequence[float]) -> list[str]:
    """Parts of a rate, with the decimals that `per_hundred` gives their sum."""
    decimals = min(rate_decimals(sum(parts)), 6)
    return [f"{part:.{decimals}f}" for part in adding_up([100 * p for p in parts], decimals)]


def scenarios(evaluation: Evaluation) -> Passage:
    cases, keys = evaluation.scenarios, evaluation.problem.keys
    if len(cases) < 2:
        return Passage()
    sizes = [f"{key} worth" for key in keys] if len(keys) == 2 else []
    rows = [["Scenario", "Weight", "Accuracy", "Error", "Bayes", "Regret", "AEER", *sizes]]
    for case in cases:
        row = [shortened(case.name, 32), f"{case.weight:.0%}", accuracy(case.expected_error)]
        row += [*_with_regret(case.expected_error, case.bayes_error), per_hundred(case.aeer)]
        rows.append([*row, *map(effective, case.ess[: len(sizes)])])
    spread = sum(c.weight * (c.expected_error - evaluation.expected_error) ** 2 for c in cases)
    varies = (
        "The forecast itself varies between them, with a standard deviation of "
        f"{per_hundred(math.sqrt(spread))} points."
    )
    return Passage(["If each scenario is true (errors are per 100):"], rows, [varies])


def floor(evaluation: Evaluation, proved: float) -> Passage:
    if not proved or not evaluation.aeer:
        return Passage()
    line = f"No design that keeps the rules has an AEER under {per_hundred(proved)} per 100"
    if evaluation.broken:
        return Passage([f"{line}: that floor is proved."])
    gap = max(1 - proved / evaluation.aeer, 0)
    return Passage(
        [
            f"{line}: this proved floor is {gap:.1%} below this design's, and the best possible "
            "lies between the two."
        ]
    )


def _broken(evaluation: Evaluation) -> Passage:
    if not (broken := evaluation.broken):
        return Passage()
    lines = [f"The design breaks {counted(len(broken), 'rule')}:"]
    return Passage(lines + [f"- {rule}" for rule in broken])
