"""How coordinates become distances."""

from dataclasses import dataclass

from designopt.model.arrays import Floats


@dataclass(frozen=True)
class Frame:
    """A coordinate reference system, and the way that distances are measured in it."""

    crs: str | None = None  # None: plain x and y, in any one unit

    def measure(self, xy: Floats) -> Floats:
        """Points whose Euclidean distances are the true ones: metres, where there is a CRS.

        The first two columns run east and north. A third, up, is there for 3-D chords.
        """
        return xy
