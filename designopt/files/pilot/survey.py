"""A pilot and its candidates, sorted into classes."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from designopt.files.designs import TIME
from designopt.files.pilot.legend import Legend
from designopt.files.pilot.reading import Readings
from designopt.files.pilot.sites import LabelledSites, pilots_own
from designopt.files.tables.cells import cell_key
from designopt.files.tables.table import listing
from designopt.fit.pilot import Pilot
from designopt.model.arrays import Floats, Ints
from designopt.model.errors import require
from designopt.model.geo.frame import Frame, is_planar, reproject
from designopt.model.times import TimeKind

_ASTRAY = 3  # times the extent of the pilot or the candidates, whichever is larger


@dataclass(frozen=True, eq=False)
class Survey:
    """A pilot, with what its files called things."""

    pilot: Pilot
    source: str
    features: tuple[str, ...]
    log: bool
    legend: Legend
    candidates: LabelledSites
    own_sites: bool  # whether the candidates are merely the pilot's sites
    time_kind: TimeKind = "number"
    skipped: int = 0
    notes: tuple[str, ...] = ()
    census: Pilot | None = None  # many more of each class's cases, where those are known

    @property
    def names(self) -> tuple[str, ...]:
        return self.legend.names

    @property
    def value(self) -> str:
        """Such as "log zinc, lead"."""
        return "log " * self.log + listing(self.features, most=6)

    @cached_property
    def site_classes(self) -> NDArray[np.int8]:
        """Each candidate's class, or -1."""
        return self.legend.classes(self.candidates.labels).astype(np.int8)[self.candidates.label]

    @cached_property
    def site_counts(self) -> Ints:
        return np.bincount(self.site_classes + 1, minlength=len(self.legend) + 1)[1:]

    def cases(self) -> list[Floats] | None:
        """Each class's candidates as measured points, unless they are the pilot's own."""
        if self.own_sites:
            return None
        points = self.candidates.sites.points
        return [points[self.site_classes == index] for index in range(len(self.legend))]

    def without_lone_sites(self) -> "Survey":
        """Less the classes that have too few candidates for the two observations of a sample."""
        kept = self.site_counts >= (1 if self.pilot.timed else 2)
        if kept.all():
            return self
        names = listing([name for name, own in zip(self.names, kept, strict=True) if not own])
        mend = "; name more candidates with --sites" * self.own_sites
        cause = f"{self.candidates.source} has under two sites of {names}"
        require(kept.sum() >= 2, f"{cause}, which leaves no two classes to tell apart{mend}")

        def renumbered(pilot: Pilot) -> Pilot:
            rest = pilot.take(kept[pilot.sample])
            return replace(rest, sample=kept.cumsum()[rest.sample] - 1, class_count=int(kept.sum()))

        return replace(
            self,
            pilot=renumbered(self.pilot),
            census=self.census and renumbered(self.census),
            legend=self.legend.only(np.flatnonzero(kept)),
            notes=(*self.notes, f"Left out, as {cause}{mend}."),
        )


def survey_of(
    readings: Readings, groups: list[list[str]], log: bool, candidates: LabelledSites | None
) -> Survey:
    """`groups` are the labels of each class, if the user lists them."""
    table, source = readings.points.table, readings.points.table.label
    found, titles = set(readings.labels), {}
    if candidates is not None:
        readings = replace(readings, labels=candidates.by_value(readings.labels))
        groups = [candidates.by_value(np.array(group, object)).tolist() for group in groups]
        found, titles = set(readings.labels), candidates.titles
    _check_listed(groups, found, readings)
    if candidates is not None:  # where both spell a label, the candidates' way is kept
        listed = set(map(cell_key, candidates.labels))
        found = {label for label in found if cell_key(label) not in listed} | {*candidates.labels}
    legend = Legend.of(readings.label, found, groups, titles)
    require(
        len(legend) >= 2,
        f"{source}: --label leaves only one class; a fit needs at least two, so divide the labels "
        "differently",
    )
    readings, skipped = _complete(readings, legend)
    values = _logs(readings) if log else readings.values
    xy, frame = _placed(readings, candidates)
    pilot = Pilot(values, legend.classes(readings.labels), xy, readings.times, frame, len(legend))
    notes = [*readings.notes, *legend.doubts()]
    if not pilot.timed and pilot.revisited and (unused := table.find(TIME)):
        notes.append(
            f"Values at one site were taken as simultaneous repeats; if {unused!r} says when "
            "they were made, pass it as --time."
        )
    survey = Survey(
        pilot,
        source,
        tuple(readings.features),
        log,
        legend,
        candidates or pilots_own(pilot, readings.labels, readings.label, readings.points.crs),
        candidates is None,
        readings.time_kind,
        skipped,
        tuple(notes),
    )
    if candidates is not None:
        for name, count in zip(legend.names, survey.site_counts, strict=True):
            require(
                count,
                f"the class {name} of {source} has no candidates: {candidates.column} in "
                f"{candidates.source} is one of {listing(candidates.labels.tolist())}; add its "
                "sites there, or mend or drop those rows of the pilot",
            )
    return survey.without_lone_sites()


def _check_listed(groups: list[list[str]], found: set[str], readings: Readings) -> None:
    keys = set(map(cell_key, found))
    for value in (value for group in groups for value in group):
        require(
            cell_key(value) in keys,
            f"{readings.points.table.label} has no row with {readings.label} = {value}; in "
            f"--label, choose among {listing(sorted(found - {''}))}",
        )


def _complete(readings: Readings, legend: Legend) -> tuple[Readings, int]:
    """The rows that lack nothing, and how many others there are."""
    table = readings.points.table
    gaps = dict(zip(readings.features, np.isnan(readings.values).T, strict=True))
    gaps[readings.label] = legend.classes(readings.labels) < 0
    gaps |= {"place": np.isnan(readings.points.xy).any(axis=1), "time": np.isnan(readings.times)}
    kept = ~np.any(list(gaps.values()), axis=0)
    if not (skipped := int((~kept).sum())):
        return readings, 0
    causes = ", ".join(f"{gap.sum():,} with no {name}" for name, gap in gaps.items() if gap.any())
    require(kept.any(), f"{table.label} has no complete row ({causes})")
    note = (
        f"Skipped {skipped:,} of {len(table):,} rows for missing values ({causes}); the first is "
        f"row {table.rows[~kept].min()}."
    )
    return replace(readings.take(kept), notes=(note, *readings.notes)), skipped


def _logs(readings: Readings) -> Floats:
    for name, values in zip(readings.features, readings.values.T, strict=True):
        bad = values <= 0
        readings.points.table.check(
            ~bad,
            f"{name} is {values[bad.argmax()]:g}, and --log needs values above zero "
            f"({bad.sum():,} in all are not); add a constant to the column, or leave out --log",
        )
    return np.log(readings.values)


def _placed(readings: Readings, candidates: LabelledSites | None) -> tuple[Floats, Frame]:
    """The pilot's places, in the candidates' coordinates. With no CRS they are taken to be so."""
    points = readings.points
    if candidates is None:
        return points.xy, points.frame("--crs")
    frame, xy = candidates.sites.frame, points.xy
    if frame.crs and not is_planar(points.crs):
        xy = reproject(xy, str(points.crs), frame.crs)
    boxes = np.array([[own.min(axis=0), own.max(axis=0)] for own in (xy, candidates.sites.xy)])
    gap = (boxes[:, 0].max(axis=0) - boxes[:, 1].min(axis=0)).max()
    require(
        np.isfinite(xy).all() and gap <= _ASTRAY * np.ptp(boxes, axis=1).max(),
        f"{points.table.label} lies far from the sites of {candidates.source}; check that x runs "
        "east and y north, and give the pilot's CRS with --crs",
    )
    return xy, frame
