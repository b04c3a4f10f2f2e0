"""Seconds and memory to load large problems: python -m benchmarks.loading"""

import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from designopt import load_problem

SIDE = 3163  # ten million cells


def write_raster(path: Path, classes: int) -> None:
    import rasterio

    patches = np.random.default_rng(0).integers(1, classes + 1, (SIDE // 40 + 1,) * 2, np.uint8)
    transform = rasterio.Affine(10, 0, 500_000, 0, -10, 5_700_000)
    with rasterio.open(path, "w", "GTiff", SIDE, SIDE, 1, "EPSG:32631", transform, "uint8") as file:
        file.write(patches.repeat(40, 0).repeat(40, 1)[:SIDE, :SIDE], 1)


def write_table(path: Path, classes: int) -> None:
    rng = np.random.default_rng(0)
    rows = np.c_[rng.uniform(0, 1e5, (10**6, 2)), rng.integers(1, classes + 1, 10**6)]
    np.savetxt(path, rows, "%.2f,%.2f,%d", header="x,y,class", comments="")


def load(path: Path, classes: int) -> str:
    keys = {"classify": "here", "budget": 10_000, "sites": {"file": path}}
    keys["correlation"] = {"space": {"model": "exponential", "range": 300}}
    keys |= {f"T{n}": {"where": {"class": n}, "mean": n} for n in range(1, classes + 1)}
    start, cpu = time.perf_counter(), time.process_time()
    sites = load_problem(keys).open_sites.shape[1]
    seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return f"{sites:,} | {classes} | {seconds:.1f} | {cpu:.1f} | {peak:,.0f}"


def main() -> None:
    print("| File | Sites | Classes | Seconds | CPU seconds | Peak MB |\n" + "|---" * 6 + "|")
    cases = [
        ("map.tif", write_raster, 2),
        ("map.tif", write_raster, 12),
        ("sites.csv", write_table, 2),
    ]
    # A fresh process for each job, so that each peak is its own.
    pool = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with pool, TemporaryDirectory() as folder:
        for name, write, classes in cases:
            pool.submit(write, Path(folder, name), classes).result()
            print(f"| {name} | {pool.submit(load, Path(folder, name), classes).result()} |")


if __name__ == "__main__":
    main()
