"""Seconds and memory of the sums over the cases and of the floor: `python -m benchmarks.floors`."""

import time
import tracemalloc

import numpy as np

from designopt import Correlation, Factor, Problem, Sample, Sites, aeer_floor
from designopt.model.cases import Cases
from designopt.model.geo.frame import Frame
from designopt.model.sites import lattice_places


def measure(name, prepare):
    """Print what a piece of work takes. `prepare` gives it afresh for each of two runs."""
    work, start = prepare(0), time.process_time()
    work()
    seconds, work = time.process_time() - start, prepare(1)
    tracemalloc.start()
    work()
    print(f"| {name} | {seconds:.3g} | {tracemalloc.get_traced_memory()[1] / 2**20:.0f} |")
    tracemalloc.stop()


def sums(name, reach, *regions):
    model = Correlation(Factor("exponential", reach))

    def prepare(run):  # each run has places of its own, since sums are remembered
        cases = [Cases(points + run, np.zeros(1)) for points in regions]
        return lambda: [each.mean(model) for each in cases]

    measure(name, prepare)


def floor(name, side, classify):
    """A dozen classes in patches of 50 cells a side, with 500 observations for each."""
    random, sites = np.random.default_rng(0), Sites.lattice(side, side)
    patches = random.integers(12, size=(side // 50 + 1,) * 2)
    cover = patches[tuple((sites.xy // 50).astype(int).T)]
    samples = [
        Sample(
            Correlation(Factor("exponential", side / random.uniform(10, 60)), nugget=0.1),
            region=cover == index,
            mean=random.normal(size=4),
        )
        for index in range(12)
    ]
    problem = Problem(sites, tuple(samples), budget=6000, classify=classify)
    # A search has these at hand by the time that it asks for the floor.
    _ = problem.open_sites, problem.search_weights, problem.here and problem.cases
    measure(name, lambda run: lambda: aeer_floor(problem))


def main():
    random = np.random.default_rng(0)
    print("| Work | CPU seconds | MB at peak |\n|---|---|---|")
    Cases(lattice_places(20, 20, 1), np.zeros(1)).mean(Correlation(Factor("exponential", 1)))
    sums("sums: 100 x 100 cells", 10, lattice_places(100, 100, 1))
    boxes = [(columns, rows) for columns in (420, 300, 280, 200) for rows in (360, 280, 200)]
    sums("sums: 12 classes, a million cells", 40, *(lattice_places(*box, 1) for box in boxes))
    cells, first = lattice_places(3163, 3163, 1), random.random(3163**2) < 0.5
    sums("sums: 2 interleaved classes, 10 million cells", 200, cells[first], cells[~first])
    del cells
    sums("sums: 20,000 irregular sites", 0.1, random.random((20_000, 2)))
    sums("sums: 100,000 irregular sites", 0.1, random.random((100_000, 2)))
    degrees = lattice_places(1000, 1000, 0.001) + np.array([5, 45])
    chords = Frame.around("EPSG:4326", degrees).measure(degrees)
    sums("sums: a million cells of lon/lat", 10_000, chords)
    for classify in "here", "elsewhere":
        floor(f"floor: 12 classes, a million cells, {classify}", 1000, classify)
        floor(f"floor: 12 classes, 10 million cells, {classify}", 3163, classify)


if __name__ == "__main__":
    main()
