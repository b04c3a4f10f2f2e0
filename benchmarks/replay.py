"""Replay the default route on real scenes, and measure the maps beside conventional designs'.

    python -m benchmarks.replay SCENES [--pilots 24] [--first-pilot 0] [--budgets 40 80 160]
        [--search-seconds 0.5]

Each folder in SCENES that holds classes.tif and features.tif is a scene. Its classes under 1% of
the labelled area are left out. For each pilot of 150 random cells the route is fit, search, train
and classify, with their defaults but for the search's length. Every rule learns from its new
observations alone. The figure is the map's error above that of the linear rule trained on every
cell.

The records go to outputs/benchmarks/replay.csv, from which `benchmarks.replay_picture` draws.
"""

import argparse
import logging
from operator import attrgetter
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

import designopt
from benchmarks import measure
from designopt.comparison.conventional.drawing import Conventional
from designopt.comparison.conventional.kinds import HYPERCUBE, KINDS, USUAL, hypercube_in
from designopt.comparison.ladder import at_budget
from designopt.comparison.measuring import budget_for
from designopt.comparison.truth import KnownGround
from designopt.files.gis.imagery import CellFinder, band_names, band_values
from designopt.files.gis.rasters import open_raster
from designopt.search.tuning import TUNING

RECORDS = measure.PLOTS / "replay.csv"
OURS, COVERAGE = "optimised", "k-means coverage"
PILOT_SIZE, LEAST_SHARE = 150, 0.01
DRAWS = 3  # of each conventional kind, for each pilot and budget
FOREST_CELLS = 10_000  # on which a forest is scored
RIVALS = ("random, by area", USUAL, COVERAGE)  # the other kinds are drawn at the middle budget only


class Scene:
    """The labelled cells: a table of x, y, class and the features."""

    def __init__(self, folder):
        self.name, self.image = folder.name, folder / "features.tif"
        with open_raster(folder / "classes.tif") as raster:
            classes, self.crs = raster.read(1), raster.crs
            row, column = np.nonzero(classes.filled(0))
            xy = raster.places(column, row)
        with open_raster(self.image) as raster:
            self.features, cell = band_names(raster), CellFinder.of(raster, self.crs)(xy)
            values = band_values(raster, list(raster.dataset.indexes)).T[cell]
        cells = pd.DataFrame(np.hstack([xy, values]), columns=["x", "y", *self.features])
        cells = cells.assign(cover=classes.data[row, column])[cell >= 0].dropna()
        self.cells = cells[cells.cover.map(cells.cover.value_counts(normalize=True)) >= LEAST_SHARE]
        self.tested = self.cells.sample(min(FOREST_CELLS, len(self.cells)), random_state=0)

    def problem(self, pilot, budget):
        rows = self.cells.sample(PILOT_SIZE, random_state=pilot)
        sites, crs = self.cells[["x", "y", "cover"]], self.crs or "planar"
        fit = designopt.fit_pilot(rows, self.features, "cover", sites=sites, crs=crs)
        return fit.problem(budget=budget)

    def results(self, problem, design):
        """What the laboratory would send back."""
        return designopt.design_table(problem, design)[["site", "x", "y"]].merge(self.cells)

    def map_error(self, problem, design):
        results = self.results(problem, design)[["site", *self.features]]
        mapped = designopt.train(problem, design, results).predict(self.cells[self.features])
        return np.mean(mapped.astype(float) != self.cells.cover)

    def forest_error(self, problem, design, seed):
        results = self.results(problem, design)
        forest = RandomForestClassifier(random_state=seed)
        forest.fit(results[self.features], results.cover)
        return 1 - forest.score(self.tested[self.features], self.tested.cover)


def replay(scene, pilot, budgets):
    """A record for each map that one pilot leads to."""
    fitted = scene.problem(pilot, budgets[0])
    ground = KnownGround(fitted, designopt.read_truth(fitted, scene.image))
    kinds = KINDS | {HYPERCUBE: hypercube_in(ground.imagery)}

    def record(name, budget, **errors):
        where = {"scene": scene.name, "pilot": pilot, "budget": budget, "design": name}
        return where | errors | {"reference": ground.reference_error}

    # Conventional designs go on to budgets at which they may catch up.
    for budget in *budgets, 2 * budgets[-1], 4 * budgets[-1]:
        problem, own = at_budget(fitted, budget), budget in budgets
        middle = budget == budgets[len(budgets) // 2]
        if own:
            best = designopt.solve(problem, seed=pilot, jobs=1)
            yield record(
                OURS,
                budget,
                ours=scene.map_error(problem, best.design),
                plain=ground.carry_out(best.design)[1],
                forest=scene.forest_error(problem, best.design, pilot),
                forecast=best.expected_error - best.bayes_error if middle else np.nan,
            )
        scale = budget / len(best.design)
        conventional = Conventional(problem, best.design, attrgetter("aeer"), pilot, scale=scale)
        for name in kinds if middle else RIVALS:
            for turn, draw in enumerate(conventional.sample(kinds[name], DRAWS if own else 1)):
                errors = dict(zip(("ours", "plain"), ground.carry_out(draw.design), strict=True))
                if own and not turn and name == USUAL:
                    errors["forest"] = scene.forest_error(problem, draw.design, pilot)
                yield record(name, budget, **errors)


def in_points(records):
    """Errors per 100, those of the linear rules less that of the rule trained on every cell."""
    excess = {name: 100 * (records[name] - records.reference) for name in ("ours", "plain")}
    records = records.assign(**excess, forest=100 * records.forest, forecast=100 * records.forecast)
    return records.assign(used=records.ours.where(records.design == OURS, records.plain))


def by_scene(records, figure):
    """For each design, the mean over pilots on each scene and on all, with its standard error."""
    pilots = records.dropna(subset=figure).groupby(["design", "scene", "pilot"], sort=False)
    scenes = pilots[figure].mean().groupby(["design", "scene"], sort=False)
    means, errors = scenes.mean().unstack(), scenes.sem().unstack()
    means["mean"], errors["mean"] = (
        means.mean(axis=1),
        np.sqrt((errors**2).sum(axis=1)) / errors.shape[1],
    )
    return means.map("{:.2f}".format) + errors.map(" ± {:.2f}".format)


def curves(records, figure):
    """Each design's mean error at each budget, with every scene counting alike."""
    scenes = records.groupby(["design", "budget", "scene"], sort=False)[figure].mean()
    return scenes.groupby(["design", "budget"], sort=False).mean().unstack()


def needed_budgets(records, figure, budget):
    """The budget at which each design does as well as the optimised one does at `budget`."""
    target = curves(records, "ours").loc[OURS, budget]
    rows = curves(records, figure).loc[list(RIVALS)].iterrows()
    return pd.Series({name: budget_for(target, row.dropna().to_dict()) for name, row in rows})


def report(records):
    records = in_points(records)
    budgets = records[records.design == OURS].budget.unique()
    main = records[records.budget == (budget := budgets[len(budgets) // 2])]
    tables = {
        f"Excess error at {budget}, with plain means": by_scene(main, "plain"),
        f"Excess error at {budget}, with our estimator": by_scene(main, "ours"),
        f"Its forecast at {budget}": by_scene(main, "forecast"),
        f"A random forest's error at {budget}": by_scene(main, "forest"),
        "Excess error by budget, conventional designs with plain means": curves(records, "used"),
        "Excess error by budget, all with our estimator": curves(records, "ours"),
        "A random forest's error by budget": curves(records, "forest").dropna(how="all"),
    }
    for figure, means in ("plain", "plain means"), ("ours", "our estimator"):
        parts = [*records.groupby("scene"), ("all", records)]
        tables[f"Budget needed, with {means}, to match the optimised {budget}"] = pd.DataFrame(
            {name: needed_budgets(part, figure, budget) for name, part in parts}, dtype=float
        ).round()
    for title, table in tables.items():
        print(f"\n{title}\n{table.to_string(float_format='{:.2f}'.format, na_rep='-')}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("scenes", type=Path)
    parser.add_argument("--pilots", type=int, default=24)
    parser.add_argument("--first-pilot", type=int, default=0, help="the first pilot's seed")
    parser.add_argument("--budgets", type=int, nargs="+", default=[40, 80, 160])
    parser.add_argument(
        "--search-seconds", type=float, default=0.5, help="0 for the default length"
    )
    options = parser.parse_args()
    if options.search_seconds:  # as counted work, so that the figures repeat on any machine
        TUNING.usual_work = (options.search_seconds * TUNING.work_a_second,) * 2
    logging.disable(logging.WARNING)
    records = []
    for image in sorted(options.scenes.glob("*/features.tif")):
        scene = Scene(image.parent)
        for pilot in range(options.first_pilot, options.first_pilot + options.pilots):
            records += replay(scene, pilot, sorted(options.budgets))
    if not records:
        parser.error(f"no folder in {options.scenes} holds classes.tif and features.tif")
    RECORDS.parent.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(records).to_csv(RECORDS, index=False)
    report(pd.DataFrame(records))


if __name__ == "__main__":
    main()
