"""Conventional designs under a problem's own rules and budget, each in its best shape."""

import math
from collections import defaultdict
from collections.abc import Callable
from statistics import fmean

import numpy as np

from designopt.assess.evaluation import Evaluation
from designopt.assess.fieldwork.routes import route
from designopt.comparison.conventional.kinds import Kind
from designopt.comparison.conventional.placing import Placer
from designopt.comparison.conventional.sizing import Scheme, Shapes, Sizer
from designopt.model.design import Design
from designopt.model.errors import DesignoptError
from designopt.model.prices import affordable
from designopt.model.problem import Problem

_STEPS = [*np.eye(3, dtype=int), (1, 1, 0)]  # in a plan's dates, visits and staggering
_FITTINGS = 8  # tries at matching a draw's own prices and routes to the budget
_HOPELESS = 1.1  # a plan whose loss is this many times the best one's is given up
_GLANCE = 4  # draws enough to see that


class Conventional:
    """Draws conventional designs for a problem."""

    def __init__(
        self,
        problem: Problem,
        like: Design,
        loss: Callable[[Evaluation], float],
        seed: int,
        heed: Callable[[], None] = lambda: None,
        scale: float = 1,
    ) -> None:
        """Designs will be about `scale` times the size of `like`, with about its calendar.

        `heed` is called before each draw.
        """
        self.problem, self.loss, self._heed = problem, loss, heed
        self._placer = Placer(self.problem, round(scale * len(like)), seed)
        self._sizer = Sizer(self.problem, self._placer.pools)
        self._rng = np.random.default_rng(seed)
        # Scoring grows dear with size, while the draws of a large design hardly differ.
        size = max(scale * len(like) + len(self.problem.existing), 1) * math.sqrt(
            len(self.problem.weighted_scenarios)
        )
        size += 700 * (self.problem.travel is not None)  # routing a draw is as dear as so many
        size += 60 * (len(problem.samples) - 2)  # and so is each further class
        self.draws = int(np.clip(20_000 / size / max(size / 1_000, 1), 1, 100))
        self.trial_draws = int(np.clip(1_500 / size, 1, 24))
        self._trials = int(np.clip(3 * self.draws, 4, 60))
        # What each plan could spend at mean prices, once its own prices and routes were paid.
        self._money: dict[Scheme, float] = {}
        self._hopeless: set[object] = set()  # shapes that the next kind need not try

        counts = np.union1d(np.arange(1, 13), np.rint(np.geomspace(12, 1e5, 60))).astype(int)
        self._counts = [*counts[counts < len(self.problem.times)].tolist(), len(self.problem.times)]
        visits = len(like) / max(len(np.unique(like.xy, axis=0)), 1)
        self._start: tuple[int, ...] = (
            int(np.abs(np.subtract(self._counts, len(np.unique(like.time)))).argmin()),
            int(np.abs(np.subtract(self._counts, visits)).argmin()),
            0,
        )

    def sample(self, kind: Kind, draws: int) -> list[Evaluation]:
        """Draws of a kind in its best plan; none if it cannot keep the rules.

        They are fresh ones, as those that chose the plan would flatter it.
        """
        plan = self._best_plan(kind)
        made = [self.draw(kind, plan, self.trial_draws + turn) for turn in range(draws)]
        # Sites and costs keep the rules by construction, so draws with the same counts keep them
        # alike, but for repeats. Checking each would look through all the candidates every time.
        alike = defaultdict(list)
        for each in filter(None, made):
            alike[each if self._placer.may_repeat else str(each.counts)].append(each)
        return [each for group in alike.values() if not group[0].broken for each in group]

    def _best_plan(self, kind: Kind) -> Scheme:
        """A compass search, from the optimised design's shape or the last kind's."""
        shares = kind.shares(self.problem)

        def scheme(at: tuple[int, ...]) -> Scheme:
            return Scheme(self._counts[at[0]], self._counts[at[1]], shares, bool(at[2]))

        if len(self.problem.times) == 1:
            return scheme(self._start)
        scores: dict[object, float] = {}

        def score(at: tuple[int, ...]) -> float:
            plan = scheme(at)
            key = self._sizer.shapes(plan, self.problem.budget)
            if key is not None and key not in scores and len(scores) < self._trials:
                least = min(scores.values(), default=math.inf)
                skipped = key in self._hopeless and least < math.inf
                scores[key] = math.inf if skipped else self._trial(kind, plan, least)
            return scores.get(key, math.inf)

        top, capped = len(self._counts) - 1, int(self.problem.max_per_occasion is not None)
        best = self._start
        if math.isinf(score(best)):
            calendars = [best[:2], (0, 0), (top, 0), (top, top)]
            starts = [(*each, turns) for each in calendars for turns in range(capped + 1)]
            best = min(starts, key=score)
        for stride in (4, 2, 1):
            while True:
                moves = np.concatenate([_STEPS, np.negative(_STEPS)]) * stride + best
                moves = np.clip(moves, 0, [top, top, capped])
                moves[:, 1] = np.minimum(moves[:, 0], moves[:, 1])
                if (better := min([best, *map(tuple, moves.tolist())], key=score)) == best:
                    break
                best = better
        self._start, bar = best, _HOPELESS * score(best)
        self._hopeless |= {key for key, loss in scores.items() if bar < loss < math.inf}
        return scheme(best)

    def _trial(self, kind: Kind, plan: Scheme, best: float) -> float:
        """A plan's mean loss. Only one that beats the best so far is worth checking for rules."""
        made, loss = [], math.inf
        for turn in range(self.trial_draws):
            if each := self.draw(kind, plan, turn):
                made.append(each)
                loss = fmean(map(self.loss, made))
            if len(made) >= _GLANCE and loss > _HOPELESS * best:
                break
        return math.inf if loss < best and made[0].broken else loss

    def draw(self, kind: Kind, plan: Scheme, turn: int) -> Evaluation | None:
        """One draw of a kind, if it makes a design that can be scored."""
        self._heed()
        if made := self._largest(kind, plan, turn):
            try:
                self.loss(made)
            except DesignoptError:  # too few observations, or too alike for a smooth model
                return None
        return made

    def _largest(self, kind: Kind, plan: Scheme, turn: int) -> Evaluation | None:
        """The largest design of one draw that is within budget at its own prices and routes."""
        budget = self.problem.budget
        money = self._money.get(plan, budget)
        low, high = 0.0, math.inf  # at mean prices: known to fit, and known not to
        best, seen = None, set()
        for _ in range(_FITTINGS):
            if (shapes := self._sizer.shapes(plan, money)) is None or shapes in seen:
                break
            seen.add(shapes)
            planned, made = self._sizer.cost(shapes), self._build(kind, shapes, turn)
            if made is not None and affordable(made.cost, budget):
                best, low = made, planned
                self._money[plan] = money
                if made.cost > 0.99 * budget or (money == budget and made.cost >= planned):
                    break
            elif made is None and self.problem.layout == "free" and plan.visits < plan.dates:
                # No room for so many sites: the money goes on more visits to fewer.
                plan = plan._replace(visits=min(1.25 * plan.visits, plan.dates))
                seen.clear()
                continue
            else:
                high = planned
            money = planned * (budget / made.cost if made and made.cost else 0.7)
            if not low < money < high:
                money = (low + high) / 2
        return best

    def _build(self, kind: Kind, shapes: Shapes, turn: int) -> Evaluation | None:
        problem = self.problem
        chosen = self._placer.sites(kind, [shape.sites for shape in shapes], turn)
        if chosen is None:
            return None
        sites, dates = [], []
        for own, shape in zip(chosen, shapes, strict=True):
            site, date = shape.slots()
            sites.append(self._rng.permutation(own)[site])
            dates.append(date)
        design = Design(
            np.repeat(range(len(shapes)), [shape.observations for shape in shapes]),
            problem.sites.xy[np.concatenate(sites)],
            problem.times.values[np.concatenate(dates)],
        )
        return Evaluation(problem, route(problem, design) if problem.travel else design)
