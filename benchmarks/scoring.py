"""How fast large designs are scored, simulated and given reserves, and in how much memory.

python -m benchmarks.scoring [--only NAME]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import command, heading, row, timed, write_keys
from designopt.model.discriminant.boundary import aeer_weights

SIDE = 600
SEASON = {"share": 0.1, "time": {"model": "periodic", "period": 12}}
PATTERN = {"share": 0.2, "space": {"model": "spherical", "range": 90}}
LASTING = {"site_effect": 0.1, "date_effect": 0.05, "terms": [SEASON, PATTERN]}

# name: classes, features, each class's sites, visits to a site, the range, and further keys
CASES = {
    "short range": (2, 1, 5000, 1, 2, {}),
    "long range": (2, 1, 5000, 1, 300, {}),
    "panel with terms": (2, 1, 250, 20, 40, LASTING),
    "12 classes": (12, 6, 833, 1, 40, {}),
    "30 classes, 50 features": (30, 50, 333, 1, 40, {}),
}


def write_case(folder, classes, features, sites, visits, reach, more):
    """A problem with a strip of the lattice for each class, and a random design."""
    random, width, parts = np.random.default_rng(0), SIDE // classes, []
    keys = {"classify": "here", "budget": 1e4, "sites": {"lattice": [SIDE, SIDE]}}
    keys["times"] = {"count": visits}
    for index in range(classes):
        keys[f"T{index + 1}"] = more | {
            "box": [index * width, 0, (index + 1) * width - 1, SIDE],
            "mean": random.normal(0, 2 / features**0.5, features).tolist(),
            "space": {"model": "exponential", "range": reach},
            "time": {"model": "exponential", "range": 3},
            "nugget": 0.1,
        }
        y, x = np.divmod(random.choice(width * SIDE, sites, replace=False).repeat(visits), width)
        time = np.tile(np.arange(visits), sites)
        parts.append(
            pd.DataFrame({"sample": f"T{index + 1}", "x": x + index * width, "y": y, "time": time})
        )
    pd.concat(parts).to_csv(design := Path(folder, "design.csv"), index=False)
    return write_keys(keys, folder), design


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=CASES)
    only = parser.parse_args().only

    aeer_weights(np.eye(3), np.full(3, 1 / 3))  # imports, which are no part of the timing
    heading("The weights of AEER", "Classes", "Features", "Seconds")
    for classes, features in (3, 4), (5, 4), (12, 6), (30, 50):
        means = np.random.default_rng(0).normal(0, 2 / features**0.5, (classes, features))
        seconds, _ = timed(aeer_weights, means, np.full(classes, 1 / classes))
        row(classes, features, f"{seconds:.3f}")

    heading(
        "10,000 observations for cases here, as whole commands",
        "Case",
        "evaluate",
        "simulate",
        "export",
    )
    for name in [only] if only else CASES:
        with tempfile.TemporaryDirectory() as folder:
            files = write_case(folder, *CASES[name])
            runs = command("evaluate", *files), command("simulate", *files)
            runs += (command("export", *files, "--to", Path(folder, "crew.xlsx")),)
        row(name, *(f"{run.seconds:.1f} s, {run.megabytes:.0f} MB" for run in runs))


if __name__ == "__main__":
    main()
