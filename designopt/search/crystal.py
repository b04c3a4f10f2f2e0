"""A start that is a crystal: a triangular mesh whose dates repeat in a regular pattern.

A large design that sets from a melt is full of grain boundaries, which no affordable anneal
removes. It can be far better to start from the best endless pattern, and only warm it.
"""

import numpy as np

from designopt.core.ground import OBSERVATIONS, REQUIRED, SITES, TIMES, Ground
from designopt.model.arrays import Floats, Ints
from designopt.model.correlation import Correlation
from designopt.model.problem import Problem
from designopt.search.draft import NO_ROWS
from designopt.search.mesh import Mesh, has_room_for_mesh, lay_mesh
from designopt.search.starts import expected_counts, filled
from designopt.search.walker import Start

_LEAST = 300  # observations; in a smaller design the edges decide the pattern
_ON_MESH = 0.97  # of the observations; the rest go where the edges want them
_PERIODS = 2, 3, 4, 5, 7, 9, 13, 19  # colours in a pattern
_CROWDING = 1.0, 1.4, 2.0  # how hard the colours' times are pushed to the first and the last
_REACH = 9  # nodes each way that count towards a pattern's value
_AROUND = np.indices((2 * _REACH + 1,) * 2).reshape(2, -1).T - _REACH
_RIDGE = 0.01  # makes up for the nodes past that reach


def crystallises(ground: Ground, size: int) -> bool:
    """Whether a design is large, and shaped by distances rather than by counts or charges."""
    rules, tariff = ground.rules, ground.tariff
    if size < _LEAST or ground.panel or tariff.site.any() or tariff.travel:
        return False
    counted = rules.least[SITES : REQUIRED + 1].any() or rules.most[SITES : TIMES + 2].min() < size
    return not counted and all(has_room_for_mesh(grid, size // 2) for grid in ground.grids)


def crystal(problem: Problem, ground: Ground, share: float, random: np.random.Generator) -> Start:
    rules, parts = ground.rules, [NO_ROWS]
    counts = expected_counts(ground, (1, 1), share, int(rules.open_times.any(axis=0).sum()))
    models = max(problem.weighted_scenarios, key=lambda case: case.weight).correlations
    for sample, grid in enumerate(ground.grids):
        dates = np.flatnonzero(rules.open_times[sample])
        if counts[sample] and len(dates):
            mesh = lay_mesh(grid, round(_ON_MESH * counts[sample]))
            times = dates[_pattern(models[sample], mesh, grid.cell, ground.times[dates])]
            rows = np.column_stack([np.full(len(times), sample), mesh.sites(grid, random), times])
            parts.append(random.permutation(rows)[: rules.most[OBSERVATIONS + sample]])
    return filled(ground, np.vstack(parts), (1, 1), share, random)


def _pattern(model: Correlation, mesh: Mesh, cell: float, times: Floats) -> Ints:
    """Each node's index into `times`, by the pattern with the most c for a node.

    Node (a, b) has the colour (p a + q b) mod m. On an endless mesh the nodes of a colour share
    one weight, so c comes from an m x m matrix.
    """
    around = model.sill * model.in_space(_AROUND @ mesh.steps * cell, np.zeros((1, 2))).ravel()
    best, chosen = 0.0, np.zeros(len(mesh.nodes), np.int64)
    for period in _PERIODS if len(times) > 1 else ():
        colours = np.arange(period)
        rules = np.mgrid[:period, 1 : period // 2 + 1].reshape(2, -1).T  # of p and q
        # What a node feels, under each rule, of the nodes that are so many colours on from its own
        bins = (rules @ _AROUND.T) % period + period * np.arange(len(rules))[:, None]
        felt = np.bincount(bins.ravel(), np.tile(around, len(rules)), len(rules) * period)
        in_space = felt.reshape(-1, period)[:, (colours - colours[:, None]) % period]
        for crowding in _CROWDING:
            moments = times[0] + (0.5 + (colours / (period - 1) - 0.5) * crowding) * np.ptp(times)
            at = np.rint(np.interp(moments, times, np.arange(len(times)))).astype(np.int64)
            matrices = in_space * model.in_time(times[at], times[at])
            matrices += (1 - model.sill + _RIDGE) * np.eye(period)
            values = np.linalg.solve(matrices, np.ones(period)).mean(axis=1)
            if values.max() > best:
                best, chosen = values.max(), at[(mesh.nodes @ rules[values.argmax()]) % period]
    return chosen
