"""What a search returns."""

from functools import cached_property
from typing import Any

from designopt.assess.evaluation import Evaluation
from designopt.model.design import Design
from designopt.model.problem import Problem

FORMAT_VERSION = 1


class Result(Evaluation):
    """The best design found, with figures worked out afresh from the full model."""

    def __init__(
        self,
        problem: Problem,
        design: Design,
        *,
        method: str,
        seed: int,
        search_seconds: float,
        interrupted: bool = False,
        split_by_exact_error: bool = False,
        notes: tuple[str, ...] = (),
    ) -> None:
        super().__init__(problem, design)
        self.method, self.seed, self.search_seconds = method, seed, search_seconds
        self.interrupted, self.split_by_exact_error = interrupted, split_by_exact_error
        self.notes = notes

    @cached_property
    def aeer_floor(self) -> float:
        """A proved lower bound on the AEER of any feasible design."""
        from designopt.assess.floor.spending import aeer_floor

        return aeer_floor(self.problem, self.design, seconds=0.0 if self.interrupted else 1.0)

    def as_dict(self) -> dict[str, Any]:
        from designopt import __version__

        return {
            "format_version": FORMAT_VERSION,
            "designopt_version": __version__,
            **super().as_dict(),
            "aeer_floor": self.aeer_floor,
            "gap_to_floor": 1 - self.aeer_floor / self.aeer if self.aeer else 0.0,
            "method": self.method,
            "seed": self.seed,
            "search_seconds": self.search_seconds,
            "interrupted": self.interrupted,
            "split_by_exact_error": self.split_by_exact_error,
            "notes": list(self.notes),
        }
