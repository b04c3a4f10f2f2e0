"""Compare families of correlation models, and choose one."""

from dataclasses import replace

from designopt.fit.family import Family
from designopt.fit.surface import Groups, Method, Surface
from designopt.model.correlation import FADING

# The exponential model gives way only to a clear gain in AIC: smoother ones promise information
# from close observations that a chance win does not justify.
_CLEAR_GAIN = 2.0
_SITES_FOR_DIRECTIONS = 20


def compare_families(
    groups: Groups, first: Family, open_choice: bool, shared: bool, method: Method
) -> tuple[Surface, list[Surface]]:
    """The chosen family's surface, and all that were tried: space first, then time."""
    pilot, chosen = groups.pilot, first
    tried: dict[Family, Surface] = {}

    def aic(family: Family) -> float:
        surface = tried.setdefault(family, Surface(groups, family, shared, method))
        return surface.aic(surface.best)

    for axis in pilot.scales if open_choice else ():
        rivals = [replace(chosen, **{axis: name}) for name in FADING]  # type: ignore[arg-type]
        if aic(best := min(rivals, key=aic)) < aic(chosen) - _CLEAR_GAIN:
            chosen = best
    if first.anisotropic or len(pilot.points) >= _SITES_FOR_DIRECTIONS:
        aic(replace(chosen, anisotropic=not first.anisotropic))
    aic(chosen)
    return tried[chosen], list(tried.values())
