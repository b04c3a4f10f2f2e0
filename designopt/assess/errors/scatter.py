"""How a sample's scatter matrix varies from one campaign to the next."""

from typing import NamedTuple

import numpy as np

from designopt.assess.errors.fields import some_cases
from designopt.model.arrays import Floats
from designopt.model.cases import Cases
from designopt.model.correlation import Correlation
from designopt.model.problem import Training

_MOST_FREEDOM = 1e6


class Wishart(NamedTuple):
    """A Wishart law, whose mean is `total` times the covariance of the features."""

    total: float
    freedom: float  # its degrees, which need not be whole

    def draw(self, count: int, root: Floats, random: np.random.Generator) -> Floats:
        """(count, features, features) matrices, for the covariance `root @ root.T` (Bartlett)."""
        size = len(root)
        left = np.maximum(self.freedom - np.arange(size), 0)
        factor = np.zeros((count, size, size))
        rows, columns = np.tril_indices(size, -1)
        normals = random.standard_normal((count, len(rows)))
        factor[:, rows, columns] = normals * np.sqrt(np.minimum(left[columns], 1))
        # From a stream of their own, so that designs of any size share the other draws.
        squares = random.spawn(1)[0].gamma(left / 2, 2, (count, size))
        factor[:, range(size), range(size)] = np.sqrt(squares)
        factor = root @ factor
        return factor @ factor.mT * (self.total / (self.freedom or 1.0))


def whitened_scatter(count: int) -> Wishart:
    """The exact law for whitened residuals, as the paper takes them."""
    return Wishart(count - 1, count - 1)


def plain_scatter(
    correlation: Correlation, training: Training, cases: Cases | None, spread: float, most: int
) -> Wishart:
    """For plain residuals: the law with the right mean, and the right variance about the cases'.

    `spread` is that of `Information`. The variance is a sum of squared correlations over pairs,
    which at most `most` of the observations and as many of the cases stand for.
    """
    count, random = len(training.times), np.random.default_rng(0)
    if count == 1:
        return Wishart(0.0, 0.0)
    scored = None if cases is None else some_cases(cases, most, random)
    rows = random.choice(count, min(count, most), replace=False)
    seen, share = (training.points[rows], training.times[rows]), count / (count - 1)
    variance = share**2 * _mean_square(correlation.matrix(*seen), count)
    if cases and scored:
        variance -= 2 * share * np.mean(_centred(correlation.between(*seen, *scored)) ** 2)
        variance += _mean_square(correlation.between(*scored, *scored), len(cases))
        variance = max(variance, correlation.nugget**2 / (count - 1))
        variance /= (1 - cases.mean(correlation)) ** 2
    freedom = spread**2 / max(variance, spread**2 / _MOST_FREEDOM)
    return Wishart(spread * (count - 1), max(freedom, 1.0))  # no sum of squares has fewer


def _centred(block: Floats) -> Floats:
    return block - block.mean(axis=0) - block.mean(axis=1, keepdims=True) + block.mean()


def _mean_square(block: Floats, count: int) -> float:
    """Of the centred matrix of `count` rows, from a block of rows and columns drawn at random."""
    squares, size = _centred(block) ** 2, len(block)
    own = np.trace(squares)
    return float(own / size + (squares.sum() - own) / (size * (size - 1)) * (count - 1)) / count
