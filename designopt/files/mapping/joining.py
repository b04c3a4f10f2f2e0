"""Joining results to the design, and noting where the field departed from the plan."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np

from designopt.files.designs import design_table
from designopt.files.mapping import results
from designopt.files.mapping.results import Place
from designopt.files.tables.table import Table, listing
from designopt.model.arrays import Floats
from designopt.model.design import Design
from designopt.model.errors import require
from designopt.model.problem import Problem

# Each kind of departure, by its key in JSON.
DEPARTURES = {
    "lost": "Lost, with no result",
    "incomplete": "Left out for lack of some features",
    "reserves": "Reserves and other sites that were not planned",
    "rescheduled": "Visited at a time that was not planned",
    "replicates": "Replicates",
    "reclassified": "Of another class than planned",
    "unmeasured": "Existing observations left out, as they have no values",
}


class Visit(NamedTuple):
    site: str
    place: Place
    time: float
    sample: int
    status: str  # planned, existing, reserve or rescheduled


@dataclass(frozen=True, eq=False)
class Joined:
    """Every observation that has values."""

    visits: list[Visit]
    values: Floats  # raw
    features: tuple[str, ...]
    departures: dict[str, list[str]]  # the sites concerned

    @property
    def observed(self) -> Design:
        rows = np.reshape([(own.sample, *own.place, own.time) for own in self.visits], (-1, 4))
        return Design(rows[:, 0].astype(np.int64), rows[:, 1:3], rows[:, 3])

    @property
    def counts(self) -> list[int]:
        return np.bincount([visit.sample for visit in self.visits]).tolist()

    @property
    def notes(self) -> list[str]:
        return [
            f"{DEPARTURES[kind]} ({len(sites):,}): {listing(sites)}."
            for kind, sites in self.departures.items()
            if sites
        ]


class ExpectedVisits:
    """The visits that were expected: the design's, and the existing ones.

    `ids` are the design's own site IDs, where its file has any.
    """

    def __init__(self, problem: Problem, design: Design, ids: Sequence[str] | None) -> None:
        self.problem = problem
        self.new = self._listed(problem.snap(design), "planned", ids)
        self.old = self._listed(problem.snapped_existing, "existing", None)
        self.at: dict[Place, dict[float, Visit]] = defaultdict(dict)
        for visit in self.old + self.new:  # where they coincide, a result is the design's
            self.at[visit.place][visit.time] = visit

    def _listed(self, design: Design, status: str, ids: Sequence[str] | None) -> list[Visit]:
        names = design_table(self.problem, design)["site"].tolist()
        if status == "existing":  # off the candidates, X1 is one of the design's own places
            off = self.problem.existing_sites < 0
            names = [f"E{name[1:]}" if own else name for name, own in zip(names, off, strict=True)]
        if ids is not None:
            names = [own or name for own, name in zip(ids, names, strict=True)]
        rows = zip(
            names, design.xy.tolist(), design.time.tolist(), design.sample.tolist(), strict=True
        )
        return [Visit(name, (x, y), time, sample, status) for name, (x, y), time, sample in rows]

    def title(self, visit: Visit) -> str:
        if len(self.problem.times) == 1:
            return visit.site
        return f"{visit.site} at {self.problem.times.labels(np.array([visit.time]))[0]}"

    def visits_in(self, table: Table, label: str | None) -> list[Visit]:
        places = {visit.site: visit.place for visit in self.old + self.new}
        for visit in self.new:
            require(
                places[visit.site] == visit.place,
                f"the design gives the site {visit.site!r} two places; give each its own ID",
            )
        sites = results.read_sites(table, places, self.problem.sites)
        times = results.read_visit_times(table, self.problem)
        visits = [
            self._visit(table, row, *site, None if times is None else float(times[row]))
            for row, site in enumerate(sites)
        ]
        planned = np.array([visit.sample for visit in visits])
        found = results.read_classes(table, self.problem, planned, label).tolist()
        # What one row says of a plot holds for its other rows that say nothing.
        said = {v.place: sample for v, sample in zip(visits, found, strict=True) if sample >= 0}
        visits = [
            visit._replace(sample=sample if sample >= 0 else said.get(visit.place, visit.sample))
            for visit, sample in zip(visits, found, strict=True)
        ]
        return self._with_reserves_classes(table, visits)

    def _visit(self, table: Table, row: int, site: str, place: Place, time: float | None) -> Visit:
        expected = self.at.get(place, {})
        if time is None:
            new = [visit.time for visit in expected.values() if visit.status == "planned"]
            options = new or list(expected) or self.problem.times.values[:2].tolist()
            require(
                len(options) == 1,
                f"{table.place(row)}: {site} could be at several times; add a column 'time'",
            )
            time = options[0]
        if time in expected:
            return expected[time]
        if expected:
            return Visit(site, place, time, next(iter(expected.values())).sample, "rescheduled")
        return Visit(site, place, time, -1, "reserve")

    def _with_reserves_classes(self, table: Table, visits: list[Visit]) -> list[Visit]:
        """A reserve is of the class whose region holds it; of several, the one that lost a plot."""
        rows = [row for row, visit in enumerate(visits) if visit.sample < 0]
        candidates = self.problem.sites.locate(
            np.reshape([visits[row].place for row in rows], (-1, 2))
        )
        reached = {visit.place for visit in visits}
        short = {visit.sample for visit in self.new if visit.place not in reached}
        for row, site in zip(rows, candidates, strict=True):
            owners = {index for index, region in enumerate(self.problem.regions) if region[site]}
            owners = owners if len(owners) == 1 else owners & short
            require(
                len(owners) == 1,
                f"{table.place(row)}: {visits[row].site} is not in the design, and its class "
                "cannot be told from its place; give it in a column 'class'",
            )
            visits[row] = visits[row]._replace(sample=owners.pop())
        return visits

    def joined(
        self,
        visits: list[Visit],
        values: Floats,
        existing: Floats | None,
        features: tuple[str, ...],
    ) -> Joined:
        """The visits and the existing observations that have a raw value of every feature."""
        whole = ~np.isnan(values.sum(axis=1))
        made = list(compress(visits, whole))
        departures = self._departures(made)
        departures["incomplete"] = list(map(self.title, compress(visits, ~whole)))
        lost = Counter(departures["lost"]) - Counter(departures["incomplete"])
        departures["lost"] = list(lost.elements())

        # The results may hold existing observations too, such as those of a first round.
        if existing is None:
            existing = np.full((len(self.old), len(features)), np.nan)
        given = {(visit.place, visit.time) for visit in made if visit.status == "existing"}
        left = np.array([(visit.place, visit.time) not in given for visit in self.old], bool)
        measured = ~np.isnan(existing.sum(axis=1))
        departures["unmeasured"] = list(map(self.title, compress(self.old, left & ~measured)))
        return Joined(
            [*compress(self.old, left & measured), *made],
            np.vstack([existing[left & measured], values[whole]]),
            features,
            {kind: departures[kind] for kind in DEPARTURES},
        )

    def _departures(self, visits: list[Visit]) -> dict[str, list[str]]:
        def tally(some: list[Visit]) -> Counter[str]:
            return Counter(map(self.title, some))

        def titles(status: str) -> list[str]:
            return list(tally([visit for visit in visits if visit.status == status]))

        wanted, made, names = tally(self.new), tally(visits), self.problem.distinct_names
        changed = [
            f"{visit.site} ({names[visit.sample]})"
            for visit in visits
            if any(own.sample != visit.sample for own in self.at.get(visit.place, {}).values())
        ]
        return {
            "lost": list((wanted - made).elements()),
            "reserves": titles("reserve"),
            "rescheduled": titles("rescheduled"),
            "replicates": [title for title, count in made.items() if count > max(wanted[title], 1)],
            "reclassified": list(dict.fromkeys(changed)),
        }


def join(plan: ExpectedVisits, table: Table, existing: Floats | None, label: str | None) -> Joined:
    """Join a table that holds the values. `existing` has the existing observations' raw ones."""
    features = plan.problem.features or results.feature_columns(plan.problem, table)
    values = results.read_values(table, features)
    for name in plan.problem.log:
        table.check(
            ~(values[:, features.index(name)] <= 0),
            f"{name} must be above 0, as its logarithm was fitted; correct it or leave it empty",
        )
    filled = np.flatnonzero(~np.isnan(values).all(axis=1))
    require(len(filled), f"{table.label} has no row with a value of {listing(features)}")
    return plan.joined(
        plan.visits_in(table.take(filled), label), values[filled], existing, features
    )
