"""A family of correlation models, in coordinates where the likelihood is close to quadratic."""

import math
from dataclasses import dataclass

from designopt.fit.pilot import Pilot
from designopt.model.correlation import Correlation, Factor

FAR = 100  # ranges are sought up to this many times the pilot's extent


@dataclass(frozen=True)
class Family:
    """Its coordinates are log ranges, log smoothnesses, and logs of shares over the sill.

    Anisotropy is log(1/ratio) times the cosine and sine of twice the angle, which is smooth at
    isotropy; `space` is then the geometric mean of the two ranges.
    """

    space: str
    time: str | None = None
    site_effect: bool = False
    anisotropic: bool = False

    @property
    def name(self) -> str:
        space = "anisotropic " * self.anisotropic + self.space
        return f"{space} in space, {self.time} in time" if self.time else space

    def coordinates(self, pilot: Pilot) -> dict[str, tuple[float, float, float]]:
        """Each coordinate's lower bound, usual start and upper bound."""
        found = {"nugget": (-9.0, -1.5, 6.0)}
        if self.site_effect:
            found["site_effect"] = -9.0, -1.5, 6.0
        for axis, (spacing, extent) in pilot.scales.items():
            found[axis] = math.log(spacing / 4), math.log(extent / 5), math.log(extent * FAR)
            if getattr(self, axis) == "matern":
                found[f"{axis} smoothness"] = math.log(0.2), 0.0, math.log(5)
        if self.anisotropic:
            found["cosine"] = found["sine"] = -2.5, 0.0, 2.5
        return found

    def correlation(self, at: dict[str, float]) -> Correlation:
        def factor(axis: str, angle: float = 0.0, ratio: float = 1.0) -> Factor:
            smoothness = math.exp(at.get(f"{axis} smoothness", math.log(0.5)))
            reach = math.exp(at[axis]) / math.sqrt(ratio)
            return Factor(getattr(self, axis), reach, 0.0, smoothness, angle, ratio)

        cosine, sine = at.get("cosine", 0.0), at.get("sine", 0.0)
        angle = math.degrees(math.atan2(sine, cosine)) / 2 % 180
        nugget, site_effect = math.exp(at["nugget"]), math.exp(at.get("site_effect", -math.inf))
        total = 1 + nugget + site_effect
        return Correlation(
            factor("space", angle, math.exp(-math.hypot(cosine, sine))),
            factor("time") if self.time else None,
            nugget / total,
            site_effect / total,
        )

    def log_prior(self, model: Correlation) -> float:
        """Jeffreys' prior on the shares of the variance; flat in the other coordinates."""
        return math.log(model.sill * model.nugget * (model.site_effect or 1.0)) / 2
