"""Time every public function and every command, on small, large and combined problems.

Searches get short limits, so that the figures show what lies around them. Needs the `raster` extra.
"""

import argparse
import contextlib
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import designopt
from benchmarks import measure
from benchmarks.pilots import exponential, scattered_pilot, simulated_pilot
from benchmarks.problems import PROBLEMS, sample, with_scenarios

CRS, CORNER = "EPSG:32631", np.array([500_000, 5_700_000])
FORMATS = "csv", "xlsx", "geojson", "gpkg", "kml", "gpx", "svg", "pdf"
SEARCH, EACH, DRAWS, POINTS = 1, 0.1, 3, 4  # seconds of a search, and of each of many


def cover(xy):
    """Two classes in patches a few km across."""
    x, y = (xy - CORNER).T
    return 1 + (np.sin(x / 900) + np.cos(y / 1300) > 0)


def landscape(sites, **keys):
    both = {"nugget": 0.1, "site_effect": 0.05}
    return {
        "delta": 1.7,
        "sites": sites,
        "times": {"count": 6, "step": 7},
        "T1": sample(("exponential", 500), ("exponential", 12), where={"class": [1]}, **both),
        "T2": sample(("spherical", 1400), ("exponential", 20), where={"class": [2]}, **both),
    } | keys


def scattered(name, count, side):
    xy = CORNER + np.random.default_rng(count).uniform(0, side, (count, 2)).round(2)
    table = pd.DataFrame({"x": xy[:, 0], "y": xy[:, 1], "class": cover(xy)})
    table.to_csv(name, index=False)
    return table


def raster():
    import rasterio

    side, cell = 600, 30
    rows, columns = np.indices((side, side)).reshape(2, -1)
    classes = cover(CORNER + cell * np.column_stack([columns, -rows])).astype(np.uint8)
    transform = rasterio.Affine(cell, 0, CORNER[0], 0, -cell, CORNER[1])
    with rasterio.open("cover.tif", "w", "GTiff", side, side, 1, CRS, transform, "uint8") as file:
        file.write(classes.reshape(side, side), 1)
    travel = {"depot": (CORNER + np.array([9000, -9000])).tolist(), "price_per_km": 2}
    cost = {"observation": 10, "occasion": 50}
    return with_scenarios(
        landscape({"file": "cover.tif"}, budget=2000, cost=cost, travel=travel), 3
    )


def panel():
    scattered("sites.csv", 20_000, 12_000)
    old = scattered("old.csv", 40, 12_000)
    old.assign(sample="T" + old["class"].astype(str), time=-30).to_csv("old.csv", index=False)
    sites = {"file": "sites.csv", "crs": CRS, "min_distance": 300}
    cost = {"site": 20, "observation": 3, "occasion": 40}
    return landscape(sites, budget=3000, layout="panel", cost=cost, existing="old.csv")


def million():
    scattered("sites.csv", 1_000_000, 40_000)
    return landscape({"file": "sites.csv", "crs": CRS}, budget=2000)


CASES = {
    "paper": lambda: PROBLEMS["paper-panel"],
    "panel": panel,  # 20,000 sites, with spacing and existing data
    "raster": raster,  # 360,000 cells, with travel and three scenarios
    "million": million,  # sites from a CSV file, and 2,000 observations
}
PILOTS = {
    "paper": lambda: simulated_pilot(exponential(12, 0.15), 70, 1, np.random.default_rng(0)),
    "million": lambda: scattered_pilot(10_000, 300).rename(columns={"east": "kind"}),
}


def functions(case, clock):
    def call(name, *arguments, **options):
        return clock(f"`{name}`", getattr(designopt, name), *arguments, **options)

    problem = call("load_problem", "problem.toml")
    design = call("solve", problem, time_limit=SEARCH).design
    clock("`evaluate`, all figures", lambda: designopt.evaluate(problem, design).as_dict())
    evaluation = designopt.evaluate(problem, design)
    for name in "aeer_floor", "simulate", "Evaluator", "design_table", "reserve_sites":
        call(name, problem, design)
    values = np.random.default_rng(0).standard_normal
    call("train", problem, design, values(len(design)), values(len(problem.existing)))
    call("write_design", problem, design, "design.csv")
    call("read_design", problem, "design.csv")
    call("save_map", evaluation, "map.png")
    for suffix in FORMATS:
        if problem.sites.frame.crs or suffix not in ("geojson", "kml", "gpx"):
            reserves = 3 * (suffix == "csv")  # they cost the same in every format
            export = partial(designopt.export, reserves=reserves)
            label = f"`export` {suffix}{', with reserves' if reserves else ''}"
            clock(label, export, problem, design, f"export.{suffix}")
    call("write_report", problem, design, "report.html", searches=False)
    call("save_chart", call("compare", problem, time_limit=EACH, draws=DRAWS), "chart.png")
    call("frontier", problem, time_limit=EACH, points=POINTS)
    if case in PILOTS:
        fit = call("fit_pilot", "pilot.csv", "z", "kind=0", crs="planar")
        call("write_problem", fit, "fitted.toml")
        call("save_variograms", fit, "variograms.png")


def commands(case):
    design = "problem.toml run/design.csv"
    lines = [
        f"search problem.toml --time-limit {SEARCH} --out run",
        f"evaluate {design}",
        f"simulate {design}",
        f"export {design} --to crew.xlsx",
        f"report {design} --to page.html --no-searches",
    ]
    if case == "paper":
        lines += [
            "--help",
            "init new.toml",
            f"compare problem.toml --time-limit {EACH} --draws {DRAWS}",
            f"frontier problem.toml --time-limit {EACH} --points {POINTS}",
        ]
    if case in PILOTS:
        lines.append("fit pilot.csv --value z --label kind=0 --crs planar")
    return [line.split() for line in lines]


def column(case, interfaces):
    """One problem's timings, by the name of the job."""
    cells = {}

    def note(job, text):
        cells[job] = text
        print(f"{case}: {job} {text}", file=sys.stderr)

    def clock(job, function, *arguments, **options):
        seconds, outcome = measure.timed(function, *arguments, **options)
        note(job, f"{seconds:.3f}")
        return outcome

    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        measure.write_keys(CASES[case](), Path())
        if case in PILOTS:
            PILOTS[case]().to_csv("pilot.csv", index=False)
        if "python" in interfaces:
            functions(case, clock)
        for line in commands(case) if "cli" in interfaces else []:
            process = measure.command(*line)
            note(f"`designopt {line[0]}`", f"{process.seconds:.2f} ({process.megabytes:,.0f} MB)")
    return cells


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--from", dest="interface", choices=["python", "cli"])
    options = parser.parse_args()
    measure.warm_up()
    for name in designopt.__all__:
        getattr(designopt, name)  # imports count in the commands' times, not in the functions'
    interfaces = [options.interface] if options.interface else ["python", "cli"]
    columns = {case: column(case, interfaces) for case in options.only}
    measure.heading(
        f"Seconds; commands as whole processes. A search has {SEARCH} s. Comparisons ({DRAWS} "
        f"draws) and frontiers ({POINTS} points) have {EACH} s a search; reports have none.",
        *("Job", *columns),
    )
    jobs = {job for cells in columns.values() for job in cells}
    for job in sorted(jobs, key=lambda job: ("designopt" in job, job.lower())):
        measure.row(job, *(cells.get(job, "") for cells in columns.values()))


if __name__ == "__main__":
    main()
