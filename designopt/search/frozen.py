"""A walker that holds a large design with frozen weights, and works on it through windows."""

import math
from typing import NamedTuple

import numpy as np

from designopt.core import entry
from designopt.core.ground import SITES, Ground
from designopt.model.arrays import Floats, Ints, Mask
from designopt.search.draft import Draft
from designopt.search.timer import Timer
from designopt.search.walker import Start, Walker

_MOVES = 20, 80  # for each observation in a window before the next opens: least, most
_FULL_REACH = 3.0  # times a window's reach, for the sums that value a whole design
_WINDOW_TRACE = 1e4  # a window sees only part of the trace, so its guard is far stricter
_GRACE = 0.2  # seconds past its timer that settling may take


class Weighted(NamedTuple):
    rows: Ints
    weights: Floats  # layers x observations, the existing ones first


class WindowWalker(Walker):
    def __init__(self, ground: Ground, size: int, seed: int, room: int) -> None:
        # Lanes share the bounds out among themselves, so each walker has its own copy.
        rules = ground.rules
        bounds = {key: getattr(rules, key).copy() for key in ("least", "most", "max_per_occasion")}
        ground = ground._replace(rules=rules._replace(**bounds))
        if ground.fragile:
            first, second = (curves._replace(max_trace=_WINDOW_TRACE) for curves in ground.curves)
            ground = ground._replace(curves=(first, second))
        super().__init__(ground, size, seed, room)
        self.window = self.chain.window

    def start(self, start: Start, timer: Timer) -> None:
        """Load a design that has no weights yet."""
        self.load(start, timer)
        self.chain.weight[:] = 1.0
        for numbers, pulls in self._products(timer):
            self.chain.weight[: len(pulls), numbers] = 1 / pulls
        self.take(self.weighted(), timer)
        self.settle(2, timer)

    def weighted(self, keep: Mask | slice = slice(None)) -> Weighted:
        numbers = np.append(np.arange(len(self.ground.existing)), self.rows[keep, 3])
        return Weighted(self.rows[keep, :3].copy(), self.chain.weight[:, numbers])

    def take(self, design: Weighted, timer: Timer) -> bool:
        """Load a design with its weights. False if the rules refuse any of it."""
        self.load(Start.of(design.rows), timer)
        if len(self.rows) < len(design.rows):
            return False
        chain, count = self.chain, design.weights.shape[1]
        chain.weight[:, :count] = design.weights
        for sample in range(2):
            chain.total[sample] = design.weights @ (chain.ledger.sample[:count] == sample)
        return True

    def settle(self, passes: int, timer: Timer) -> None:
        """Bring the frozen weights up to date, by windows that make no moves."""
        window, count = self.window, len(self.rows) + len(self.ground.existing)
        window.low, window.high, window.moves = -math.inf, math.inf, 0
        self.shape_windows(cut=True)
        enough, before = window.opened + 1.5 * passes * count / window.room, self.state.work
        self.do(entry.ANNEAL, 1.0)
        while window.opened < enough and timer.elapsed < timer.seconds + _GRACE:
            self.do(entry.ANNEAL, 20.0 * count + 5e4)
        timer.count(self.state.work - before)

    def shape_windows(self, cut: bool) -> None:
        """Windows end in time too where a site's visits are many, or (`cut`) the span is long."""
        ground, sites = self.ground, int(self.chain.ledger.counts[SITES : SITES + 2].sum())
        reach = max(curves.reach for curves in ground.curves)
        memory = max(curves.memory for curves in ground.curves)
        crowded = 4 * len(self.rows) > self.window.room * sites
        cut = crowded or (cut and float(np.ptp(ground.times)) > 2 * memory)
        self.window.speed = reach / memory if cut and not ground.panel else 0.0

    def work(self, timer: Timer) -> None:
        # Long stays save opening windows, but a round must still get around the design.
        self.window.moves = int(np.clip(timer.left * 1e6 / (len(self.rows) + 1), *_MOVES))
        while timer.left:
            self.run(entry.ANNEAL, timer.left, timer)

    def valued(self, timer: Timer) -> Draft:
        """(1'w)^2 / w'Cw is a lower bound on c, wrong only to second order in the weights."""
        values = []
        for numbers, pulls in self._products(timer):
            w = self.chain.weight[: len(pulls), numbers]
            values.append(w.sum(axis=1) ** 2 / np.maximum((w * pulls).sum(axis=1), 1e-300))
        return self.draft(values)

    def _products(self, timer: Timer) -> list[tuple[Ints, Floats]]:
        """Each sample's numbers in the ledger, and C w for each layer."""
        chain, products, before = self.chain, [], self.state.work
        for sample, curves in enumerate(self.ground.curves):
            numbers = np.flatnonzero(chain.ledger.sample == sample)
            chart = chain.chart[:, numbers]
            memory = math.inf if curves.lasts else curves.memory
            reaches = _FULL_REACH * np.array([curves.reach, curves.reach, memory])
            axis = np.argmax(np.ptp(chart, axis=1) / reaches) if len(numbers) else 0
            order = np.argsort(chart[axis])
            along = chart[axis, order]
            rows = np.column_stack(
                [
                    numbers[order],
                    np.searchsorted(along, along - reaches[axis], side="left"),
                    np.searchsorted(along, along + reaches[axis], side="right"),
                ]
            )
            pulls = np.zeros((len(curves.share), len(numbers)))
            self.do(entry.MULTIPLY, first=sample, rows=np.ascontiguousarray(rows), out=pulls)
            products.append((numbers[order], pulls))
        timer.count(self.state.work - before)
        return products
