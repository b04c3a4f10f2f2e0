"""A problem's parameters and rules, in words for someone who has not seen its file."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from designopt.model.correlation import SAME, Correlation, Factor, Term
from designopt.model.problem import Problem
from designopt.model.scenario import Scenario
from designopt.report.text import amount, class_name, counted, listed, sample_label, shortened
from designopt.report.words import Passage

# By the last part of a rule's key.
_MASKS = {
    **dict.fromkeys(("box", "where", "within", "region"), "only on its own ground"),
    "exclude": "not in excluded areas",
    "edge_buffer": "not near the edge of its ground",
    "weekdays": "only on the given days of the week",
    "blackout": "not in blacked-out periods",
    "window": "only in its window of time",
    "min_distance": "not near existing sites",
    "roads": "only where a road leads from the depot",
}
_COUNTS = {
    "n_sites": ("exactly", "site"),
    "n_times": ("exactly", "time"),
    "n_observations": ("exactly", "observation"),
    "min_sites": ("at least", "site"),
    "max_sites": ("at most", "site"),
    "max_visits": ("at each site, at most", "visit"),
}


def parameters(problem: Problem) -> list[tuple[str, Passage]]:
    """A table for each scenario, under its name."""
    cases = problem.weighted_scenarios
    return [
        (case.name or f"scenario {number}", _parameters(problem, case))
        for number, case in enumerate(cases, 1)
    ]


def _parameters(problem: Problem, case: Scenario) -> Passage:
    apart = case.classes.distances + np.diag(np.full(len(problem.samples), np.inf))
    rows = [["Class", "Prior", "Nearest class", "Δ"]]
    for index, prior in enumerate(case.classes.priors):
        nearest = class_name(problem, int(apart[index].argmin()), 32)
        label, delta = sample_label(problem, index, 32), apart[index].min()
        rows.append([label, f"{prior:.3f}", nearest, f"{delta:.2f}"])
    shares = ([f"its variance is {_shares(problem, model)}"] for model in case.correlations)
    return Passage(table=rows, after=_by_class(problem, shares), sides="<><")


def _by_class(problem: Problem, facts: Iterable[Iterable[str]]) -> list[str]:
    """Each class's facts as sentences. Classes that share a fact share its sentence."""
    holders = defaultdict(list)
    for index, own in enumerate(facts):
        for fact in dict.fromkeys(own):
            holders[fact].append(class_name(problem, index, 32))
    return [
        f"For {'each class' if len(names) == len(problem.samples) else listed(names)}: {fact}."
        for fact, names in holders.items()
    ]


def _shares(problem: Problem, model: Correlation) -> str:
    parts = [f"{100 * term.share:.3g}% {_term(problem, term)}" for term in model.summands]
    return "; ".join(parts + [f"{100 * model.nugget:.3g}% nugget"] * bool(model.nugget))


def _term(problem: Problem, term: Term) -> str:
    if term.space == SAME and term.time is None:
        return "common to a site's visits"
    if term.time == SAME and term.space is None:
        return "common to all sites at one time"
    metres = " m" if problem.sites.frame.crs else ""
    days = "" if problem.times.kind == "number" else " days"
    factors = (term.space, "space", metres), (term.time, "time", days)
    words = [_factor(factor, domain, unit) for factor, domain, unit in factors if factor]
    return " times ".join(words) or "common to all observations"


def _factor(factor: Factor, domain: str, unit: str) -> str:
    if factor.model == "periodic":
        return f"a cycle of {amount(factor.range)}{unit}"
    words = f"range {amount(factor.range)}{unit}"
    words += f", smoothness {factor.smoothness:.3g}" if factor.model == "matern" else ""
    words += f", nugget {factor.nugget:.3g}" if factor.nugget else ""
    words += f", ratio {factor.ratio:.3g} at {factor.angle:.3g}°" if factor.ratio < 1 else ""
    return f"{factor.model} in {domain} ({words})"


def rules(problem: Problem) -> list[str]:
    """A sentence for each rule."""
    lines = []
    if problem.layout == "panel":
        lines.append("Each class's sites are all visited at each of its times.")
    if problem.min_distance:
        unit = " m" if problem.sites.frame.crs else ""
        lines.append(f"Sites are at least {amount(problem.min_distance)}{unit} apart.")
    if most := problem.max_per_occasion:
        lines.append(f"At most {counted(most, 'observation')} can be made at one time.")
    return lines + _by_class(problem, (_own_rules(problem, k) for k in range(len(problem.samples))))


def _own_rules(problem: Problem, index: int) -> Iterator[str]:
    sample = problem.samples[index]
    for key, (limit, noun) in _COUNTS.items():
        if count := getattr(sample, key):
            yield f"{limit} {counted(count, noun)}"
    if sample.required:
        yield counted(len(sample.required), "required site")
    for name in (*problem.site_rules[index], *sample.time_rules):
        keyed = re.match(r"(?:T\d+|sites|times|travel)\.([a-z_]+)", name)
        if name.startswith("existing sites"):
            yield "not at another class's existing sites"
        else:  # a rule made in Python has a name of the user's own
            yield _MASKS.get(keyed[1] if keyed else "", shortened(name, 80))
