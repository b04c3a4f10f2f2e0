"""Recompute Table 1 of Šaltytė-Benth and Dučinskas, and print it in Markdown.

The paper does not give its sites, so each model is shown for a compact, a random, a spread and
an optimised placement of its 8 and 11 sites, all visited at three consecutive times.
"""

import numpy as np

import designopt
from designopt import Correlation, Design, Factor, Problem, Sample, Scenario, Sites, Times
from designopt.assess.errors.exact import bayes_error

DELTAS = 1.5, 2, 2.5, 3, 3.5, 4, 4.5
SITES, VISITS = (8, 11), 3
RATES = {"exponential": [(0.1, 0.2), (0.2, 0.3)], "gaussian": [(0.3, 0.4), (0.1, 0.2)]}
PRINTED = {
    "Bayes error": [0.3229, 0.2233, 0.1468, 0.0918, 0.0546, 0.0308, 0.0165],
    "independent": [0.9347, 0.0659, 0.0109, 0.0043, 0.0015, 0.0005, 0.0002],
    "exponential": [0.0846, 0.0287, 0.0111, 0.0045, 0.0019, 0.0008, 0.0003],
    "gaussian": [0.2126, 0.0721, 0.0278, 0.0114, 0.0048, 0.0021, 0.0008],
}


def paper_problem(model: str) -> Problem:
    power = 2 if model == "gaussian" else 1
    one, two = (
        Sample(
            Correlation(*(Factor(model, rate ** (-1 / power)) for rate in rates)),
            n_sites=count,
            n_times=VISITS,
        )
        for rates, count in zip(RATES[model], SITES, strict=True)
    )
    times = Times(np.arange(float(VISITS)))
    return Problem(Sites.lattice(15, 15), (one, two), delta=2, layout="panel", times=times)


def sizes_at(problem: Problem, sites: np.ndarray) -> tuple[float, float]:
    sample = np.repeat([0, 1], np.multiply(SITES, VISITS))
    xy = np.repeat(problem.sites.xy[sites], VISITS, axis=0)
    design = Design(sample, xy, np.tile(problem.times.values, sum(SITES)))
    return designopt.evaluate(problem, design).ess


def spread(xy: np.ndarray) -> np.ndarray:
    """Each sample's sites in turn, every one as far as can be from that sample's others."""
    chosen: list[int] = []
    for count in SITES:
        gaps = np.full(len(xy), np.inf)
        gaps[chosen] = 0
        for _ in range(count):
            chosen.append(int(gaps.argmax()))
            gaps = np.minimum(gaps, np.hypot(*(xy - xy[chosen[-1]]).T))
    return np.array(chosen)


def placements(problem: Problem) -> dict[str, tuple[float, float]]:
    random, xy = np.random.default_rng(0), problem.sites.xy
    clusters = [
        np.argsort(np.hypot(*(xy - centre).T), kind="stable")[:count]
        for centre, count in zip((3, 11), SITES, strict=True)
    ]
    draws = [sizes_at(problem, random.permutation(len(xy))[: sum(SITES)]) for _ in range(201)]
    draws.sort(key=lambda sizes: 1 / sizes[0] + 1 / sizes[1])
    return {
        "compact": sizes_at(problem, np.concatenate(clusters)),
        "random (median)": draws[len(draws) // 2],
        "spread": sizes_at(problem, spread(xy)),
        "optimised": designopt.solve(problem).ess,
    }


def row(name: str, values: list[float], digits: int = 6) -> None:
    print(f"| {name} |", " | ".join(f"{value:.{digits}f}" for value in values), "|")


def main() -> None:
    row("Δ", list(DELTAS), 1)
    print("|---" * (1 + len(DELTAS)) + "|")
    row("Bayes error, printed", PRINTED["Bayes error"], 4)
    row("Bayes error", [bayes_error(delta, 0.5) for delta in DELTAS])
    problems = {model: paper_problem(model) for model in RATES}
    models = problems["exponential"].weighted_scenarios[0].correlations
    cases = [Scenario(delta, 0.5, models) for delta in DELTAS]
    n1, n2 = (count * VISITS for count in SITES)
    row("AEER independent, printed", PRINTED["independent"], 4)
    row("AEER independent", [case.aeer((n1, n2), n1 + n2) for case in cases])
    for model, problem in problems.items():
        row(f"AEER {model}, printed", PRINTED[model], 4)
        for placement, sizes in placements(problem).items():
            row(f"AEER {model}, {placement}", [case.aeer(sizes, n1 + n2) for case in cases])


if __name__ == "__main__":
    main()
