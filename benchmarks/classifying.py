"""Time and peak memory of `designopt classify` on a made-up raster of six bands."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import rasterio

import designopt
from benchmarks import measure

BANDS, STRIP = 6, 256


def write_image(path, side, means, dtype):
    """Patches of classes under noise, with a margin of nodata, tiled and compressed."""
    random = np.random.default_rng(0)
    noise = random.normal(0, 100, (BANDS, STRIP, side))
    grid = {"crs": "EPSG:32631", "transform": rasterio.Affine(10, 0, 4e5, 0, -10, 57e5)}
    form = {"dtype": dtype, "nodata": 0, "tiled": True, "compress": "deflate", "zlevel": 1}
    with rasterio.open(
        path, "w", "GTiff", side, side, BANDS, bigtiff="yes", **grid, **form
    ) as file:
        for top in range(0, side, STRIP):
            patches = np.repeat(random.integers(len(means), size=side // 100 + 1), 100)[:side]
            cells = (means[patches].T[:, None] + noise)[:, : side - top].astype(dtype)
            cells[..., :20] = 0
            file.write(cells, window=((top, top + cells.shape[1]), (0, side)))


def report(side, classes, dtype):
    means = np.random.default_rng(1).normal(2000, 150, (classes, BANDS))
    model = designopt.Classifier(means, 100**2 * np.eye(BANDS), np.ones(classes) / classes)
    with tempfile.TemporaryDirectory() as folder:
        designopt.write_model(model, Path(folder, "model.json"))
        write_image(Path(folder, "image.tif"), side, means, dtype)
        run = measure.command(
            "classify", "model.json", "image.tif", "--to", "map.tif", folder=folder
        )
    measure.heading("Classifying a raster", "Cells", "Bands", "Classes", "Seconds", "MB")
    measure.row(
        f"{side**2:,}",
        f"{BANDS} of {dtype}",
        classes,
        f"{run.seconds:.1f}",
        f"{run.megabytes:,.0f}",
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=10_000, help="cells a side")
    parser.add_argument("--classes", type=int, default=12)
    parser.add_argument("--dtype", default="uint16")
    report(**vars(parser.parse_args()))
