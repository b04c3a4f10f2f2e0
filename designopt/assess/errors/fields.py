"""Random fields with a class's correlation, at its observations and at its cases."""

import numpy as np

from designopt.assess.linalg.roots import Root
from designopt.model.arrays import Floats
from designopt.model.cases import Cases
from designopt.model.correlation import Correlation
from designopt.model.problem import Training


def some_cases(cases: Cases, most: int, random: np.random.Generator) -> tuple[Floats, Floats]:
    """The points and times of `most` cases, or of all where there are no more, in random order."""
    chosen = random.choice(len(cases), min(len(cases), most), replace=False)
    site, time = np.divmod(chosen, len(cases.times))
    return cases.points[site], cases.times[time]


class RandomField:
    """Drawn at the observations, and given those at the `scored` cases and as the mean of all.

    Values are taken about that mean, in units of the cases' expected spread. Those at the cases
    lack the nugget, as each measurement there draws its own, with a variance of `self.nugget`.
    """

    def __init__(
        self,
        correlation: Correlation,
        training: Training,
        root: Root,
        cases: Cases,
        scored: tuple[Floats, Floats],
    ) -> None:
        seen = training.points, training.times
        pull, mean = cases.pull(correlation, *scored), cases.mean(correlation)
        among = np.block([[correlation.between(*scored, *scored), pull[:, None]], [pull, mean]])
        across = [correlation.between(*seen, *scored), cases.pull(correlation, *seen)]
        self.root = root
        self.scale, self.nugget = (1 - mean) ** -0.5, correlation.nugget / (1 - mean)
        self.explained = root.whiten(np.column_stack(across)).T
        # Not Cholesky: a case may have no variance left.
        variances, axes = np.linalg.eigh(among - self.explained @ self.explained.T)
        self.unexplained = axes * np.sqrt(np.maximum(variances, 0))

    def draw(self, count: int, random: np.random.Generator) -> tuple[Floats, Floats]:
        """(observations, count) and (scored cases, count) values of independent fields."""
        noise, rest = (random.standard_normal((size, count)) for size in self.explained.T.shape)
        cases = self.explained @ noise + self.unexplained @ rest
        mean = cases[-1]
        return (self.root.colour(noise) - mean) * self.scale, (cases[:-1] - mean) * self.scale
