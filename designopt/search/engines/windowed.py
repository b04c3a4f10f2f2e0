"""A walker that holds a large design with frozen weights, and works on it through windows."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from designopt.core import entry
from designopt.core.compiler.series import Series
from designopt.core.state.ground import SITES
from designopt.model.arrays import Floats, Ints, Mask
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
        self.window, self.next_refining = self.chain.window, 0.0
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
        self.chain.weight[:] = 0.0
        self.refine(3 * TUNING.refining_steps, timer)
        if self.traits.fragile:
            self.settle(timer)
        self.open_up()
        self.do(entry.BUILD)  # a first window, in which to measure the design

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

    def settle(self, timer: Timer) -> None:
        """Mend the weights' local errors, by windows that make no moves."""
        window, count = self.window, len(self.rows) + len(self.ground.existing)
        self.open_up()
        self.shape_windows(cut=True)
        window.moves, before = 0, self.state.work
        enough = window.opened + 1.5 * count / window.room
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

    def refine(self, steps: int, timer: Timer) -> None:
        """Improve all the weights at once, by conjugate gradients on C w = 1.

        That mends the errors that span many windows, which windows themselves are slow to do.
        Each value is then 2 * 1'w - w'Cw: a lower bound, wrong only to second order.
        """
        before, allowed = self.state.work, TUNING.settling_work + timer.left / TUNING.refining_gap
        for sample, block in enumerate(self.chain.blocks):
            numbers, times_c = self._matrix(sample)
            w = self.chain.weight[:, numbers]
            until = self.state.work + allowed / self.ground.samples
            direction = residual = 1 - times_c(w) if w.any() else np.ones(w.shape)
            for step in range(steps):
                if step and self.state.work > until:
                    break
                image, size = times_c(direction), _dots(residual, residual)
                stride = size / np.maximum(_dots(direction, image), 1e-9 * size + 1e-300)
                w, residual = w + stride * direction, residual - stride * image
                direction = residual + _dots(residual, residual) / (size + 1e-300) * direction
            self.chain.weight[:, numbers], block.value[:] = w, _dots(w, 1 + residual)[:, 0]
        done = self.state.work - before + steps * self.ground.samples * TUNING.call_work
        self.next_refining = self.state.work + TUNING.refining_gap * done
        timer.count(done)

    def _matrix(self, sample: int) -> tuple[Ints, Callable[[Floats], Floats]]:
        """A sample's numbers in the ledger, and a function that multiplies by its matrices."""
        chain, numbers = self.chain, np.flatnonzero(self.chain.ledger.sample == sample)
        # Sorted along the axis on which they reach least far, observations feel only a band.
        reaches = _FULL_REACH * self.ground.fields[sample].reaches.max(axis=0)[[0, 0, 1]]
        chart = chain.chart[:, numbers]
        axis = np.argmax(np.ptp(chart, axis=1) / (reaches + 1e-100)) if len(numbers) else 0
        numbers, along = numbers[np.argsort(chart[axis])], np.sort(chart[axis])
        rows = np.column_stack([numbers, np.searchsorted(along, along - reaches[axis])])
        pull = chain.pull[:, numbers]

        def multiply(w: Floats) -> Floats:
            chain.weight[:, numbers], product = w, np.zeros(w.shape)
            self.do(entry.MULTIPLY, argument=sample, rows=rows, out=product)
            return product - pull * w.sum(axis=1, keepdims=True) - _dots(pull, w)

        return numbers, multiply


def _dots(a: Floats, b: Floats) -> Floats:
    """Each scenario's dot product, as a column."""
    return np.vecdot(a, b)[:, None]
