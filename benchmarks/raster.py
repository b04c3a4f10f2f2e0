"""Whole commands on rasters: a search of ten million cells, and `fit` with `search` on scenes."""

import argparse
import json
import tempfile
from pathlib import Path

from benchmarks import measure
from benchmarks.loading import write_raster


def large_search(folder, classes, limit):
    write_raster(Path(folder, "map.tif"), classes)
    keys = {"classify": "here", "budget": 10_000, "sites": {"file": "map.tif"}}
    keys["correlation"] = {"space": {"model": "exponential", "range": 600}, "nugget": 0.1}
    keys |= {f"T{n}": {"where": {"class": n}, "mean": n} for n in range(1, classes + 1)}
    path = measure.write_keys(keys, folder)
    process = measure.command("search", path, "--time-limit", limit, "--json", folder=folder)
    figures = json.loads(process.output)
    seconds = f"{figures['search_seconds']:.1f}", f"{process.seconds:.1f}"
    measure.row(classes, sum(figures["n"]), *seconds, f"{process.megabytes:,.0f}")


def from_imagery(scene, folder):
    rasters = "--classes", scene / "classes.tif", "--features", scene / "features.tif"
    fit = measure.command("fit", *rasters, "--out", f"{scene.name}.toml", folder=folder)
    search = measure.command("search", f"{scene.name}.toml", "--json", folder=folder)
    sizes = json.loads(search.output)["n"]
    measure.row(scene.name, len(sizes), sum(sizes), f"{fit.seconds:.1f}", f"{search.seconds:.1f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", nargs="*", type=Path, help="folders with the two rasters")
    parser.add_argument("--classes", nargs="*", type=int, default=[2])
    parser.add_argument("--time-limit", type=float, default=60)
    options = parser.parse_args()
    measure.warm_up()
    with tempfile.TemporaryDirectory() as folder:
        measure.heading("From imagery", "Scene", "Classes", "Observations", "fit (s)", "search (s)")
        for scene in options.scenes:
            from_imagery(scene.resolve(), folder)
        columns = "Classes", "Observations", "Search (s)", "Whole command (s)", "Peak MB"
        measure.heading("Ten million cells", *columns)
        for classes in options.classes:
            large_search(folder, classes, options.time_limit)


if __name__ == "__main__":
    main()
