"""Find the rule that leaves no design, before any search."""

import math

import numpy as np

from designopt.core.ground import Ground
from designopt.model.arrays import Mask
from designopt.model.design import SAMPLES
from designopt.model.errors import DesignoptError, require
from designopt.model.limits import MAX_OBSERVATIONS, check_limit
from designopt.model.problem import Problem
from designopt.search.walker import most_observations


def check_rules(problem: Problem) -> None:
    needed = [_check_sample(problem, index) for index in range(2)]
    (s1, n1), (s2, n2) = needed
    check_limit(n1 + n2, MAX_OBSERVATIONS, "observations", "ask for fewer")
    sites = np.count_nonzero(problem.open_sites.any(axis=0))
    require(
        s1 + s2 <= sites,
        f"T1 and T2 need {s1 + s2:,} sites between them, but their regions hold {sites:,} and a "
        "site serves one sample only; lower the counts or add candidates",
    )
    if cap := problem.max_per_occasion:
        room = cap * np.count_nonzero(problem.open_times.any(axis=0))
        require(
            n1 + n2 <= room,
            f"max_per_occasion = {cap} leaves room for {room:,} observations, but the samples "
            f"need {n1 + n2:,}; raise it or add times",
        )
    first, second = (sample.required for sample in problem.samples)
    if both := sorted(set(first) & set(second)):
        name = problem.sites.names(np.array(both))[0]
        raise DesignoptError(f"site {name} is required by both T1 and T2; keep it in one")


def check_size(problem: Problem, ground: Ground) -> None:
    """Refuse a design that nothing bounds, or that would be past the limit."""
    counted = (
        sample.n_observations
        or (
            sample.site_bounds[1] < MAX_OBSERVATIONS
            and (sample.n_times or sample.max_visits or len(problem.times) == 1)
        )
        for sample in problem.samples
    )
    require(
        math.isfinite(problem.budget) or all(counted),
        "budget is missing; give one, or fix each sample's size with n_observations, "
        "or with n_sites and n_times",
    )
    lifted = np.where(ground.rules.most == MAX_OBSERVATIONS, 2**40, ground.rules.most)
    most = most_observations(ground._replace(rules=ground.rules._replace(most=lifted)))
    if not all(sample.n_observations for sample in problem.samples):
        price = ground.tariff.observation.mean() + ground.tariff.surcharge.mean()
        price += ground.tariff.site.mean() / len(problem.times)
        size = min(most.sum(), problem.budget / price if price else math.inf)
        size = min(size, problem.open_sites.any(axis=0).sum() * len(problem.times))
        size = min(size, (problem.max_per_occasion or math.inf) * len(problem.times))
        check_limit(math.floor(size), MAX_OBSERVATIONS, "observations", "lower the budget")


def _check_sample(problem: Problem, index: int) -> tuple[int, int]:
    """The sites and the observations that a sample needs at least."""
    key, sample = SAMPLES[index], problem.samples[index]
    least_sites, most_sites = sample.site_bounds
    lacking = 2 - np.count_nonzero(problem.existing.sample == index)
    least = max(sample.n_observations or lacking, least_sites, sample.n_times or 0)
    if least <= 0:
        return 0, 0
    sites = _open(key, "site", problem.site_rules[index], problem.open_sites[index], least_sites)
    times = _open(key, "time", sample.time_rules, problem.open_times[index], sample.n_times or 0)
    for rule, allowed in problem.site_rules[index].items():
        if barred := [site for site in sample.required if not allowed[site]]:
            name = problem.sites.names(np.array(barred))[0]
            raise DesignoptError(f"{key}'s required site {name} is ruled out by {rule}; drop one")
    require(
        least_sites <= most_sites,
        f"{key} needs at least {least_sites} sites (n_sites, min_sites, required) but may have "
        f"at most {most_sites} (n_sites, max_sites); make these agree",
    )
    count = sample.n_observations
    require(count is None or count >= lacking, f"{key}.n_observations must be at least 2")
    require(
        count is None or count >= least,
        f"{key}.n_observations = {count} cannot cover {least} sites or times; raise it",
    )
    sites, visits = min(sites, most_sites), min(sample.n_times or times, sample.max_visits or times)
    require(
        least <= sites * visits,
        f"{key} needs {least:,} observations, but has room for {sites:,} sites with {visits:,} "
        "visits each; lower n_observations, or allow more sites, times or max_visits",
    )
    if problem.layout == "panel":
        require(
            (sample.n_times or 0) <= visits,
            f"{key}.n_times is above max_visits, and a panel visits every site each time",
        )
        options = [sample.n_times] if sample.n_times else range(1, visits + 1)
        require(
            not count
            or any(count % t == 0 and least_sites <= count // t <= sites for t in options),
            f"{key}.n_observations = {count} is no panel's sites times its times, within the other "
            "counts; make n_sites, n_times and n_observations agree",
        )
        least = max(least, least_sites * (sample.n_times or 1))
    return max(least_sites, -(-least // visits)), least


def _open(key: str, what: str, rules: dict[str, Mask], allowed: Mask, wanted: int) -> int:
    count, wanted = int(np.count_nonzero(allowed)), max(wanted, 1)
    if count >= wanted:
        return count
    left, cause = np.ones(len(allowed), bool), "the problem has only"
    if len(allowed) >= wanted:
        rule = next(
            n for n, mask in rules.items() if np.logical_and(left, mask, left).sum() < wanted
        )
        cause = f"{rule} leaves it"
    raise DesignoptError(
        f"{key} needs {wanted:,} {what}{'s' * (wanted > 1)} (n_{what}s), but {cause} "
        f"{left.sum():,}; lower the count or allow more {what}s"
    )
