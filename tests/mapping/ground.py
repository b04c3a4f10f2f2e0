"""A small ground of three classes in strips, with a design on it and its results."""

from dataclasses import replace

import numpy as np
import pandas as pd

import designopt

NAMES = ("wood", "heath", "bog")
MEANS = np.array([[5.0, 1.0], [6.0, 3.0], [4.0, 4.0]])  # of log zinc, and of ph
CORNER, STEP = np.array([500_000, 5_700_000]), 10


def cells():
    column, row = np.indices((12, 10)).reshape(2, -1)
    table = pd.DataFrame(CORNER + STEP * np.column_stack([column, row]), columns=["x", "y"])
    table["cover"] = np.array(NAMES)[np.digitize(column, [6, 10])]
    return table.assign(id=[f"{number:03}" for number in range(len(table))])


def keys(**changes):
    model = {"space": {"model": "exponential", "range": 30}, "nugget": 0.2}
    if "times" in changes:
        model["time"] = {"model": "exponential", "range": 10}
    samples = {
        f"T{at + 1}": {"name": name, "where": {"cover": [name]}, "mean": MEANS[at].tolist()} | model
        for at, name in enumerate(NAMES)
    }
    sites = {"file": cells(), "crs": "EPSG:32631"}
    basics = {"classify": "here", "budget": 12, "features": ["zinc", "ph"], "log": ["zinc"]}
    return basics | {"sites": sites} | samples | changes


def problem(**changes):
    return designopt.load_problem(keys(**changes))


def design(problem):
    sites = [1, 17, 33, 48, 61, 75, 82, 98, 101, 106, 113, 119]
    times = np.full(12, problem.times.values[0])
    return designopt.Design(np.repeat([0, 1, 2], 4), problem.sites.xy[sites], times)


def measure(sample, seed=0):
    """Raw values for cases of these classes."""
    values = MEANS[sample] + np.random.default_rng(seed).normal(0, 0.3, (len(sample), 2))
    return pd.DataFrame({"zinc": np.exp(values[:, 0]), "ph": values[:, 1]})


def results(problem, design):
    return designopt.design_table(problem, design)[["site", "time"]].join(measure(design.sample))


def by_position(problem, design, table, **changes):
    """The rule from bare values, for a design with some of its arrays changed."""
    values = np.column_stack([np.log(table.zinc), table.ph])
    return designopt.train(problem, replace(design, **changes), values)


def model():
    return designopt.Classifier(
        MEANS, np.eye(2) * 0.09, (0.5, 0.3, 0.2), NAMES, ("zinc", "ph"), ("zinc",)
    )


def write_raster(path, bands, names=None, **profile):
    """North up, with the ground's corner cell at the bottom left."""
    import rasterio

    count, height, width = bands.shape
    left, top = CORNER + STEP * np.array([-0.5, height - 0.5])
    grid = {"crs": "EPSG:32631", "transform": rasterio.Affine(STEP, 0, left, 0, -STEP, top)}
    with rasterio.open(
        path, "w", "GTiff", width, height, count, dtype=bands.dtype, **grid | profile
    ) as file:
        file.write(bands)
        if names:
            file.descriptions = names
    return path


def image():
    """(2, rows, columns) raw values of every cell, and the same as a table by site."""
    table = cells()
    table = table.join(measure(table.cover.map(NAMES.index), seed=1))
    return table[["zinc", "ph"]].to_numpy().reshape(12, 10, 2).T[:, ::-1].copy(), table
