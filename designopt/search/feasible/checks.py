"""Find the rule that leaves no design, before any search."""

import itertools
import math

import numpy as np

from designopt.model.arrays import Mask
from designopt.model.errors import DesignoptError, require
from designopt.model.limits import MAX_OBSERVATIONS, check_limit
from designopt.model.problem import Problem
from designopt.model.sample import Sample
from designopt.search.traits import Traits


def check_rules(problem: Problem) -> None:
    needs = [_check_sample(problem, index) for index in range(len(problem.samples))]
    sites, count = np.sum(needs, axis=0).tolist()
    check_limit(count, MAX_OBSERVATIONS, "observations", "ask for fewer")
    held = np.count_nonzero(problem.open_sites.any(axis=0))
    require(
        sites <= held,
        f"the samples need {sites:,} sites between them, but their regions hold {held:,} and a "
        "site serves one sample only; lower the counts or add candidates",
    )
    _check_load(problem, "the samples need", count, problem.open_times.any(axis=0).sum())
    _check_required(problem)


def check_size(traits: Traits) -> None:
    """Refuse a design that nothing bounds, or that would be past the limit."""
    problem, times = traits.problem, len(traits.problem.times)
    require(
        math.isfinite(problem.budget) or all(_bounded(own, times) for own in problem.samples),
        "budget is missing; give one, or fix each sample's size with n_observations, "
        "or with n_sites and n_times",
    )
    most, (observation, site) = traits.most_observations, traits.least_prices
    room = np.where(most < MAX_OBSERVATIONS, most, traits.candidates).sum()
    room = min(room, min(int(problem.open_sites.any(axis=0).sum()), traits.cap) * times)
    usual = np.mean(traits.observation_price + traits.site_price / times)
    size = min(room, problem.budget / usual if usual else room)
    check_limit(math.floor(size), MAX_OBSERVATIONS, "observations", "lower the budget")
    least = np.min(observation + site / times)
    check_freedom(problem, math.floor(min(room, traits.rules.budget / least if least else room)))


def check_freedom(problem: Problem, observations: int) -> None:
    """Refuse a design too small to estimate the features' covariance."""
    classes, features = len(problem.samples), len(problem.weighted_scenarios[0].classes.covariance)
    total = observations + len(problem.existing)
    require(
        total >= classes + features or features <= classes,
        f"the budget and counts allow only {total:,} observations, but a rule for {classes} "
        f"classes and {features} features needs at least {classes + features}; raise "
        "them, or use fewer features",
    )


def _bounded(sample: Sample, times: int) -> bool:
    visits_bounded = sample.n_times or sample.max_visits or times == 1
    return bool(sample.n_observations or ((sample.n_sites or sample.max_sites) and visits_bounded))


def _check_sample(problem: Problem, index: int) -> tuple[int, int]:
    """The sites and the observations that a sample needs at least."""
    key, sample = problem.keys[index], problem.samples[index]
    least_sites, most_sites = sample.site_bounds
    count, lacking = sample.n_observations, 2 - int(np.sum(problem.existing.sample == index))
    least = max(count or lacking, least_sites, sample.n_times or 0)
    if least <= 0:
        return 0, 0
    rules = problem.site_rules[index]
    sites = _open(key, "site", rules, problem.open_sites[index], least_sites)
    times = _open(key, "time", sample.time_rules, problem.open_times[index], sample.n_times or 0)
    require(
        least_sites <= most_sites,
        f"{key} needs at least {least_sites} sites (n_sites, min_sites, required) but may have "
        f"at most {most_sites} (n_sites, max_sites); make these agree",
    )
    require(count is None or count >= lacking, f"{key}.n_observations must be at least 2")
    require(
        count is None or count >= least,
        f"{key}.n_observations = {count} cannot cover {least} sites or times; raise it",
    )
    if sites * times < lacking:
        rule = next((name for name, mask in rules.items() if mask.sum() == 1), "the problem")
        raise DesignoptError(
            f"{key} needs two observations, but {rule} leaves it one site at one time; "
            "give it more sites or times"
        )
    sites, times = min(sites, most_sites), sample.n_times or times
    visits = min(times, sample.max_visits or times)
    require(
        least <= sites * visits,
        f"{key} needs {least:,} observations, but has room for {sites:,} sites with {visits:,} "
        "visits each; lower n_observations, or allow more sites, times or max_visits",
    )
    if problem.layout == "panel":
        _check_panel(key, sample, sites, visits)
        least = max(least, least_sites * (sample.n_times or 1))
        _check_load(problem, f"{key}'s panel needs", least_sites, 1)
    _check_load(problem, f"{key} needs", least, times)
    return max(least_sites, math.ceil(least / visits)), least


def _check_panel(key: str, sample: Sample, sites: int, visits: int) -> None:
    require(
        (sample.n_times or 0) <= visits,
        f"{key}.n_times is above max_visits, and a panel visits every site each time",
    )
    if count := sample.n_observations:
        options = [sample.n_times] if sample.n_times else range(1, visits + 1)
        widths = (count // times for times in options if count % times == 0)
        require(
            any(sample.site_bounds[0] <= width <= sites for width in widths),
            f"{key}.n_observations = {count} is no panel's sites times its times, within the other "
            "counts; make n_sites, n_times and n_observations agree",
        )


def _check_load(problem: Problem, who_needs: str, count: int, times: int) -> None:
    if cap := problem.max_per_occasion:
        require(
            count <= cap * times,
            f"max_per_occasion = {cap} leaves room for {cap * times:,} observations at {times:,} "
            f"time{'s' * int(times > 1)}, but {who_needs} {count:,}; raise it or lower the counts",
        )


def _check_required(problem: Problem) -> None:
    def name(site: int) -> str:
        return problem.sites.names(np.array([site]))[0]

    for key, sample, rules in zip(problem.keys, problem.samples, problem.site_rules, strict=True):
        for site, (rule, allowed) in itertools.product(sample.required, rules.items()):
            if not allowed[site]:
                raise DesignoptError(
                    f"{key}'s required site {name(site)} is ruled out by {rule}; drop one"
                )
    for key, sample, times in zip(problem.keys, problem.samples, problem.open_times, strict=True):
        for site in sorted(set(sample.required).intersection(problem.existing_sites)):
            dated = problem.times.locate(problem.existing.time[problem.existing_sites == site])
            require(
                not np.isin(np.flatnonzero(times), dated).all(),
                f"{key}'s required site {name(site)} already has an existing observation at every "
                f"time; drop it from {key}.required, or add times",
            )
    owners: dict[int, str] = {}
    for key, sample in zip(problem.keys, problem.samples, strict=True):
        for site in sample.required:
            if owners.setdefault(site, key) != key:
                raise DesignoptError(
                    f"site {name(site)} is required by both {owners[site]} and {key}; drop one"
                )
    if problem.min_distance and (new := sorted(set(owners) - set(problem.existing_sites))):
        from scipy.spatial import KDTree

        if pairs := KDTree(problem.sites.points[new]).query_pairs(problem.min_gap):
            one, other = (name(new[at]) for at in min(pairs))
            raise DesignoptError(
                f"the required sites {one} and {other} are nearer than sites.min_distance = "
                f"{problem.min_distance:g}; drop one, or lower the distance"
            )


def _open(key: str, what: str, rules: dict[str, Mask], allowed: Mask, wanted: int) -> int:
    """How many sites or times are allowed. If too few, name the rule that takes the last away."""
    count, wanted = int(np.count_nonzero(allowed)), max(wanted, 1)
    if count >= wanted:
        return count
    left, cause = np.ones(len(allowed), bool), "the problem has only"
    for rule, mask in rules.items():
        if left.sum() >= wanted:
            left, cause = left & mask, f"{rule} leaves it"
    require(wanted > 1, f"{key} needs a {what}, but {cause} none; widen that rule or drop it")
    raise DesignoptError(
        f"{key} needs {wanted:,} {what}s (n_{what}s), but {cause} {left.sum():,}; "
        f"lower the count or allow more {what}s"
    )
