"""How well, and how fast, pilots are fitted.

    python -m benchmarks.pilots [DATA] [--pilots 200] [--only coverage|speed|replay]

Coverage and one timing use simulated pilots. The rest needs a DATA folder with meuse/samples.csv,
irish_wind/{stations,daily_knots}.csv and de_pm10/{stations,daily}.csv: R's sp and gstat data sets.
"""

import argparse
import tempfile
import time
import tomllib
from collections import defaultdict
from operator import attrgetter
from pathlib import Path

import numpy as np
import pandas as pd

import designopt
from designopt import Correlation, Factor, fit_pilot

MEANS, SIGMA = (12.4, 10.0), 2.0
COLUMNS = "delta", "sigma", "T1.mean", "T1.space.range", "T1.time.range", "T1.nugget"
COLUMNS += ("T1.site_effect",)


def exponential(space, nugget, time=None, site_effect=0.0):
    in_time = time and Factor("exponential", time)
    return Correlation(Factor("exponential", space), in_time, nugget, site_effect)


# name: the truth, sites a class in a square of 100, times, and the options of the fit
SHARED = {"model": "exponential", "shared": True}
CASES = {
    "70 sites, range 12, shared": (exponential(12, 0.15), 70, 1, SHARED),
    "50 sites, range 40, per class": (exponential(40, 0.1), 50, 1, {"model": "exponential"}),
    "20 sites, range 20, shared": (exponential(20, 0.2), 20, 1, SHARED),
    "70 sites, range 12, family chosen": (exponential(12, 0.15), 70, 1, {"shared": True}),
    "8 stations x 60 times, gaps": (exponential(30, 0.1, 3, 0.15), 8, 60, SHARED),
    "1,200 sites, range 10, shared": (exponential(10, 0.2), 1200, 1, SHARED),
}
WIND = {"value": "wind", "label": "setting=coastal", "time": "date", "crs": "EPSG:4326"}
SETTINGS = "coastal", "inland"
# days (None: the times that `fit` writes), budget (10 a station and 1 an observation), and a change
CAMPAIGNS = [(days, budget, "") for days in (None, 365, 90) for budget in (100, 200)]
CAMPAIGNS += [(90, 100, "seasons removed"), (90, 200, "seasons removed")]
CAMPAIGNS += [(365, 100, "no site effect"), (90, 200, "no site effect")]


def simulated_pilot(model, sites, times, random):
    parts = []
    for index, mean in enumerate(MEANS):
        xy = np.repeat(random.uniform(0, 100, (sites, 2)), times, axis=0)
        when = np.tile(np.arange(float(times)), sites)
        noise = np.linalg.cholesky(model.matrix(xy, when)) @ random.standard_normal(len(when))
        columns = {"x": xy[:, 0], "y": xy[:, 1], "t": when, "z": mean + SIGMA * noise}
        parts.append(pd.DataFrame(columns).assign(kind=index))
    return pd.concat(parts).sample(frac=0.85 if times > 1 else 1, random_state=random)


def coverage(pilots):
    print("Share of 95% intervals that hold the truth; last, of checks that raise a false alarm")
    print(
        f"{'':36}{'pilots':>7}", *(f"{key.removeprefix('T1.'):>11}" for key in COLUMNS), " alarms"
    )
    for name, (model, sites, times, options) in CASES.items():
        random, hits = np.random.default_rng(0), defaultdict(list)
        known = {"delta": (MEANS[0] - MEANS[1]) / SIGMA, "sigma": SIGMA, "T1.mean": MEANS[0]}
        count = pilots if sites * times < 200 else max(pilots // 2, 1)
        for _ in range(count):
            frame = simulated_pilot(model, sites, times, random)
            fit = fit_pilot(frame, "z", "kind=0", time="t", crs="planar", **options)
            for key in set(COLUMNS) & set(fit.intervals):
                if "range" not in key or "model" in options:  # families' ranges differ in meaning
                    truth = known.get(key) or attrgetter(key.removeprefix("T1."))(model)
                    hits[key].append(fit.intervals[key][0] <= truth <= fit.intervals[key][1])
            hits["alarms"] += [check.contradicted for check in fit.assumptions.values()]
        shares = [f"{np.mean(hits[key]):.3f}" if hits[key] else "" for key in (*COLUMNS, "alarms")]
        print(f"{name:36}{count:7}", *(f"{share:>11}" for share in shares), flush=True)


def scattered_pilot(size=30_000, waves=2000):
    """An exponential field of range 30 and nugget 0.2, as a sum of random waves."""
    random = np.random.default_rng(0)
    xy = random.uniform(0, 1000, (size, 2))
    numbers = random.standard_normal((waves, 2)) / np.abs(random.standard_normal((waves, 1))) / 30
    field = sum(np.cos(xy @ number + random.uniform(0, 2 * np.pi)) for number in numbers)
    z = np.sqrt(1.6 / waves) * field + np.sqrt(0.2) * random.standard_normal(size)
    east = xy[:, 0] > 500
    return pd.DataFrame({"x": xy[:, 0], "y": xy[:, 1], "z": z + east, "east": east.astype(int)})


def irish_wind(data):
    days = pd.read_csv(data / "irish_wind/daily_knots.csv")
    stations = pd.read_csv(data / "irish_wind/stations.csv")[["code", "lon", "lat", "setting"]]
    return days.melt("date", var_name="code", value_name="wind").merge(stations)


def speed(data):
    jobs = {"30,000 scattered sites": (scattered_pilot(), {"value": "z", "label": "east=1"})}
    if data:
        zinc = {"value": "zinc", "label": "ffreq=1", "log": True}
        pm10 = pd.read_csv(data / "de_pm10/daily.csv")
        pm10 = pm10.merge(pd.read_csv(data / "de_pm10/stations.csv"))
        pm10 = pm10.assign(root=np.sqrt(pm10.pm10), high=pm10.altitude_m > 300)
        jobs |= {
            "Meuse, exponential, shared": (data / "meuse/samples.csv", zinc | SHARED),
            "Meuse": (data / "meuse/samples.csv", zinc),
            "Irish wind": (irish_wind(data), WIND),
            "German PM10": (pm10, {"value": "root", "label": "high=True", "time": "date"}),
        }
    for name, (source, options) in jobs.items():
        clock, processor = time.perf_counter(), time.process_time()
        fit = fit_pilot(source, **options)
        print(
            f"{name:28}{len(fit.pilot):7,} values {time.perf_counter() - clock:5.1f} s "
            f"({time.process_time() - processor:.1f} s CPU)  Delta {fit.delta:.2f}, range "
            f"{fit.correlations[0].space.range:,.0f}, {fit.model}",
            flush=True,
        )


def delivered(result, record, index, resamples=4000):
    """A class's variance over the mean squared error of its estimated mean.

    The design is carried out from every day of the record. Returns that size, the ends of its 95%
    interval, and the size if the truth is taken to be the plain average of the record.

    That last one flatters: a design holds up to all of the stations that make the average, and
    its few lasting offsets are one draw, however many days it is replayed. So the size proper
    takes the error in time from the replay, and that of the stations from their means' variance.
    """
    series = record[record.setting == SETTINGS[index]].pivot(
        index="date", columns=["lon", "lat"], values="wind"
    )
    values, rows = series.to_numpy(), result.design.sample == index
    station = series.columns.get_indexer(list(map(tuple, result.design.xy[rows])))
    days = np.rint(result.problem.times.values).astype(int)
    day, weights = np.rint(result.design.time[rows]).astype(int) - days[0], result.weights[rows]
    starts = np.arange(len(values) - np.ptp(days))[:, None]
    estimates, levels = values[starts + day, station] @ weights, values.mean(axis=0)
    in_time = (estimates - levels[station] @ weights) ** 2
    lasting = levels.var(ddof=1) * np.sum(np.bincount(station, weights) ** 2)
    random, freedom = np.random.default_rng(0), len(levels) - 1
    years = [year.mean() for year in np.array_split(in_time, round(len(in_time) / 365))]
    errors = random.choice(years, (resamples, len(years))).mean(axis=1)
    errors += lasting * freedom / random.chisquare(freedom, resamples)
    plain = np.mean((estimates - values.mean()) ** 2)
    squares = [in_time.mean() + lasting, *np.quantile(errors, [0.975, 0.025]), plain]
    return values.var() / np.array(squares)


def plan(fit, days, budget, site_effect):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "problem.toml"
        designopt.write_problem(fit, path)
        keys = tomllib.loads(path.read_text(encoding="utf-8"))
        keys["times"] |= {"step": 1, "count": days} if days else {}
        keys |= {"budget": budget, "cost": {"observation": 1, "site": 10}}
        for case in [] if site_effect else [keys, *keys["scenario"]]:
            for sample in case["T1"], case["T2"]:
                sample["nugget"] += sample.pop("site_effect")
        return designopt.solve(designopt.load_problem(keys, folder=folder))


def without_seasons(wind, known):
    """The record less each class's yearly sine wave, as fitted to the `known` rows alone."""
    angles = 2 * np.pi * pd.to_datetime(wind.date).dt.day_of_year.to_numpy() / 365.25
    waves, values = np.column_stack([np.cos(angles), np.sin(angles)]), wind.wind.to_numpy().copy()
    for setting in SETTINGS:
        own = (wind.setting == setting).to_numpy()
        seen = own & known.to_numpy()
        values[own] -= waves[own] @ np.linalg.lstsq(waves[seen], values[seen])[0]
    return wind.assign(wind=values)


def replay(data):
    print("Irish wind, coastal and inland: designs planned on one half and replayed on the other")
    print("| Fitted on | Days | Budget | Change | Stations | Promised | Delivered (95%) | Plain |")
    wind = irish_wind(data)
    for name, half in ("1961-69", wind.date < "1970"), ("1970-78", wind.date >= "1970"):
        records = wind, without_seasons(wind, half)
        fitted = [(record, fit_pilot(record[half], **WIND)) for record in records]
        for days, budget, change in CAMPAIGNS:
            record, fit = fitted[change == "seasons removed"]
            result = plan(fit, days, budget, site_effect=change != "no site effect")
            sizes = [delivered(result, record[~half], index) for index in range(2)]
            cells = [
                f"{name} | {days or 'as written'} | {budget} | {change}",
                "{}, {}".format(*result.counts["n_sites"]),
                "{:.1f}, {:.1f}".format(*result.ess),
                ", ".join("{:.1f} ({:.0f} to {:.0f})".format(*size[:3]) for size in sizes),
                ", ".join(f"{size[3]:.1f}" for size in sizes),
            ]
            print("|", " | ".join(cells), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument("--pilots", type=int, default=200, help="simulated for each small case")
    parser.add_argument("--only", choices=["coverage", "speed", "replay"])
    options = parser.parse_args()
    if options.only == "replay" and not options.data:
        parser.error("the replay needs the data folder")
    if options.only in (None, "speed"):
        speed(options.data)
    if options.only in (None, "replay") and options.data:
        replay(options.data)
    if options.only in (None, "coverage"):
        coverage(options.pilots)


if __name__ == "__main__":
    main()
