"""Whether a holdout's probabilities and intervals hold, on a scene whose every cell is known.

The scene is a folder with classes.tif and features.tif. A rule trained on 80 random cells makes the
map. The strata are the true classes or, as with an old map, those classes shifted by some cells.
"""

import argparse
from pathlib import Path

import numpy as np
import rasterio

import designopt
from benchmarks import measure
from designopt.mapping.accuracy import Accuracy
from designopt.mapping.holdout import draw_holdout

SHIFT = 5  # cells between the old map and the truth
RAREST = 0.01  # of the area


def read_scene(folder):
    """The places, features, true classes and old classes of the cells of the common classes."""
    with rasterio.open(folder / "classes.tif") as file:
        classes = file.read(1, masked=True).filled(0)
    with rasterio.open(folder / "features.tif") as file:
        bands = file.read(masked=True)
    codes, counts = np.unique(classes[classes > 0], return_counts=True)
    codes = codes[counts >= RAREST * counts.sum()]
    known = np.isin(classes, codes) & ~np.ma.getmaskarray(bands).any(axis=0)
    shifted = np.roll(classes, SHIFT, axis=1)
    old = np.where(np.isin(shifted, codes), shifted, classes)
    labels = (np.searchsorted(codes, own[known]) for own in (classes, old))
    return np.argwhere(known).astype(float), bands.data[:, known].T.astype(float), *labels


def problem_on(xy, values, strata):
    model = designopt.Correlation(designopt.Factor("exponential", 20), nugget=0.3)
    regions = [strata == index for index in range(strata.max() + 1)]
    samples = [
        designopt.Sample(model, region=own, mean=values[own].mean(axis=0)) for own in regions
    ]
    return designopt.Problem(designopt.Sites(xy), tuple(samples), classify="here")


def make_map(xy, values, truth):
    random, each = np.random.default_rng(0), 80 // (truth.max() + 1)
    own = [random.choice(np.flatnonzero(truth == k), each, False) for k in np.unique(truth)]
    cells = np.concatenate(own)
    design = designopt.Design(truth[cells], xy[cells], np.zeros(len(cells)))
    rule = designopt.train(problem_on(xy, values, truth), design, values[cells])
    return rule.classify(values) - 1


def figures(accuracy):
    """Overall accuracy, then by kind each class's figure."""
    classes = accuracy.classes.values()
    return [
        [accuracy.overall],
        *([own[k] for own in classes] for k in ("share", "users", "producers")),
    ]


def report(folder, size, draws):
    xy, values, truth, old = read_scene(folder)
    mapped, names = make_map(xy, values, truth), [str(k) for k in np.unique(truth)]
    census = figures(Accuracy(names, mapped, truth, truth, np.ones(len(truth))))
    for label, strata in ("true classes", truth), ("old map", old):
        problem, covered = problem_on(xy, values, strata), [[] for _ in census]
        seen = np.zeros(len(xy))
        for seed in range(draws):
            drawn = draw_holdout(problem, size, seed=seed)
            site, probability = drawn.site, drawn.inclusion_probability
            seen[site] += 1
            found = figures(Accuracy(names, mapped[site], truth[site], drawn.stratum, probability))
            for hits, estimates, truths in zip(covered, found, census, strict=True):
                pairs = zip(estimates, truths, strict=True)
                hits += [e.interval[0] <= t.value <= e.interval[1] for e, t in pairs if e.interval]
        stated = (np.bincount(drawn.stratum) / drawn.sizes)[strata]
        scatter = np.mean((seen - draws * stated) ** 2 / (draws * stated * (1 - stated)))
        measure.row(
            folder.name, label, f"{scatter:.3f}", *(f"{np.mean(own):.1%}" for own in covered)
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", type=Path, nargs="+")
    parser.add_argument("--size", type=int, default=300)
    parser.add_argument("--draws", type=int, default=400)
    options = parser.parse_args()
    measure.heading(
        "Coverage of the 95% intervals",
        "Scene",
        "Strata",
        "Chi-square a cell",
        "Overall",
        "Areas",
        "User's",
        "Producer's",
    )
    for scene in options.scenes:
        report(scene, options.size, options.draws)
