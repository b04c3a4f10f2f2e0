"""Three classes side by side on a small grid, with two features whose values are all known."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter

from designopt import Correlation, Factor, Problem, Sample, Sites, Times
from designopt.model.geo.frame import Frame

CRS = "EPSG:32631"
WEST, NORTH, CELL = 500_000, 5_700_000, 10
ROW, COLUMN = np.indices((24, 30)).reshape(2, -1)
XY = np.column_stack([WEST + CELL * (COLUMN + 0.5), NORTH - CELL * (ROW + 0.5)])
CLASS = np.digitize(COLUMN, [15, 25])  # a half, a third and a sixth of the ground
MEANS = np.array([[10, 10], [12, 10], [11, 12.0]])
DATES = Times(np.array(["2027-05-01", "2027-06-01", "2027-07-01"], "datetime64[D]"))


def scene(**changes):
    model = Correlation(Factor("exponential", 60), Factor("exponential", 20), nugget=0.1)
    samples = tuple(
        Sample(model, name, mean=MEANS[index], region=index == CLASS)
        for index, name in enumerate(["wood", "heath", "bog"])
    )
    problem = Problem(Sites(XY, Frame.around(CRS, XY)), samples, budget=24, features=("red", "nir"))
    return replace(problem, **changes)


def values(seed=0):
    noise = np.random.default_rng(seed).standard_normal((24, 30, 2))
    smooth = gaussian_filter(noise, (3, 3, 0)).reshape(-1, 2)
    return (MEANS[CLASS] + smooth / smooth.std() + 0.2 * noise.reshape(-1, 2)).astype("f4")


def table(seed=0):
    return pd.DataFrame(np.column_stack([XY, values(seed)]), columns=["x", "y", "red", "nir"])


def write_raster(path, cells, names=("red", "nir"), **options):
    import rasterio

    transform = rasterio.Affine(CELL, 0, WEST, 0, -CELL, NORTH)
    options = {"crs": CRS, "transform": transform, "dtype": "float32"} | options
    with rasterio.open(path, "w", "GTiff", 30, 24, cells.shape[1], **options) as raster:
        raster.write(cells.T.reshape(-1, 24, 30))
        for band, name in enumerate(names, 1):
            raster.set_band_description(band, name)
    return path
