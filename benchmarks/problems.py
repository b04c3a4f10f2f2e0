"""The benchmark problems, as the keys of a problem file."""

import math


def sample(space, time, **keys):
    """A sample from its two factors, each a model and a range."""
    space, time = ({"model": model, "range": reach} for model, reach in (space, time))
    return {"space": space, "time": time, **keys}


def problem(lattice, times, first, second, **keys):
    sites = {"lattice": lattice}
    return {"delta": 2, "sites": sites, "times": {"count": times}, "T1": first, "T2": second} | keys


def scaled(observations):
    """A thousand candidates for each observation, so that only the area grows."""
    side = round(math.sqrt(100 * observations))
    first = sample(("spherical", 36), ("exponential", 12))
    second = sample(("exponential", 11), ("exponential", 16), nugget=0.05)
    return problem([side, side], 10, first, second, budget=observations)


def with_scenarios(keys, count):
    """The problem with its ranges in space stretched by `count` factors around 1."""

    def stretched(name, factor):
        return {"space": keys[name]["space"] | {"range": keys[name]["space"]["range"] * factor}}

    factors = [1.2 ** (step - count // 2) for step in range(count)]
    cases = [{name: stretched(name, factor) for name in ("T1", "T2")} for factor in factors]
    return keys | {"scenario": cases}


_PAPER_T1 = sample(("exponential", 1 / 0.1), ("exponential", 1 / 0.2))
_PAPER_T2 = sample(("exponential", 1 / 0.2), ("exponential", 1 / 0.3))

PROBLEMS = {
    "paper-panel": problem(
        [15, 15],
        10,
        _PAPER_T1 | {"n_sites": 8, "n_times": 3},
        _PAPER_T2 | {"n_sites": 11, "n_times": 3},
        layout="panel",
    ),
    "paper-free": problem([15, 15], 10, _PAPER_T1, _PAPER_T2, budget=57),
    "paper-gaussian": problem(
        [15, 15],
        3,
        sample(("gaussian", 0.3**-0.5), ("gaussian", 0.4**-0.5), nugget=0.01),
        sample(("gaussian", 0.1**-0.5), ("gaussian", 0.2**-0.5), nugget=0.01),
        budget=57,
    ),
    # One problem twice, side by side, so that tools which know a single sample can solve a half.
    "twins": problem(
        [30, 15],
        10,
        _PAPER_T2 | {"box": [0, 0, 14, 14], "n_observations": 33},
        _PAPER_T2 | {"box": [15, 0, 29, 14], "n_observations": 33},
    ),
    "campaign": problem(
        [40, 30],
        12,
        sample(("exponential", 6), ("exponential", 3), nugget=0.05, box=[0, 0, 23, 29]),
        sample(("spherical", 12), ("exponential", 5), box=[16, 0, 39, 29]),
        delta=1.8,
        prior=0.6,
        budget=900,
        cost={"site": 8, "observation": 2, "occasion": 30},
    ),
    "stations": problem(
        [50, 50],
        24,
        {
            "space": {"model": "exponential", "range": 12, "nugget": 0.1},
            "time": {"model": "exponential", "range": 4},
            "nugget": 0.05,
            "box": [0, 0, 98, 48],
        },
        sample(("exponential", 20), ("spherical", 10), nugget=0.1, box=[0, 50, 98, 98]),
        sites={"lattice": [50, 50], "spacing": 2},
        delta=2.5,
        prior=0.4,
        budget=2400,
        layout="panel",
        cost={"site": 30, "observation": 2, "occasion": 20},
    ),
    "region": problem(
        [100, 100],
        12,
        sample(("exponential", 10), ("exponential", 6)),
        sample(("spherical", 22), ("exponential", 8), nugget=0.02),
        budget=400,
    ),
    "province": problem(
        [500, 500],
        4,
        sample(("spherical", 40), ("exponential", 4)),
        sample(("exponential", 12), ("exponential", 6), nugget=0.05),
        budget=2000,
    ),
}
