"""Travel: each occasion's sites form a tour from a depot and back."""

from dataclasses import dataclass
from typing import NamedTuple

from designopt.model.arrays import Floats, Ints, Mask
from designopt.model.correlation import distances


class Access(NamedTuple):
    """Where places join the roads: a straight leg to the nearest point of the nearest road.

    Between two different places the way is `leg + leg` plus the shortest of the four
    `along + junction distance + along`, or the difference in `along[:, 0]` on the same road.
    """

    road: Ints  # (places,)
    ends: Ints  # (places, 2): the road's two junctions
    along: Floats  # (places, 2): the way along the road to each of them
    leg: Floats  # (places,)


@dataclass(frozen=True, eq=False)
class Travel:
    """Straight-line travel. Points are measured ones (`Frame.measure`), and so are lengths."""

    depot: Floats  # (2,), in the problem's own coordinates
    price: float  # for each measured unit of length

    def distances(self, points: Floats) -> Floats:
        """The way between every two of the points."""
        return distances(points, points)

    def network(self, points: Floats) -> tuple[Access, Floats] | None:
        """The points' access to the roads, and the way between every two junctions."""
        return None

    def reachable(self, points: Floats) -> Mask | None:
        """Which points the depot has a way to; None when all are."""
        return None

    def line(self, xy: Floats) -> Floats:
        """The vertices of the way through some places, in the problem's own coordinates."""
        return xy
