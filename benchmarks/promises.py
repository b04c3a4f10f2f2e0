"""Does a campaign deliver the information that its fitted model promises?

    python -m benchmarks.promises DATA [--only wind|pm10|ndvi]

DATA holds irish_wind/ and de_pm10/, from R's gstat, and scenes/slovenia-ndvi/, from eo-learn.

The score. A design promises each class an effective size c: the squared error of its weighted mean
about the mean of the cases should be the variance among the cases over c. The design is carried
out on values that the fit has not seen, from every possible first day. The size delivered is the
mean variance among the cases over the mean squared error, and the score is that over c.

However many days are replayed, a design's few stations hold one draw of the lasting offsets. So
the score averages over every way of dealing the class's offsets to its stations. The figure in
brackets leaves them as they fell.

The NDVI scene has 29 irregular dates, which cannot be shifted. There the errors are pooled over
classes, pilots and seeds, and the fit has seen under 1% of the cells.
"""

import argparse
from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

import designopt
from designopt import Prices, Target, Times

YEAR = 365
# The days on which one may observe, and those to be classified. None: as `fit` writes them.
CAMPAIGNS = (None, None), (YEAR, YEAR), (90, YEAR), (90, 90)
BUDGETS = 100, 200
STATION = Prices(observation=1, site=10)
NDVI_CLASSES = 2, 3, 4, 8  # the fifth has 11 cells
NDVI_PILOTS, NDVI_SEEDS, NDVI_CELLS = 4, 5, 20


def planned(fit, days, target, budget):
    problem = replace(fit.problem(budget), prices=STATION)
    if days:
        first = problem.times.values[0]
        times = replace(problem.times, values=first + np.arange(days))
        problem = replace(problem, times=times, target=Target(times=first + np.arange(target)))
    return designopt.solve(problem, time_limit=1)


def score(result, index, record, wrap):
    """Delivered over promised, with the offsets dealt every way and as they fell.

    `record` is days by candidates. With `wrap`, its first day follows its last.
    """
    problem, rows = result.problem, result.design.sample == index
    stations = np.flatnonzero(problem.regions[index])
    values, first = record[:, stations], problem.times.values[0]
    station = np.searchsorted(stations, problem.sites.locate(result.design.xy[rows]))
    observed, cases = (
        np.rint(times - first).astype(int)
        for times in (result.design.time[rows], problem.cases[index].times)
    )
    starts = np.arange(len(values) - (0 if wrap else max(observed.max(), cases.max())))
    levels, weights = np.nanmean(values, axis=0), result.weights[rows]
    anomalies = np.nan_to_num(values - levels)  # a gap holds its station's mean
    in_time = anomalies[(starts[:, None] + observed) % len(values), station] @ weights
    windows = (starts[:, None] + cases) % len(values)
    in_time -= anomalies.mean(axis=1)[windows].mean(axis=1)
    filled = anomalies + levels
    moments = [(filled**power).mean(axis=1)[windows].mean(axis=1) for power in (1, 2)]
    variance = np.mean(moments[1] - moments[0] ** 2)
    contrast = np.bincount(station, weights, len(stations)) - 1 / len(stations)
    dealt = np.mean(in_time**2) + levels.var(ddof=1) * contrast @ contrast
    fell = np.mean((in_time + contrast @ levels) ** 2)
    return variance / dealt / result.ess[index], variance / fell / result.ess[index]


def replay(title, fit, record, wrap=False):
    """`record` has a row for each day and a column for each of the candidates' codes."""
    print(f"\n{title}: {fit.model}")
    print("| Days | Classified | Budget | Stations | Promised | Delivered over promised |")
    record = record[list(fit.survey.candidates.sites.ids)].to_numpy()
    for days, target in CAMPAIGNS:
        for budget in BUDGETS:
            result = planned(fit, days, target, budget)
            scores = [score(result, index, record, wrap) for index in range(2)]
            cells = [
                f"{days or 'as written'} | {target or 'as written'} | {budget}",
                "{}, {}".format(*result.counts["n_sites"]),
                "{:.1f}, {:.1f}".format(*result.ess),
                ", ".join("{:.2f} ({:.2f})".format(*pair) for pair in scores),
            ]
            print("|", " | ".join(cells), "|", flush=True)


def wind(data):
    """Fit one half of the years, with the seasons left in, and replay the other."""
    record = pd.read_csv(data / "irish_wind/daily_knots.csv")
    stations = pd.read_csv(data / "irish_wind/stations.csv")
    for name, half in ("1961-69", record.date < "1970"), ("1970-78", record.date >= "1970"):
        options = {"time": "date", "stations": stations, "crs": "EPSG:4326"}
        fit = designopt.fit_pilot(record[half], "wind", "setting", **options)
        replay(f"Irish wind, coastal and inland, fitted on {name}", fit, record[~half])


def german_pm10(data):
    """Daily values above zero, and their stations; the high ones lie above 300 m."""
    daily = pd.read_csv(data / "de_pm10/daily.csv")
    stations = pd.read_csv(data / "de_pm10/stations.csv")
    height = np.where(stations.altitude_m > 300, "high", "low")
    return daily[daily.pm10 > 0], stations.assign(height=height)


def pm10(data):
    """Fit every other station, and replay the rest of those that have 90% of the days."""
    daily, stations = german_pm10(data)
    record = np.log(daily.pivot(index="date", columns="code", values="pm10"))
    for half in range(2):
        seen, unseen = stations[half::2], stations[1 - half :: 2]
        unseen = unseen[record[unseen.code].notna().mean().to_numpy() >= 0.9]
        options = {"time": "date", "stations": seen, "sites": unseen, "crs": "EPSG:32632"}
        pilot = daily[daily.code.isin(seen.code)]
        fit = designopt.fit_pilot(pilot, "pm10", "height", log=True, **options)
        replay(f"German log PM10, high and low, half {half + 1}", fit, record, wrap=True)


def slovenia(data):
    """The cells of the larger classes, the dates as days, and the NDVI as cells by dates."""
    import rasterio

    folder = data / "scenes/slovenia-ndvi"
    with rasterio.open(folder / "classes.tif") as raster:
        classes = raster.read(1)
        rows, columns = np.nonzero(np.isin(classes, NDVI_CLASSES))
        x, y = raster.xy(rows, columns)
    days, values = [], []
    for path in sorted(folder.glob("features-*.tif")):
        days.append((date.fromisoformat(path.stem[-10:]) - date(1970, 1, 1)).days)
        with rasterio.open(path) as raster:
            values.append(raster.read(1)[rows, columns] / 1e4)
    cells = pd.DataFrame({"x": x, "y": y, "cover": classes[rows, columns]})
    return cells, np.array(days, float), np.transpose(values)


def ndvi(data):
    cells, days, values = slovenia(data)
    summer = days[(days >= days[-12]) & (days < days[-12] + 90)]
    campaigns = {"any date": days, "90 days of one summer": summer}
    errors = {name: [] for name in campaigns}
    for pilot in range(NDVI_PILOTS):
        rows = cells.groupby("cover").sample(NDVI_CELLS, random_state=pilot).index.to_numpy()
        frame = cells.loc[rows.repeat(len(days))].assign(ndvi=values[rows].ravel())
        frame["date"] = pd.to_datetime(np.tile(days, len(rows)), unit="D")
        fit = designopt.fit_pilot(frame, "ndvi", "cover", time="date", sites=cells, crs=32633)
        whole = replace(fit.problem(120), prices=Prices(occasion=5), target=Target(times=days))
        for name, open_days in campaigns.items():
            problem = replace(whole, times=Times(open_days))
            for seed in range(NDVI_SEEDS):
                result = designopt.solve(problem, time_limit=0.5, seed=seed)
                design = result.design
                seen = values[problem.sites.locate(design.xy), np.searchsorted(days, design.time)]
                means = np.bincount(design.sample, result.weights * seen)
                errors[name] += [
                    size * (mean - values[region].mean()) ** 2 / values[region].var()
                    for size, mean, region in zip(result.ess, means, problem.regions, strict=True)
                ]
    print("\nSlovenian NDVI, four classes, to be classified at all 29 dates")
    for name, found in errors.items():
        by_class = 1 / np.reshape(found, (-1, len(NDVI_CLASSES))).mean(axis=0)
        print(f"| {name} | {1 / np.mean(found):.2f} | by class: {by_class.round(2)} |")


def main():
    replays = {"wind": wind, "pm10": pm10, "ndvi": ndvi}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=replays)
    options = parser.parse_args()
    for name in [options.only] if options.only else replays:
        replays[name](options.data)


if __name__ == "__main__":
    main()
