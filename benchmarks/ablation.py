"""What each of the search's heuristics is worth on generated problems, at equal counted work."""

import argparse
import itertools
from unittest import mock

import numpy as np

import designopt
from benchmarks import measure
from benchmarks.generated import KINDS, generate
from designopt.search.engines.mix import MoveMix
from designopt.search.methods import strategies
from designopt.search.methods.scheduler import METHODS
from designopt.search.plans import structure
from designopt.search.starts import scatter
from designopt.search.starts.mesh import Mesh
from designopt.search.traits import Traits
from designopt.search.tuning import TUNING

PRICED = "charged", "dated", "panel", "travel"
WORK = {"small": 1e8, "smooth": 1e8}
USUAL_WORK = 3e8


def without(*unwanted):
    def others(stage):
        return tuple(each for each in stage.strategies if each not in unwanted)

    stages = [stage._replace(strategies=others(stage)) for stage in METHODS["auto"]]
    return mock.patch.dict(METHODS, auto=[stage for stage in stages if stage.strategies])


def middling_plan(traits, visits, occasions):
    shares = np.full(traits.samples, 1 / traits.samples)
    return [np.median(own) for own in visits], np.median(occasions), shares


def random_sites(traits, sample, count, random, taken):
    sites = random.permutation(traits.ground.grids[sample].sites)[:count]
    return Mesh(sites, random.integers(1000, size=(len(sites), 2)), np.eye(2))


# Each heuristic's switch, and the kinds of problem that it applies to.
SWITCHES = {
    "forecast": (mock.patch.object(structure, "best_options", middling_plan), (*PRICED, "large")),
    "scout": (without(strategies.scout, strategies.scout_panels), PRICED),
    "tabu": (without(strategies.tabu), ("small", "smooth", "panel")),
    "via_panel": (without(strategies.via_panel), ("charged",)),
    "reheat": (without(strategies.reheat), ("small", "smooth", *PRICED)),
    "mesh": (mock.patch.object(scatter, "lay_mesh", random_sites), ("medium", "large")),
    "pattern": (mock.patch.object(Traits, "suits_pattern", lambda *_: False), ("medium", "oblong")),
    "move mix": (mock.patch.object(MoveMix, "adapt"), ("medium", "charged", "large")),
}


def log_aeer(problem, kind):
    with mock.patch.object(TUNING, "usual_work", (WORK.get(kind, USUAL_WORK),) * 2):
        return np.log(designopt.solve(problem, jobs=2).aeer)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problems", type=int, default=4, help="of each kind, in each setting")
    parser.add_argument("--only", nargs="+", default=SWITCHES, choices=SWITCHES)
    options = parser.parse_args()
    rises = {(name, setting): [] for name in options.only for setting in ("elsewhere", "here")}
    for kind, seed, setting in itertools.product(
        KINDS, range(options.problems), ("elsewhere", "here")
    ):
        if names := [name for name in options.only if kind in SWITCHES[name][1]]:
            problem = designopt.load_problem(generate(kind, seed, setting))
            usual = log_aeer(problem, kind)
        for name in names:
            with SWITCHES[name][0]:
                rises[name, setting].append(log_aeer(problem, kind) - usual)
    title = "The rise in AEER without each heuristic"
    measure.heading(title, "Heuristic", "Cases", "Problems", "Mean", "Standard error", "Most")
    for key, own in rises.items():
        error = np.std(own, ddof=1) / len(own) ** 0.5
        measure.row(*key, len(own), f"{np.mean(own):+.3%}", f"{error:.3%}", f"{max(own):+.3%}")


if __name__ == "__main__":
    main()
