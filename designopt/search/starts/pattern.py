"""Dates that repeat over a mesh in a regular pattern, so that near sites are far apart in time.

Node (a, b) has the colour (p a + q b) mod m, and each colour a date. On an endless mesh the nodes
of a colour share one weight, so a pattern's effective size comes from an m x m matrix.
"""

import numpy as np

from designopt.model.arrays import Floats, Ints
from designopt.model.correlation import Correlation, in_space, in_time
from designopt.search.starts.mesh import Mesh

_REACH = 9  # nodes each way that count towards a pattern's value
_AROUND = np.indices((2 * _REACH + 1,) * 2).reshape(2, -1).T - _REACH
_RIDGE = 0.01  # makes up for the nodes past that reach
_PERIODS = 2, 3, 4, 5, 7, 9, 13, 19  # numbers of colours
_CROWDING = 1.0, 1.4, 2.0  # how hard their dates are pushed to the first and the last
_PERIOD_HERE = 12  # cases here want every part of the span, equally


def best_pattern(model: Correlation, mesh: Mesh, times: Floats, here: bool) -> Ints:
    """Each node's index into `times`, by the pattern with the most c for a node."""
    lags, terms = _AROUND @ mesh.steps, model.summands
    # Against the pull, far nodes that are cut off sharply would pass for a pattern of their own.
    taper = np.exp(-3 * np.sum(_AROUND**2, axis=1) / _REACH**2) if here else 1.0
    around = [t.share * taper * in_space(t.space, lags, np.zeros((1, 2))).ravel() for t in terms]
    best, chosen = 0.0, np.zeros(len(mesh.nodes), np.int64)
    for period in (_PERIOD_HERE,) if here else _PERIODS:
        colours = np.arange(period)
        rules = np.mgrid[:period, 1 : period // 2 + 1].reshape(2, -1).T  # of p and q
        # What a node feels, under each rule, of the nodes that are so many colours on from its own
        bins = ((rules @ _AROUND.T) % period + period * np.arange(len(rules))[:, None]).ravel()
        felt = [np.bincount(bins, np.tile(own, len(rules)), len(rules) * period) for own in around]
        felt = [own.reshape(-1, period)[:, (colours - colours[:, None]) % period] for own in felt]
        for dates in _colourings(times, period, here):
            matrices = np.tile((model.nugget + _RIDGE) * np.eye(period), (len(rules), 1, 1))
            for term, own, whole in zip(terms, felt, around, strict=True):
                alike = in_time(term.time, times[dates], times[dates])
                matrices += own * alike
                if here:  # the colours' dates stand for the cases'
                    pull = alike.mean(axis=1) - alike.mean() / 2
                    matrices -= whole.sum() / period * (pull + pull[:, None])
            values = np.linalg.solve(matrices, np.ones(period)).mean(axis=1)
            if values.max() > best:
                best, chosen = values.max(), dates[(mesh.nodes @ rules[values.argmax()]) % period]
    return chosen


def _colourings(times: Floats, period: int, here: bool) -> list[Ints]:
    """Ways to give each colour a date."""
    if here:
        return [((np.arange(period) + 0.5) * len(times) / period).astype(np.int64)]
    spots = 0.5 + np.outer(_CROWDING, np.linspace(-0.5, 0.5, period))
    ranks = np.interp(times[0] + spots * np.ptp(times), times, np.arange(len(times)))
    return list(np.rint(ranks).astype(np.int64))
