"""The lines of a comparison, and their figures."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from designopt.assess.evaluation import Evaluation
from designopt.comparison.conventional.kinds import USUAL
from designopt.comparison.ladder import figures_of, regret, sample_columns

if TYPE_CHECKING:
    import pandas as pd

Origin = Literal["optimised", "yours", "conventional", "existing"]

_SPREAD = (0.1, 0.9)


@dataclass(frozen=True)
class Measured:
    """The errors of the maps that a line's draws gave on known ground."""

    errors: list[float]
    needed_budget: float | None = None  # at which a conventional kind does as well as optimising
    needs_more_than: float | None = None  # the highest budget tried, where none was enough

    @property
    def error(self) -> float:
        return float(np.mean(self.errors))

    @property
    def standard_error(self) -> float | None:
        count = len(self.errors)
        return float(np.std(self.errors, ddof=1)) / math.sqrt(count) if count > 1 else None

    @property
    def spread(self) -> list[float]:
        """The 10th and the 90th percentile."""
        return np.quantile(self.errors, _SPREAD).tolist()

    def as_dict(self) -> dict[str, Any]:
        return {
            "measured_error": self.error,
            "measured_error_se": self.standard_error,
            "measured_error_spread": self.spread,
            "needed_budget": self.needed_budget,
            "needs_more_than": self.needs_more_than,
        }


@dataclass(frozen=True)
class Entry:
    """One line of a comparison. A random kind is stood for by its median draw."""

    name: str
    kind: Origin
    draws: list[Evaluation]  # from best to worst
    match: Evaluation | None = None  # the cheapest optimised design found that is as good
    measured: Measured | None = None
    plain: "Entry | None" = None  # the same draws with plain means

    @property
    def evaluation(self) -> Evaluation:
        return self.draws[(len(self.draws) - 1) // 2]

    @property
    def as_used(self) -> "Entry":
        """With plain means for a conventional design, as its users would take."""
        return self.plain if self.kind == "conventional" and self.plain else self

    @property
    def equal_budget(self) -> float | None:
        """The budget at which an optimised design is just as good, if one was found."""
        return None if self.match is None else self.match.cost

    @property
    def saving(self) -> float | None:
        """The share of this design's cost that optimising saves at the same quality."""
        cost = self.evaluation.cost
        return None if self.match is None or not cost else 1 - self.match.cost / cost

    def spread(self, figure: str) -> list[float]:
        """The 10th and the 90th percentile of a figure over the draws.

        An expected error with no exact formula is too dear to work out for every draw, so its
        regret is taken to vary as AEER does.
        """
        median = self.evaluation
        if figure == "expected_error" and median.expected_error_kind != "exact":
            scale = regret(median) / (median.aeer or 1)
            return sorted(
                median.expected_error + scale * (end - median.aeer) for end in self.spread("aeer")
            )
        return np.quantile([getattr(draw, figure) for draw in self.draws], _SPREAD).tolist()

    def _scores(self) -> dict[str, Any]:
        """The figures that depend on how the means are taken."""
        return {
            "aeer": self.evaluation.aeer,
            "aeer_spread": self.spread("aeer"),
            "expected_error": self.evaluation.expected_error,
            "expected_error_spread": self.spread("expected_error"),
            "equal_budget": self.equal_budget,
            "saving": self.saving,
            **(self.measured.as_dict() if self.measured else {}),
        }

    def as_dict(self) -> dict[str, Any]:
        plain = self.plain and self.plain._scores() | {"ess": list(self.plain.evaluation.ess)}
        figures = {"name": self.name, "kind": self.kind, "draws": len(self.draws)}
        return figures | figures_of(self.evaluation) | self._scores() | {"plain": plain}

    def row(self) -> dict[str, Any]:
        """The figures with one number to a column."""
        figures = self.as_dict()
        row = {key: figures[key] for key in ("name", "kind", "draws", "cost")}
        for prefix, entry in ("", self), ("plain_", self.plain):
            for key, value in entry._scores().items() if entry else ():
                if key.endswith("_spread"):
                    name = prefix + key.removesuffix("_spread")
                    row[f"{name}_p10"], row[f"{name}_p90"] = value
                else:
                    row[prefix + key] = value
        return row | sample_columns(figures) | {"broken": "; ".join(figures["broken"])}


@dataclass(frozen=True)
class Comparison:
    """Designs under one problem's rules and budget, from best to worst."""

    entries: list[Entry]
    measure: Literal["aeer", "exact"]  # what forecasts of "best" and "just as good" go by
    seed: int
    notes: list[str]
    reference_error: float | None = None  # on known ground: of the rule trained on every case
    interrupted: bool = False

    @property
    def optimised(self) -> Entry:
        """The best of the optimised designs."""
        return next(entry for entry in self.entries if entry.kind == "optimised")

    @property
    def usual(self) -> Entry | None:
        """What a careful survey would do: GRTS, with sizes by area and plain means."""
        named = (e.as_used for e in self.entries if (e.kind, e.name) == ("conventional", USUAL))
        return next(named, None)

    def as_dict(self) -> dict[str, Any]:
        """The figures, ready for JSON."""
        best = self.optimised.evaluation
        return {
            "designs": [entry.as_dict() for entry in self.entries],
            "measure": self.measure,
            "reference_error": self.reference_error,
            "seed": self.seed,
            "notes": self.notes,
            "interrupted": self.interrupted,
            "purpose": best.purpose,
            "assumptions": best.assumptions,
        }

    def table(self) -> "pd.DataFrame":
        """One row a design. Each sample's figures get a column of their own."""
        import pandas as pd

        return pd.DataFrame([entry.row() for entry in self.entries])
