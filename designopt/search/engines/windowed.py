"""A walker that holds a large design with frozen weights, and works on it through windows."""

import math
from typing import NamedTuple

import numpy as np

from designopt.core import entry
from designopt.core.compiler.series import Series
from designopt.core.state.ground import SITES
from designopt.model.arrays import Floats, Ints, Mask
from designopt.search.draft import Draft
from designopt.search.engines.walker import Start, Walker
from designopt.search.timer import Timer
from designopt.search.traits import Traits
from designopt.search.tuning import TUNING

_FULL_REACH = 3.0  # times a window's reach, for the sums that value a whole design


class Weighted(NamedTuple):
    rows: Ints
    weights: Floats  # scenarios x observations, the existing ones first


class WindowWalker(Walker):
    def __init__(self, traits: Traits, counts: Ints, seed: int, room: int) -> None:
        # Lanes share the bounds out among themselves, so each walker has its own copy.
        shared = "least", "most", "max_per_occasion"
        ground = traits.ground.with_rules(**{k: getattr(traits.rules, k).copy() for k in shared})
        if traits.fragile:
            fields = (field._replace(max_trace=TUNING.window_trace) for field in ground.fields)
            ground = ground._replace(fields=Series.of(fields))
        super().__init__(Traits(traits.problem, ground), counts, seed, room)
        self.window = self.chain.window
        reaches = np.vstack([field.reaches for field in ground.fields])
        sides = max(grid.cell * math.hypot(*grid.nearest.shape) for grid in ground.grids)
        self.span = float(np.ptp(ground.times))
        # Only a term that fades in both space and time tells how to trade one for the other.
        fading = reaches[np.isfinite(reaches).all(axis=1) & reaches.all(axis=1)]
        self.reach, self.memory = map(
            float, fading.max(axis=0) if len(fading) else (sides, self.span or 1)
        )
        self.window.widest = sides + self.span * self.reach / self.memory

    def start(self, start: Start, timer: Timer) -> None:
        """Load a design that has no weights yet."""
        self.load(start, timer)
        self.chain.weight[:] = 1.0
        for numbers, product in self._products(timer):
            # Pulls and cycles can cancel any one observation's sum, but not their mean.
            if len(numbers) and (self.traits.problem.here or product.min() < 1):
                product = product.mean(axis=1, keepdims=True)
            self.chain.weight[:, numbers] = 1 / np.maximum(product, 1e-9)
        self.take(self.weighted(), timer)
        self.settle(2, timer)

    def weighted(self, keep: Mask | slice = slice(None)) -> Weighted:
        numbers = np.append(np.arange(len(self.ground.existing)), self.rows[keep, 3])
        return Weighted(self.rows[keep, :3].copy(), self.chain.weight[:, numbers])

    def take(self, design: Weighted, timer: Timer) -> bool:
        """Load a design with its weights. False if the rules refuse any of it."""
        self.load_rows(design.rows, timer)
        if len(self.rows) < len(design.rows):
            return False
        chain, count = self.chain, design.weights.shape[1]
        chain.weight[:, :count] = design.weights
        for sample, block in enumerate(chain.blocks):
            block.value[:] = design.weights @ (chain.ledger.sample[:count] == sample)
        return True

    def open_up(self) -> None:
        """Leave any lane, and take the whole design."""
        self.window.low, self.window.high, self.chain.served[:] = -math.inf, math.inf, True

    def settle(self, passes: int, timer: Timer) -> None:
        """Bring the frozen weights up to date, by windows that make no moves."""
        window, count = self.window, len(self.rows) + len(self.ground.existing)
        self.open_up()
        self.shape_windows(cut=True)
        window.moves, before = 0, self.state.work
        enough = window.opened + 1.5 * passes * count / window.room
        deadline = timer.spent + timer.left + TUNING.settling_work
        self.do(entry.ANNEAL, 1.0)
        while window.opened < enough and timer.spent < deadline:
            self.do(entry.ANNEAL, 20.0 * count + 5e4)
        timer.count(self.state.work - before)

    def shape_windows(self, cut: bool) -> None:
        """Windows end in time too where a site's visits are many, or (`cut`) the span is long."""
        crowded = 4 * len(self.rows) > self.window.room * self.chain.ledger.counts[SITES].sum()
        cut = crowded or (cut and self.span > 2 * self.memory)
        self.window.speed = self.reach / self.memory if cut and not self.ground.panel else 0.0

    def work(self, timer: Timer) -> None:
        # Long stays save opening windows, but a round must still get around the design.
        sweeps = timer.left / self.traits.sweep(
            np.bincount(self.rows[:, 0], None, self.traits.samples)
        )
        self.window.moves = int(np.clip(sweeps, *TUNING.window_sweeps))
        while timer.left:
            self.run(entry.ANNEAL, timer.left, timer)

    def valued(self, timer: Timer) -> Draft:
        """(1'w)^2 / w'Cw is a lower bound on a value, wrong only to second order in the weights."""
        values = []
        for numbers, product in self._products(timer):
            w = self.chain.weight[:, numbers]
            values.append(w.sum(axis=1) ** 2 / np.maximum((w * product).sum(axis=1), 1e-300))
        return self.draft(values)

    def _products(self, timer: Timer) -> list[tuple[Ints, Floats]]:
        """Each sample's numbers in the ledger, and C w for each scenario."""
        chain, products, before = self.chain, [], self.state.work
        for sample, field in enumerate(self.ground.fields):
            numbers = np.flatnonzero(chain.ledger.sample == sample)
            reaches = _FULL_REACH * field.reaches.max(axis=0)[[0, 0, 1]] + 1e-300
            chart = chain.chart[:, numbers]
            axis = np.argmin(reaches / (np.ptp(chart, axis=1) + 1e-300)) if len(numbers) else 0
            numbers, along = numbers[np.argsort(chart[axis])], np.sort(chart[axis])
            rows = np.column_stack([numbers, np.searchsorted(along, along - reaches[axis])])
            product = np.zeros((len(chain.weight), len(numbers)))
            self.do(entry.MULTIPLY, argument=sample, rows=rows, out=product)
            w, pull = chain.weight[:, numbers], chain.pull[:, numbers]
            product -= pull * w.sum(axis=1, keepdims=True) + (pull * w).sum(axis=1, keepdims=True)
            products.append((numbers, product))
        timer.count(self.state.work - before)
        return products
