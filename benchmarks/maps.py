"""Time and memory to draw the map of a large raster, once the design's figures are known."""

import argparse
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np

import designopt
from benchmarks import measure
from designopt import Correlation, Design, Factor, Problem, Sample, Sites


def patchwork(side, classes, observations):
    """A design at random on a square raster of winding patches, and its figures."""
    random, axis = np.random.default_rng(0), np.linspace(0, 9, side, dtype=np.float32)
    cover = ((np.sin(axis)[:, None] + np.cos(1.3 * axis) + axis / 3 + 2) * 3).astype(np.uint8)
    cover = cover.ravel() % classes
    model = Correlation(Factor("spherical", side / 100), nugget=0.1)
    samples = [Sample(model, region=cover == k, mean=random.normal(size=4)) for k in range(classes)]
    problem = Problem(Sites.lattice(side, side), tuple(samples), classify="here")
    chosen = random.choice(side**2, observations, replace=False)
    design = Design(cover[chosen], problem.sites.xy[chosen], np.zeros(observations))
    evaluation = designopt.evaluate(problem, design)
    evaluation.as_dict()
    return evaluation


def report(side, classes, observations):
    evaluation, save_map = patchwork(side, classes, observations), designopt.save_map
    with tempfile.TemporaryDirectory() as folder:
        path, began = Path(folder, "map.png"), time.process_time()
        save_map(evaluation, path)
        seconds = time.process_time() - began
        tracemalloc.start()  # it slows the drawing, so that is timed apart
        save_map(evaluation, path)
        megabytes = tracemalloc.get_traced_memory()[1] / 1e6
    measure.heading("A map", "Cells", "Classes", "Observations", "CPU seconds", "Peak MB")
    measure.row(f"{side**2:,}", classes, f"{observations:,}", f"{seconds:.1f}", f"{megabytes:.0f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=3163)
    parser.add_argument("--classes", type=int, default=12)
    parser.add_argument("--observations", type=int, default=10_000)
    report(**vars(parser.parse_args()))
