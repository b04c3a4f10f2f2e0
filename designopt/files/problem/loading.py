"""Reading a problem: keys are checked, files are read, and rules become masks."""

import logging
import math
import tomllib
from collections.abc import Mapping
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np

from designopt.files.keys.schema import ProblemKeys
from designopt.files.keys.validation import validate
from designopt.files.problem.calendar import Calendar, read_calendar
from designopt.files.problem.candidates import read_candidates
from designopt.files.problem.existing import read_existing
from designopt.files.problem.masks import Masks
from designopt.files.problem.parameters import check_classes, read_correlations, read_scenarios
from designopt.files.problem.pricing import read_prices
from designopt.files.problem.target import beyond_target, read_setting, read_target
from designopt.files.problem.travel import read_travel, warn_of_unreachable
from designopt.files.tables.filters import warn_of_slips
from designopt.files.tables.text import reading
from designopt.model.arrays import Ints, Mask
from designopt.model.correlation import Correlation
from designopt.model.errors import DesignoptError, require
from designopt.model.problem import Problem
from designopt.model.sample import COUNTS, Sample

EXAMPLES = Path(__file__).parents[2] / "examples"

log = logging.getLogger("designopt")


def load_problem(
    source: str | Path | Mapping[str, Any], *, folder: str | Path | None = None
) -> Problem:
    """Read a problem file, or a mapping of the same keys in which any file may be a data frame.

    Paths are relative to `folder`: by default the problem file's, or else the current one.
    """
    if isinstance(source, Mapping):
        return _build(validate(source, Path(folder or ".")))
    path = Path(source)
    with reading(path):
        try:
            text = path.read_text(encoding="utf-8-sig")
        except UnicodeDecodeError:
            raise DesignoptError(f"{path} is not UTF-8, as TOML must be; save it again") from None
    try:
        problem = _build(validate(tomllib.loads(text), Path(folder or path.parent)))
    except tomllib.TOMLDecodeError as error:
        raise DesignoptError(
            f"{path} is not valid TOML: {error}. Text goes in straight quotes, decimals take a "
            "point, paths take / and not \\, and no key may appear twice"
        ) from None
    except DesignoptError as error:
        raise DesignoptError(f"{path}: {error}") from None
    if problem.classify is None and problem.here:
        log.warning(
            f'{path} has no classify key, so classify = "here" applies: the design is for mapping '
            'the sampled ground. For the paper\'s setting, add classify = "elsewhere"'
        )
    return problem


def example_names() -> list[str]:
    return sorted(path.stem for path in EXAMPLES.glob("*.toml"))


def example_path(name: str) -> Path:
    names = example_names()
    require(name in names, f"there is no example {name!r}; choose from {', '.join(names)}")
    return EXAMPLES / f"{name}.toml"


def load_example(name: str) -> Problem:
    """One of the problems that ship with the package, such as "paper"."""
    return load_problem(example_path(name))


def _build(keys: ProblemKeys) -> Problem:
    check_classes(keys)
    correlations, scenarios = read_correlations(keys), read_scenarios(keys)
    classify = read_setting(keys)
    calendar = read_calendar(keys.times)
    class_columns = {column for own in keys.samples.values() for column in own.where}
    masks = Masks(read_candidates(keys.sites, class_columns))
    if masks.candidates.table is not None:
        warn_of_slips(masks.candidates.table, [own.where for own in keys.samples.values()])
    existing, existing_values = read_existing(keys, masks.sites, calendar.times)
    known = np.bincount(existing.sample, minlength=len(keys.samples))
    guesses = [case.correlations for case in scenarios] or [correlations]
    beyond = beyond_target(keys, masks, guesses)
    problem = Problem(
        sites=masks.sites,
        samples=_samples(keys, correlations, masks, calendar, beyond, known),
        classify=classify,
        target=read_target(keys, masks, calendar),
        delta=keys.delta,
        prior=keys.prior or 0.5,
        features=tuple(keys.features),
        log=tuple(keys.log),
        notes=tuple(keys.notes),
        existing_values=existing_values,
        covariance=keys.covariance,
        budget=math.inf if keys.budget is None else keys.budget,
        layout=keys.layout,
        times=calendar.times,
        prices=read_prices(keys, masks, calendar),
        criterion=keys.criterion,
        existing=existing,
        min_distance=keys.sites.min_distance,
        max_per_occasion=keys.max_per_occasion,
        travel=read_travel(keys.travel, masks),
        scenarios=scenarios,
        outlines=tuple(masks.outlines),
    )
    if keys.travel is not None and keys.travel.roads is not None:
        warn_of_unreachable(problem)
    return problem


def _samples(
    keys: ProblemKeys,
    correlations: tuple[Correlation, ...],
    masks: Masks,
    calendar: Calendar,
    beyond: list[dict[str, Mask]],
    known: Ints,
) -> tuple[Sample, ...]:
    shared_sites = masks.within("sites.within", keys.sites.within)
    shared_sites |= masks.exclusions("sites.exclude", keys.sites.exclude)
    shared_times = {} if keys.times is None else calendar.rules("times", keys.times)
    everywhere, samples = np.ones(len(masks.sites), bool), []
    for index, (key, own) in enumerate(keys.samples.items()):
        edge_buffer = keys.sites.edge_buffer if own.edge_buffer is None else own.edge_buffer
        if not own.where:
            masks.check_no_codes(f"{key}.where")
        region = masks.region(key, own, needed=known[index] < 2)
        site_rules = region | masks.clear_of_edge(key, own, region, edge_buffer) | shared_sites
        site_rules |= masks.exclusions(f"{key}.exclude", own.exclude) | beyond[index]
        time_rules = shared_times | calendar.rules(key, own)
        _check_room(key, "site", site_rules, known[index])
        _check_room(key, "time", time_rules, known[index])
        samples.append(
            Sample(
                correlations[index],
                own.name,
                site_rules,
                time_rules,
                required=masks.required(f"{key}.required", own.required),
                mean=own.mean,
                prior=own.prior,
                region=reduce(np.logical_and, region.values() or [everywhere]),
                **{count: getattr(own, count) for count in COUNTS},
            )
        )
    return tuple(samples)


def _check_room(key: str, what: str, rules: dict[str, Mask], known: int) -> None:
    """Name the rule that leaves a sample nothing. One with data enough may still stand."""
    left, earlier = np.ones(1, bool), ""
    for name, mask in rules.items():
        if not (left & mask).any():
            cause = (
                f"rules out the {left.sum():,} left by {earlier}" if mask.any() else "allows none"
            )
            message = f"{key} has no candidate {what}: {name} {cause}"
            require(known >= 2, f"{message}; loosen it")
            log.warning(f"{message}, so {key} rests on its existing observations")
            return
        left, earlier = left & mask, f"{earlier} and {name}" if earlier else name
