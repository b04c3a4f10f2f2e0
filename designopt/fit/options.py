"""What a user may ask of a fit."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from designopt.fit.likelihood.family import AXES, EFFECTS, share_key
from designopt.model.correlation import FADING, MAX_SMOOTHNESS
from designopt.model.design import sample_key
from designopt.model.errors import require

_SHARES = "nugget", *map(share_key, (*EFFECTS, *AXES, "cycle"))
_LENGTHS = (
    "space.range",
    "time.range",
    *(f"{term}.{axis}.range" for term, axes in AXES.items() for axis in axes),
    "cycle.period",
)
_SMOOTHNESSES = "space.smoothness", "time.smoothness"
_OF_ONE_CLASS = re.compile(r"T\d+\.")


@dataclass(frozen=True)
class Options:
    model: str | None = None  # of the main term; left out, the models are compared
    shared: bool = False  # one correlation for all classes
    method: str | None = None
    anisotropy: bool = False
    classify: str = "here"
    terms: bool = True  # whether further terms are sought
    hold: Mapping[str, float] = field(default_factory=dict)  # such as "nugget" or "T2.nugget"

    def __post_init__(self) -> None:
        for name, choices in (
            ("model", FADING),
            ("method", ("ml", "reml")),
            ("classify", ("here", "elsewhere")),
        ):
            if (given := getattr(self, name)) is not None:
                require(
                    str(given).lower() in choices,
                    f"--{name} must be {', '.join(choices[:-1])} or {choices[-1]}, not {given!r}",
                )
                object.__setattr__(self, name, given.lower())
        for key, value in self.hold.items():
            self._check_held(key, value)

    def _check_held(self, key: str, value: float) -> None:
        name, known = _OF_ONE_CLASS.sub("", key, count=1), (*_SHARES, *_LENGTHS, *_SMOOTHNESSES)
        require(name in known, f"--hold has no parameter {key!r}; choose among {', '.join(known)}")
        require(name == key or not self.shared, f"with --shared, hold {name} and not {key}")
        if name in _SHARES:
            require(0 <= value < 1, f"--hold {key} is a share of the variance, from 0 to under 1")
        elif name in _LENGTHS:
            require(0 < value < float("inf"), f"--hold {key} must be above 0, not {value:g}")
        else:
            require(self.model == "matern", f"--hold {key} needs --model matern")
            require(0 < value <= MAX_SMOOTHNESS, f"--hold {key} must be from 0 to {MAX_SMOOTHNESS}")

    def check_against(self, class_count: int, timed: bool) -> None:
        keys = [f"{sample_key(index)}." for index in range(class_count)]
        for key in self.hold:
            owner = _OF_ONE_CLASS.match(key)
            require(not owner or owner[0] in keys, f"--hold {key}: the classes end at {keys[-1]}")
            in_time = re.search("time|date|pattern|weather|cycle", key)
            require(timed or not in_time, f"--hold {key} needs several times; pass --time")
        for index in range(class_count):
            held = self.held(index)
            total = sum(held.get(key, 0) for key in _SHARES)
            require(total < 1, f"the shares in --hold add up to {total:g}; keep them under 1")
            require(
                "cycle.period" in held or not held.get("cycle.share"),
                "--hold cycle.share needs cycle.period too",
            )

    def held(self, index: int | None = None) -> dict[str, float]:
        """The parameters that are held for one class, or for all."""
        own = "T0." if index is None else f"{sample_key(index)}."
        shared = {key: value for key, value in self.hold.items() if not _OF_ONE_CLASS.match(key)}
        return shared | {k.removeprefix(own): v for k, v in self.hold.items() if k.startswith(own)}
