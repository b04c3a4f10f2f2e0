"""How well, and how fast, pilots are fitted.

    python -m benchmarks.pilots [DATA] [--pilots 100] [--only coverage|terms|speed|large]

`coverage`, `terms` and `large` use simulated pilots. `speed` needs a DATA folder with meuse/,
irish_wind/ and de_pm10/, from R's sp and gstat, and the class maps and imagery of scenes/.
"""

import argparse
import resource
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.promises import german_pm10
from designopt import Correlation, Factor, Term, fit_pilot, fit_rasters

MEANS, SIGMA = (12.4, 10.0), 2.0
SCENES = "indian-pines", "north-carolina", "zion"


def exponential(space, nugget, time=None, site_effect=0.0):
    in_time = time and Factor("exponential", time)
    return Correlation(Factor("exponential", space), in_time, nugget, site_effect)


def plus(model, share, space=None, time=None, period=None):
    in_time = Factor("periodic", period) if period else time and Factor("exponential", time)
    return replace(model, terms=(Term(share, space and Factor("exponential", space), in_time),))


# name: the truth, sites a class in a square of 100, times, and the options of the fit
SHARED = {"model": "exponential", "shared": True}
STATIONS = exponential(15, 0.1, 3)
COVERAGE = {
    "70 sites, range 12, shared": (exponential(12, 0.15), 70, 1, SHARED),
    "50 sites, range 40, per class": (exponential(40, 0.1), 50, 1, {"model": "exponential"}),
    "20 sites, range 20, shared": (exponential(20, 0.2), 20, 1, SHARED),
    "8 stations x 40 times, gaps": (exponential(30, 0.1, 3, 0.15), 8, 40, SHARED),
}
TERMS = {
    "nested": (plus(exponential(1.5, 0.05), 0.35, space=20), 800, 1, SHARED),
    "date_effect": (replace(STATIONS, date_effect=0.25), 12, 30, SHARED),
    "cycle": (plus(STATIONS, 0.25, period=13), 5, 70, SHARED),
    "pattern": (plus(STATIONS, 0.35, space=25), 25, 24, SHARED),
}


def simulated_pilot(model, sites, times, random):
    parts = []
    for index, mean in enumerate(MEANS):
        xy = np.repeat(random.uniform(0, 100, (sites, 2)), times, axis=0)
        when = np.tile(np.arange(float(times)), sites)
        noise = np.linalg.cholesky(model.matrix(xy, when)) @ random.standard_normal(len(when))
        columns = {"x": xy[:, 0], "y": xy[:, 1], "t": when, "z": mean + SIGMA * noise}
        parts.append(pd.DataFrame(columns).assign(kind=index))
    return pd.concat(parts).sample(frac=0.85 if times > 1 else 1, random_state=random)


def truths(model, term):
    """The true parameters under the keys of a fit's intervals."""
    found = {"space.range": model.space.range, "nugget": model.nugget}
    found |= {"time.range": model.time.range} if model.time else {}
    found |= {
        key: share for key in ("site_effect", "date_effect") if (share := getattr(model, key))
    }
    for own in model.terms:
        found[f"{term}.share"] = own.share
        found |= {f"{term}.space.range": own.space.range} if own.space else {}
        found |= {f"{term}.period": own.time.range} if own.time else {}
    classes = {"delta": (MEANS[0] - MEANS[1]) / SIGMA, "sigma": SIGMA, "T1.mean": MEANS[0]}
    return classes | {f"T1.{key}": value for key, value in found.items()}


def coverage(cases, pilots):
    """Shares: of the 95% intervals that hold the truth, and of terms and alarms."""
    for name, (model, sites, times, options) in cases.items():
        random, hits = np.random.default_rng(0), defaultdict(list)
        known = truths(model, name)
        for _ in range(pilots):
            frame = simulated_pilot(model, sites, times, random)
            asked = {"time": "t", "crs": "planar", "classify": "elsewhere"} | options
            fit = fit_pilot(frame, "z", "kind=0", **asked)
            terms = set(fit.families[0].terms)
            hits["found"].append(name not in TERMS or name in terms)
            hits["needless terms"].append(bool(terms - {name, "site_effect"}))
            hits["alarms"] += [check.contradicted for check in fit.assumptions.values()]
            for key in (key for key in known if key in fit.intervals and hits["found"][-1]):
                hits[key].append(fit.intervals[key][0] <= known[key] <= fit.intervals[key][1])
        shares = (f"{key.removeprefix('T1.')} {np.mean(own):.2f}" for key, own in hits.items())
        print(f"{name}, {pilots} pilots:", ", ".join(shares), flush=True)


def among_cases(pilots):
    """The same for the default setting, with 40 of each class's 400 candidates as the pilot."""
    random, hits = np.random.default_rng(0), defaultdict(list)
    for _ in range(pilots):
        ground = simulated_pilot(exponential(12, 0.15), 400, 1, random)
        means, spreads = (ground.groupby("kind").z.agg(each) for each in ("mean", "var"))
        sigma = spreads.mean() ** 0.5
        known = {"delta": abs(means[0] - means[1]) / sigma, "sigma": sigma, "T1.mean": means[0]}
        pilot = ground.groupby("kind").head(40)
        fit = fit_pilot(pilot, "z", "kind=0", sites=ground, crs="planar", **SHARED)
        for key, truth in known.items():
            hits[key].append(fit.intervals[key][0] <= truth <= fit.intervals[key][1])
    shares = (f"{key.removeprefix('T1.')} {np.mean(own):.2f}" for key, own in hits.items())
    print(f"among the cases, {pilots} pilots:", ", ".join(shares), flush=True)


def irregular_pilot(sites, size=300_000, waves=300):
    """Random visits to sites in a square of 1,000, over 1,000 days, as a sum of random waves.

    The ranges are 30 and 10, and the nugget is 0.2.
    """
    random = np.random.default_rng(0)
    xy = random.uniform(0, 1000, (sites, 2))[random.permutation(size) % sites]
    when = random.uniform(0, 1000, size)
    z = np.sqrt(0.2) * random.standard_normal(size) + (east := xy[:, 0] > 500)
    for _ in range(waves):
        number = random.standard_normal(2) / abs(random.standard_normal()) / 30
        phase = xy @ number + when * random.standard_cauchy() / 10 + random.uniform(0, 2 * np.pi)
        z += np.sqrt(1.6 / waves) * np.cos(phase)
    return pd.DataFrame({"x": xy[:, 0], "y": xy[:, 1], "t": when, "z": z, "east": east.astype(int)})


def timed(name, fitter, *arguments, **options):
    clock, processor = time.perf_counter(), time.process_time()
    fit = fitter(*arguments, **options)
    print(
        f"{name}: {len(fit.pilot):,} values, {time.perf_counter() - clock:.1f} s "
        f"({time.process_time() - processor:.1f} s CPU), "
        f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB at most so far",
        flush=True,
    )
    return fit


def large():
    for sites in 300_000, 2000, 200:
        fit = timed(f"{sites:,} sites", fit_pilot, irregular_pilot(sites), "z", "east=1", time="t")
        keys = "T1.space.range", "T1.time.range", "T1.nugget"
        print("   ", fit.model, *(f"{key} {fit.estimates[key]:.3g}" for key in keys))


def speed(data):
    timed("Meuse", fit_pilot, data / "meuse/samples.csv", "zinc", "ffreq=1", log=True)
    for scene in SCENES:
        rasters = (data / "scenes" / scene / name for name in ("classes.tif", "features.tif"))
        timed(scene, fit_rasters, *rasters)
    wind = {"time": "date", "stations": data / "irish_wind/stations.csv", "crs": 4326}
    timed("Irish wind", fit_pilot, data / "irish_wind/daily_knots.csv", "wind", "setting", **wind)
    daily, stations = german_pm10(data)
    options = {"log": True, "time": "date", "stations": stations, "crs": 32632}
    fit = timed("German PM10", fit_pilot, daily, "pm10", "height", **options)
    for name, part, model in zip(
        fit.survey.names, fit.pilot.classes, fit.correlations, strict=True
    ):
        levels = np.bincount(part.site, part.values[:, 0]) / np.bincount(part.site)
        lasting = sum(term.share for term in model.summands if term.time is None)
        own = levels.var(ddof=1) / part.values.var()
        print(f"    {name}: a lasting share of {lasting:.2f}; the stations' means hold {own:.2f}")
    ratios = fit.assumptions["matching_variograms"].figures["fitted_over_observed"].values()
    print(f"    fitted over empirical variograms: {min(ratios):.2f} to {max(ratios):.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument("--pilots", type=int, default=100, help="simulated for each case")
    parser.add_argument("--only", choices=["coverage", "terms", "speed", "large"])
    options = parser.parse_args()
    if options.only == "speed" and not options.data:
        parser.error("speed needs the data folder")
    if options.only in (None, "large"):
        large()
    if options.only in (None, "speed") and options.data:
        speed(options.data)
    if options.only in (None, "coverage"):
        coverage(COVERAGE, options.pilots)
        among_cases(options.pilots)
    if options.only in (None, "terms"):
        coverage(TERMS, options.pilots)


if __name__ == "__main__":
    main()
