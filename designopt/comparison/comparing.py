"""What optimising gains over conventional designs, and over the user's own."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from operator import attrgetter

import numpy as np

from designopt.assess.evaluation import Evaluation
from designopt.comparison.conventional.drawing import Conventional
from designopt.comparison.conventional.kinds import HYPERCUBE, KINDS, USUAL, Kind, hypercube_in
from designopt.comparison.entries import Comparison, Entry, Origin
from designopt.comparison.ladder import Ladder, Searcher, at_budget, counts_fix_size, scored
from designopt.comparison.measuring import measure, with_needed_budgets
from designopt.comparison.truth import KnownGround, Truth
from designopt.model.design import Design
from designopt.model.errors import DesignoptError, require
from designopt.model.problem import Problem
from designopt.search.result import Result
from designopt.search.solve import METHODS

MAX_DRAWS = 10_000
NOTHING_NEW = "no new observations"
_LEAST_SECONDS = 0.06  # a starved search at a lower budget would understate every saving
_SEEDS = 10  # searches whose designs are carried out on known ground
_USUAL_DRAWS = 15


def compare(
    problem: Problem,
    designs: Mapping[str, Design] | None = None,
    *,
    truth: Truth | None = None,
    optimised: Design | None = None,
    draws: int | None = None,
    time_limit: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: Callable[[str], None] = lambda step: None,
    stop: threading.Event | None = None,
) -> Comparison:
    """Score named designs of your own beside conventional ones and each search method's.

    With `truth`, from `read_truth`, every design is also carried out, and its map's error measured.
    `optimised` is a search's design, to be shown in place of new ones. `draws` is for each
    conventional kind and `time_limit` for each search; left out, both suit the problem's size.
    `progress` is told of each step as it starts. Ctrl-C or setting `stop` returns what is finished,
    marked `interrupted`.
    """
    require(draws is None or 1 <= draws <= MAX_DRAWS, f"draws must be from 1 to {MAX_DRAWS:,}")
    own = {name: scored(problem, name, design) for name, design in (designs or {}).items()}
    given = None if optimised is None else scored(problem, "the optimised design", optimised)
    ground = None if truth is None else KnownGround(problem, truth)
    searcher = Searcher.suited(problem, time_limit, seed, jobs, progress, stop)
    first = searcher.search(problem, start=optimised)
    run = _Run(first, searcher, ground, draws)
    run.add("this design" if given else "optimised (auto)", "optimised", [given or first])
    for name, evaluation in own.items():
        run.add(name, "yours", [evaluation])
    try:
        run.add_nothing_new()
        if given is None:
            run.add_searches()
        run.add_conventional()
        run.find_equal_budgets()
    except KeyboardInterrupt:
        run.notes.append("It was stopped early, so designs are missing or savings understated.")
        return run.comparison(interrupted=True)
    return run.comparison(interrupted=False)


def usual_design(evaluation: Evaluation, seed: int = 0) -> Evaluation | None:
    """A median GRTS design at a design's cost, with plain means; None if none keeps the rules."""
    problem, loss = evaluation.problem, attrgetter("aeer")
    if not counts_fix_size(problem):
        problem = at_budget(problem, evaluation.cost)
    conventional = Conventional(problem, evaluation.design, loss, seed)
    made = conventional.sample(KINDS[USUAL], min(conventional.draws, _USUAL_DRAWS))
    plain = sorted((each.plain for each in made), key=loss)
    return Entry(USUAL, "conventional", plain).evaluation if made else None


class _Run:
    """A comparison in the making. What is finished stands in `entries`, whenever it is stopped."""

    def __init__(
        self, first: Result, searcher: Searcher, ground: KnownGround | None, draws: int | None
    ) -> None:
        self.first, self.searcher, self.ground, self.draws = first, searcher, ground, draws
        self.problem = first.problem
        brief = replace(searcher, seconds=max(searcher.seconds / 4, _LEAST_SECONDS))
        self.ladder = Ladder(first, brief)
        self.loss, self.notes = self.ladder.loss, self.ladder.notes
        self.entries: list[Entry] = []
        if ground is not None:
            self.notes += _notes_on(ground)

    def add(self, name: str, kind: Origin, draws: list[Evaluation]) -> None:
        self.entries.append(self._entry(name, kind, draws))
        if kind != "conventional":  # any sound design is a start for more
            self.ladder.rungs += [each for each in draws if not each.broken]

    def _entry(self, name: str, kind: Origin, draws: list[Evaluation]) -> Entry:
        found = []
        if self.ground is not None:
            heed = self.searcher.heed if kind == "conventional" else lambda: None  # keep searches
            found = measure(self.ground, draws, heed)
            if lost := len(draws) - (len(found[0].errors) if found else 0):
                self.notes.append(
                    f"{name}: {lost:,} of {len(draws):,} designs met too few known values to "
                    "train the rule, and are not measured."
                )
        ours, plain = found or (None, None)
        unweighted = sorted((each.plain for each in draws), key=self.loss)
        return Entry(
            name,
            kind,
            sorted(draws, key=self.loss),
            measured=ours,
            plain=Entry(name, kind, unweighted, measured=plain),
        )

    def add_nothing_new(self) -> None:
        if len(self.problem.existing):
            try:
                nothing = scored(self.problem, NOTHING_NEW, Design.empty())
            except DesignoptError:
                self.notes.append("The existing observations alone cannot train the rule.")
            else:
                self.add(NOTHING_NEW, "existing", [nothing])

    def add_searches(self) -> None:
        """The other methods. On known ground luck matters more, so other seeds take their place."""
        if self.ground is None:
            for method in METHODS[1:]:
                found = self.searcher.search(self.problem, method)
                self.add(f"optimised ({method})", "optimised", [found])
            return
        results: list[Evaluation] = [self.first]
        try:
            for turn in range(1, min(self.draws or _SEEDS, _SEEDS)):
                searcher = replace(self.searcher, seed=self.searcher.seed + turn)
                results.append(searcher.search(self.problem))
        finally:
            self.entries[0] = self._entry(self.entries[0].name, "optimised", results)

    def add_conventional(self) -> None:
        kinds = KINDS | ({HYPERCUBE: hypercube_in(self.ground.imagery)} if self.ground else {})
        conventional = self._conventional(self.problem)
        for name, kind in kinds.items():
            self.searcher.progress(f"Drawing designs: {name}")
            if not (made := conventional.sample(kind, self.draws or conventional.draws)):
                self.notes.append(f"No design of the kind '{name}' keeps the rules and the budget.")
                continue
            self.add(name, "conventional", made)
            if self.ground and (target := self.entries[0].measured):
                self.entries[-1] = with_needed_budgets(
                    self.entries[-1],
                    target.error,
                    partial(self._draw_at, kind, len(made)),
                    partial(measure, self.ground, heed=self.searcher.heed),
                )

    def _conventional(self, problem: Problem, scale: float = 1) -> Conventional:
        like, searcher = self.first.design, self.searcher
        return Conventional(problem, like, self.loss, searcher.seed, searcher.heed, scale)

    def _draw_at(self, kind: Kind, draws: int, multiple: float) -> list[Evaluation]:
        """Larger designs differ less from draw to draw, so fewer will do."""
        problem = at_budget(self.ladder.problem, multiple * self.ladder.searched[0])
        count = max(round(draws / max(multiple, 1)), min(draws, 3))
        return self._conventional(problem, multiple).sample(kind, count)

    def find_equal_budgets(self) -> None:
        ladder, loss = self.ladder, self.loss
        searched = min(loss(e.evaluation) for e in self.entries if e.kind == "optimised")
        usual = [entry for entry in self.entries if entry.kind == "conventional"]
        leader = min(usual, key=lambda entry: loss(entry.evaluation), default=None)
        if leader and loss(leader.evaluation) < (1 - 1e-6) * searched:
            self.notes.append(
                f"The {leader.name} design beat every search, so the searches were too short and "
                "the savings are understated; raise the time limit."
            )
        lines = self.entries + [entry.as_used for entry in usual]
        targets = [loss(line.evaluation) for line in lines]
        ladder.reach(min(targets), loss, doublings=3)
        ladder.narrow(targets, loss, searches=20 if len(self.first.design) <= 1_000 else 6)
        self.searcher.heed()

    def comparison(self, interrupted: bool) -> Comparison:
        def matched(entry: Entry) -> Entry:
            match = self.ladder.cheapest(self.loss(entry.evaluation), self.loss)
            return replace(entry, match=match, plain=entry.plain and matched(entry.plain))

        def rank(entry: Entry) -> tuple[float, float]:
            measured = entry.as_used.measured
            return measured.error if measured else 1, float(f"{self.loss(entry.evaluation):.9g}")

        return Comparison(
            sorted(map(matched, self.entries), key=rank),
            self.ladder.measure,
            self.searcher.seed,
            self.notes,
            self.ground.reference_error if self.ground else None,
            interrupted,
        )


def _notes_on(ground: KnownGround) -> list[str]:
    notes = []
    if ground.missing >= 0.0005:
        notes.append(
            f"{ground.truth.label} has no value for {ground.missing:.1%} of the cases. They are "
            "not scored, and an observation that falls on one is lost."
        )
    if np.abs(ground.shares - ground.problem.stated.classes.priors).max() > 0.02:
        notes.append(
            "The problem's priors are not the classes' shares of the map. Forecasts weigh the "
            "classes by the priors, and measured figures by the shares."
        )
    return notes
