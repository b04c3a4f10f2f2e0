"""Conditioned Latin hypercube sampling, after Minasny and McBratney (2006).

Each feature is cut into as many equally likely strata as there are sites. A good sample has one
site in every stratum of every feature, and the ground's own correlations between the features.
"""

import numpy as np
from numpy.random import Generator

from designopt.model.arrays import Floats, Ints

_POPULATION = 4_000  # candidates enough to show the features' distribution
_OFFERS = 100  # candidates tried in a site's place
_SWEEPS = 3


def conditioned_hypercube(values: list[Floats], counts: list[int], rng: Generator) -> list[Ints]:
    """Each class's sites, as rows of its candidates' values. It is one hypercube for all classes.

    Sites are exchanged for the best of many offers, which is far quicker than annealing in NumPy.
    """
    total = sum(counts)
    if not total:
        return [np.zeros(0, np.int64) for _ in counts]
    each = max(_POPULATION // total, 10)
    rows = [
        rng.permutation(len(own))[: each * count] for own, count in zip(values, counts, strict=True)
    ]
    features = _standardised(np.vstack([own[at] for own, at in zip(values, rows, strict=True)]))
    # A class stands in the population as often as in the sample, however few its candidates.
    ends = np.cumsum([0, *map(len, rows)])
    spans = np.split(np.arange(len(features)), ends[1:-1])
    population = [np.resize(span, each * count) for span, count in zip(spans, counts, strict=True)]
    ground = features[np.concatenate(population)]
    chosen = np.concatenate([span[:count] for span, count in zip(spans, counts, strict=True)])
    classes = np.repeat(range(len(counts)), counts)
    _exchange(chosen, [spans[own] for own in classes], features, ground, rng)
    return [own[chosen[classes == index] - ends[index]] for index, own in enumerate(rows)]


def _standardised(values: Floats) -> Floats:
    """A missing value counts as an average one."""
    masked = np.ma.masked_invalid(values.astype(float))
    return np.ma.filled((masked - masked.mean(axis=0)) / masked.std(axis=0), 0.0)


def _correlations(sums: Floats, products: Floats, count: int) -> Floats:
    scatter = products - sums[..., None] * sums[..., None, :] / count
    spread = np.sqrt(np.maximum(np.einsum("...ii->...i", scatter), 1e-12))
    return scatter / spread[..., None] / spread[..., None, :]


def _exchange(
    chosen: Ints, choices: list[Ints], features: Floats, ground: Floats, rng: Generator
) -> None:
    """Improve `chosen` in place. Each site may give way to another of its own `choices`."""
    total, width = len(chosen), features.shape[1]
    cuts = np.quantile(ground, np.arange(1, total) / total, axis=0)
    strata = np.column_stack([np.searchsorted(cuts[:, j], features[:, j]) for j in range(width)])
    strata += total * np.arange(width)
    held = np.bincount(strata[chosen].ravel(), minlength=total * width)
    wanted = _correlations(ground.sum(axis=0), ground.T @ ground, len(ground))
    sums, products = features[chosen].sum(axis=0), features[chosen].T @ features[chosen]
    free = np.ones(len(features), bool)
    free[chosen] = False

    def count(site: int, sign: int) -> None:
        held[strata[site]] += sign
        sums[:] += sign * features[site]
        products[:] += sign * np.outer(features[site], features[site])
        free[site] = sign < 0

    for slot in np.tile(rng.permutation(total), _SWEEPS):
        count(chosen[slot], -1)
        offers = np.append(chosen[slot], rng.choice(choices[slot], _OFFERS))
        offers = offers[free[offers]]
        new = features[offers]
        after = _correlations(sums + new, products + new[:, :, None] * new[:, None, :], total)
        # A second site in one stratum leaves another empty, so it counts twice.
        misfit = 2 * (held[strata[offers]] > 0).sum(axis=1) + np.abs(after - wanted).sum((1, 2))
        chosen[slot] = offers[misfit.argmin()]
        count(chosen[slot], 1)
