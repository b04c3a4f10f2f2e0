"""What optimising gains over conventional designs, and over the user's own."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from designopt.assess.evaluation import ASSUMPTIONS, Evaluation, evaluate
from designopt.comparison.conventional import Conventional
from designopt.comparison.ladder import Ladder, Searcher, figures_of, paired_columns
from designopt.comparison.patterns import PATTERNS
from designopt.model.design import Design
from designopt.model.errors import DesignoptError, require
from designopt.model.problem import Problem
from designopt.search.solve import METHODS

if TYPE_CHECKING:
    import pandas as pd

MAX_DRAWS = 10_000
_SPREAD = (0.1, 0.9)
_LEAST_SECONDS = 0.06  # a starved search at a lower budget would understate every saving


@dataclass(frozen=True)
class Entry:
    """One line of a comparison. A random kind is stood for by its median draw."""

    name: str
    kind: Literal["optimised", "yours", "conventional"]
    draws: list[Evaluation]  # from best to worst
    match: Evaluation | None = None  # the cheapest optimised design found that is as good

    @property
    def evaluation(self) -> Evaluation:
        return self.draws[(len(self.draws) - 1) // 2]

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
        """The 10th and the 90th percentile of a figure over the draws."""
        return np.quantile([getattr(draw, figure) for draw in self.draws], _SPREAD).tolist()

    def as_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "kind": self.kind,
            **figures_of(self.evaluation),
            "equal_budget": self.equal_budget,
            "saving": self.saving,
            "draws": len(self.draws),
            "aeer_spread": self.spread("aeer"),
            "expected_error_spread": self.spread("expected_error"),
        }


@dataclass(frozen=True)
class Comparison:
    """Designs under one problem's rules and budget, from best to worst."""

    entries: list[Entry]
    measure: Literal["aeer", "exact"]  # what "best" and "just as good" go by
    seed: int
    notes: list[str]

    def as_dict(self) -> dict[str, Any]:
        """The figures, ready for JSON."""
        return {
            "designs": [entry.as_dict() for entry in self.entries],
            "measure": self.measure,
            "seed": self.seed,
            "notes": self.notes,
            "assumptions": ASSUMPTIONS,
        }

    def table(self) -> "pd.DataFrame":
        """One row a design. Figures that come in pairs get a column each."""
        import pandas as pd

        rows = []
        for entry in self.entries:
            figures = entry.as_dict()
            row = {key: figures[key] for key in ("name", "kind", "draws")}
            for key in "aeer", "expected_error":
                low, high = figures[f"{key}_spread"]
                row |= {key: figures[key], f"{key}_p10": low, f"{key}_p90": high}
            row |= paired_columns(figures)
            row |= {key: figures[key] for key in ("cost", "equal_budget", "saving")}
            rows.append(row | {"broken": "; ".join(figures["broken"])})
        return pd.DataFrame(rows)


def compare(
    problem: Problem,
    designs: Mapping[str, Design] | None = None,
    *,
    draws: int | None = None,
    time_limit: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: Callable[[str], None] = lambda step: None,
) -> Comparison:
    """Score named designs of your own beside conventional ones and each search method's.

    `draws` is for each conventional kind and `time_limit` for each method; left out, both suit
    the problem's size. `progress` is told of each step as it starts.
    """
    require(draws is None or 1 <= draws <= MAX_DRAWS, f"draws must be from 1 to {MAX_DRAWS:,}")
    entries = [_own(problem, name, design) for name, design in (designs or {}).items()]
    searcher = Searcher.suited(problem, time_limit, seed, jobs, progress)
    results = {method: searcher.search(problem, method) for method in METHODS}
    entries += [Entry(f"optimised ({name})", "optimised", [r]) for name, r in results.items()]
    best = results["auto"]
    ladder = Ladder(best, replace(searcher, seconds=max(searcher.seconds / 4, _LEAST_SECONDS)))

    notes = ladder.notes
    conventional = Conventional(best, ladder.loss, seed)
    for name, pattern in PATTERNS.items():
        progress(f"Drawing {name} designs")
        if made := conventional.sample(pattern, draws or conventional.draws):
            entries.append(Entry(name, "conventional", made))
        else:
            notes.append(f"No {name} design was found that keeps the rules and the budget.")

    leader = min(entries, key=lambda entry: (entry.kind == "yours", ladder.loss(entry.evaluation)))
    if ladder.loss(leader.evaluation) < (1 - 1e-6) * min(map(ladder.loss, results.values())):
        notes.append(
            f"The {leader.name} design beat every search, so the searches were too short and "
            "the savings are understated; raise the time limit."
        )

    # The methods' designs are optimised ones too, and any sound design is a start for more.
    sound = [entry for entry in entries if not entry.evaluation.broken]
    ladder.rungs += [entry.evaluation for entry in sound if entry.kind != "conventional"]
    targets = [ladder.loss(entry.evaluation) for entry in entries]
    ladder.reach(min(targets), ladder.loss, doublings=3)
    ladder.narrow(targets, ladder.loss, searches=20 if len(best.design) <= 1_000 else 6)
    entries = [
        replace(entry, match=ladder.cheapest(target, ladder.loss))
        for entry, target in zip(entries, targets, strict=True)
    ]
    entries.sort(key=lambda entry: float(f"{ladder.loss(entry.evaluation):.9g}"))
    return Comparison(entries, ladder.measure, seed, notes)


def _own(problem: Problem, name: str, design: Design) -> Entry:
    evaluation = evaluate(problem, design)
    try:
        evaluation.aeer  # noqa: B018 - refuse a design that cannot be scored before any search
    except DesignoptError as error:
        raise DesignoptError(f"{name}: {error}") from None
    return Entry(name, "yours", [evaluation])
