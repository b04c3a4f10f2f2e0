"""Random fields with a class's correlation, at its observations and at its cases."""

import numpy as np

from designopt.assess.linalg.roots import Root
from designopt.model.arrays import Floats
from designopt.model.cases import Cases
from designopt.model.correlation import Correlation
from designopt.model.problem import Training


def some_cases(cases: Cases, most: int, random: np.random.Generator) -> tuple[Floats, Floats]:
    """The points and times of `most` cases at random, or of all where there are no more."""
    chosen = random.choice(len(cases), min(len(cases), most), replace=False)
    site, time = np.divmod(chosen, len(cases.times))
    return cases.points[site], cases.times[time]


class Field:
    """Drawn at the observations, and given those at some of the cases and as the mean of all.

    It is scaled so that the cases have a mean of 0 and, from field to field, a variance of 1.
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
        among = np.block([[correlation.matrix(*scored), pull[:, None]], [pull, mean]])
        across = [correlation.between(*seen, *scored), cases.pull(correlation, *seen)]
        self.root = root
        self.scale = (1 - mean) ** -0.5
        self.explained = root.whiten(np.column_stack(across)).T
        # Not Cholesky: with no nugget, a case that was observed has no variance left.
        variances, axes = np.linalg.eigh(among - self.explained @ self.explained.T)
        self.unexplained = axes * np.sqrt(np.maximum(variances, 0))

    def draw(self, count: int, random: np.random.Generator) -> tuple[Floats, Floats]:
        """(observations, count) and (scored cases, count) values of independent fields."""
        noise = random.standard_normal((self.explained.shape[1], count))
        cases = self.explained @ noise + self.unexplained @ random.standard_normal(
            (len(self.unexplained), count)
        )
        mean = cases[-1]
        return (self.root.colour(noise) - mean) * self.scale, (cases[:-1] - mean) * self.scale
