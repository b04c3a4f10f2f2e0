"""Random correlation models, and 1/c by plain algebra, for the tests of the floor."""

import numpy as np

from designopt import Correlation, Factor
from designopt.model.correlation import Term


def random_model(random):
    def factor(**keys):
        name = random.choice(["exponential", "exponential", "spherical", "gaussian", "matern"])
        nugget, smoothness = random.choice([0, 0, 0.2]), random.choice([0.3, 0.5, 1.4])
        return Factor(str(name), 10 ** random.uniform(-0.5, 1), nugget, smoothness, **keys)

    def space():
        return factor(angle=30, ratio=random.choice([1, 0.4]))

    cycle = Factor("periodic", random.uniform(2, 6))
    more = [Term(0.15, space()), Term(0.1, time=cycle), Term(0.1, space(), cycle), Term(0.05)]
    terms = tuple(term for term in more if random.random() < 0.15)
    effects = random.choice([0, 0, 0, 0.1], 2)
    model = Correlation(space(), factor(), 0.0, *effects, terms)
    nugget = random.choice([0.01, 0.3] if model.smooth else [0, 0, 0.2])
    return Correlation(model.space, model.time, nugget, *effects, terms)


def variances(model, points, times, cases):
    """A function from some of the observations to their 1/c."""
    matrix = model.matrix(points, times)
    if cases is not None:
        pull, mean = cases.pull(model, points, times), cases.mean(model)
        matrix = (matrix - pull - pull[:, None] + mean) / (1 - mean)

    def of(rows):  # with 1 added to each entry, a census is not singular
        block = matrix[rows][:, rows] + 1
        return max(1 / np.linalg.solve(block, np.ones(len(block))).sum() - 1, 1e-12)

    return of
