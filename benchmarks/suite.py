"""Gaps to the best known designs of a folder that holds NAME.toml and best/NAME.csv."""

import argparse
import json
import tempfile
from pathlib import Path
from statistics import median

import designopt
from benchmarks import measure

LIMITS = {"twins": 0.4, "campaign": 5, "stations": 5, "region": 10, "province": 10, "nation": 60}
LIMITS |= {"campaign-here": 5, "habitats": 5, "region-here": 10, "landscape": 10}
USUAL_LIMIT = 1
LARGE = 1_000_000  # candidates from which each search is a whole process


def search(path, problem, limit, seed, method):
    """A search's figures, and its process where it had one."""
    if len(problem.sites) * len(problem.times) < LARGE:
        return designopt.solve(problem, time_limit=limit, seed=seed, method=method).as_dict(), None
    with tempfile.TemporaryDirectory() as folder:
        options = "--time-limit", limit, "--seed", seed, "--method", method, "--json"
        process = measure.command("search", path.resolve(), *options, folder=folder)
    return json.loads(process.output), process


def report(path, limit, seeds, method):
    problem = designopt.load_problem(path)
    known = designopt.read_design(problem, path.parent / "best" / f"{path.stem}.csv")
    best = designopt.evaluate(problem, known).aeer
    runs = [search(path, problem, limit, seed, method) for seed in range(seeds)]
    results, processes = zip(*runs, strict=True)
    if broken := [rule for result in results for rule in result["broken"]]:
        raise RuntimeError(f"{path.stem}: {broken}")
    gaps = [result["aeer"] / best - 1 for result in results]
    measure.row(
        path.stem,
        f"{limit:g}",
        seeds,
        f"{best:.6g}",
        f"{max(gaps):+.3%}",
        f"{median(gaps):+.3%}",
        f"{median(result['gap_to_floor'] for result in results):.1%}",
        f"{min(min(result['ess']) for result in results):,.3f}",
        f"{max(each.seconds for each in processes):.1f}" if processes[0] else "",
        f"{max(each.megabytes for each in processes):,.0f}" if processes[0] else "",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", metavar="NAME")
    parser.add_argument("--seeds", type=int, help="by default 10 at 1 s or less, 3 at 5 s, else 1")
    parser.add_argument("--time-limit", type=float, help="by default, each problem's target")
    parser.add_argument("--method", default="auto")
    options = parser.parse_args()
    names = options.only or sorted(path.stem for path in options.folder.glob("*.toml"))
    measure.warm_up()
    measure.heading(
        f"AEER above the best known, by method {options.method}",
        *("Problem", "Limit (s)", "Seeds", "Best known", "Worst gap", "Median gap", "Gap to floor"),
        *("Least c", "Whole command (s)", "Peak MB"),
    )
    for name in sorted(names, key=lambda name: LIMITS.get(name, USUAL_LIMIT)):
        limit = options.time_limit or LIMITS.get(name, USUAL_LIMIT)
        seeds = options.seeds or (10 if limit <= 1 else 3 if limit <= 5 else 1)
        report(options.folder / f"{name}.toml", limit, seeds, options.method)


if __name__ == "__main__":
    main()
