"""The tables behind every export: observations, sites, reserves and routes."""

from functools import cached_property

import numpy as np
import pandas as pd

from designopt.assess.evaluation import Evaluation
from designopt.assess.reserves.choosing import find_reserves
from designopt.files.designs import design_table
from designopt.files.exports.attributes import own_columns
from designopt.files.exports.layers import located, printable
from designopt.model.arrays import Ints
from designopt.model.errors import require


class FieldSheets:
    """Places are in the problem's own coordinates, with `lon` and `lat` where it has a CRS."""

    def __init__(self, evaluation: Evaluation, reserves: int = 3, distance: float = 0.0) -> None:
        require(len(evaluation.design), "the design has no observations; add some rows")
        self.evaluation, self.problem = evaluation, evaluation.problem
        self._reserves = find_reserves(evaluation, reserves, distance)

    @property
    def timeless(self) -> bool:
        """Whether all is observed at one time that is no date, so that naming it says nothing."""
        times = self.problem.times
        return (
            times.kind == "number"
            and len(np.union1d(times.values, self.evaluation.design.time)) == 1
        )

    @cached_property
    def own(self) -> pd.DataFrame:
        """The user's own columns, by candidate, for those that are chosen or in reserve."""
        used = np.union1d(self._candidates[self._candidates >= 0], self._reserves.site)
        return own_columns(self.problem.sites, used)

    def _described(self, table: pd.DataFrame, candidates: Ints) -> pd.DataFrame:
        """With lon/lat and the candidates' own columns, which are blank at any other place."""
        own = self.own.reindex(candidates).set_axis(table.index)
        return pd.concat([located(self.problem.sites.frame, table), own], axis=1)

    @cached_property
    def _candidates(self) -> Ints:
        return self.problem.sites.locate(self.evaluation.design.xy)

    @cached_property
    def observations(self) -> pd.DataFrame:
        """The design, row for row."""
        table = design_table(self.problem, self.evaluation.design, self.evaluation.weights)
        table[["site", "name"]] = table[["site", "name"]].map(printable)
        return self._described(table, self._candidates)

    @cached_property
    def site_rows(self) -> list[Ints]:
        """The design's rows at each of `sites`, in order of time."""
        design = self.evaluation.design
        rows = np.lexsort([design.time, design.xy[:, 1], design.xy[:, 0], design.sample])
        keys = np.column_stack([design.sample, design.xy])[rows]
        return np.split(rows, 1 + np.flatnonzero(np.diff(keys, axis=0).any(axis=1)))

    @cached_property
    def site_of_row(self) -> Ints:
        """The row in `sites` of each of the design's."""
        site = np.empty(len(self.evaluation.design), np.int64)
        site[np.concatenate(self.site_rows)] = np.repeat(
            np.arange(len(self.site_rows)), [len(rows) for rows in self.site_rows]
        )
        return site

    @cached_property
    def visits(self) -> list[str]:
        """Each observation's time, and its turn in that day's tour."""
        design = self.evaluation.design
        times = self.problem.times.labels(design.time)
        if design.order is None:
            return times
        return [f"{time} (stop {turn})" for time, turn in zip(times, design.order, strict=True)]

    @cached_property
    def sites(self) -> pd.DataFrame:
        """One row a site, with the sum of its observations' weights."""
        groups, visits = self.site_rows, self.visits
        firsts = [rows[0] for rows in groups]
        table = self.observations.iloc[firsts].reset_index(drop=True)
        table = table[["site", "sample", "name", "x", "y"]].assign(
            visits=[len(rows) for rows in groups],
            times=[", ".join(visits[row] for row in rows) for rows in groups],
            weight=np.bincount(self.site_of_row, self.evaluation.weights),
        )
        return self._described(table, self._candidates[firsts])

    @cached_property
    def reserves(self) -> pd.DataFrame:
        """One row a reserve, indexed by the row in `sites` of the site that it replaces."""
        found = self._reserves
        replaced = self.sites.iloc[self.site_of_row[found.row]]
        table = replaced[["site", "sample", "name"]].rename(columns={"site": "replaces"})
        table = table.assign(
            rank=found.rank,
            site=np.array([printable(id) for id in self.problem.sites.names(found.site)], object),
            x=self.problem.sites.xy[found.site, 0],
            y=self.problem.sites.xy[found.site, 1],
            distance=found.distance,
            aeer_change=found.aeer_change,
            aeer_change_percent=100 * found.aeer_change / (self.evaluation.aeer or 1),
            cost_change=found.cost_change,
        )
        return self._described(table, found.site).sort_index(kind="stable")

    @cached_property
    def observations_with_reserves(self) -> pd.DataFrame:
        """For formats that hold one table: each row's reserves, in columns of their own."""
        table = self.observations.copy()
        wanted = self.reserves.columns.intersection(["site", "x", "y", "lon", "lat", "aeer_change"])
        for rank, reserves in self.reserves.groupby("rank"):
            columns = reserves[wanted].reindex(self.site_of_row).reset_index(drop=True)
            table = table.join(columns.add_prefix(f"reserve_{rank}_"))
        return table

    @cached_property
    def tours(self) -> list[pd.DataFrame]:
        """The rows of `sites` that each route visits, in order."""
        index = {tuple(xy): at for at, xy in enumerate(self.sites[["x", "y"]].to_numpy().tolist())}
        return [
            self.sites.iloc[[index[tuple(xy)] for xy in tour.xy[1:-1].tolist()]]
            for tour in self.evaluation.routes
        ]

    @cached_property
    def routes(self) -> pd.DataFrame:
        routes = self.evaluation.routes
        return pd.DataFrame(
            {
                "time": self.problem.times.labels(np.array([tour.time for tour in routes])),
                "stops": [len(tour) for tour in self.tours],
                "length": [tour.length for tour in routes],
                "cost": [tour.cost for tour in routes],
                "sites": [" > ".join(tour["site"]) for tour in self.tours],
            }
        )
