"""The classes of a problem, their cases, and what is refused of both."""

from dataclasses import replace

import numpy as np
import pytest

from designopt import Correlation, Design, DesignoptError, Factor, Problem, Sample, Scenario, Sites
from designopt.model.cases import Target

MODEL = Correlation(Factor("exponential", 2))
MEANS = [0, 0, 0], [1, 0, 1], [0, 2, 1]
SITE = np.arange(9)


def problem(means=MEANS, regions=(None,) * 3, **keys):
    samples = (Sample(MODEL, mean=m, region=r) for m, r in zip(means, regions, strict=False))
    return Problem(Sites.lattice(3, 3), tuple(samples), **keys)


def with_covariance(*rows):
    return problem(covariance=rows, features=("red", "nir", "swir"))


def here(last, **keys):
    return problem(regions=(SITE < 4, SITE > 2, last), classify="here", **keys)


BY_DELTA = Problem(Sites.lattice(3, 3), (Sample(MODEL),) * 2, 1.0)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: problem([[0, 0], [1, 0], [2]]), "T3.mean has 1 values but T1.mean has 2"),
        (lambda: problem([[0, 1], [1, 0], [0, 1]]), "T1 and T3 have the same mean"),
        (lambda: problem([0, np.nan]), "T2.mean must hold finite"),
        (lambda: problem([0, "high"]), "T2.mean must hold finite"),
        (lambda: problem([0, None]), "T2.mean is missing"),
        (lambda: problem(covariance=np.eye(2)), "must have 3 rows of 3"),
        (lambda: problem(covariance=0), "must have 3 rows of 3"),
        (lambda: with_covariance([1, 0.5, 0], [0, 1, 0], [0, 0, 1]), "not symmetric.*'red'.*'nir'"),
        (lambda: with_covariance([1, 2, 0], [2, 1, 0], [0, 0, 1]), "not positive definite.*'nir'"),
        (lambda: with_covariance([1, 0, 0], [0, 0, 0], [0, 0, 1]), "'nir' is constant"),
        (
            lambda: with_covariance([1, 0, 2], [0, 1, 0], [2, 0, 4]),
            "'swir' duplicates feature 'red';",
        ),
        (lambda: with_covariance([1, 0, 1], [0, 1, 1], [1, 1, 2]), "'red' and feature 'nir'"),
        (lambda: problem(features=("a", "b")), "features has 2 names"),
        (lambda: problem(features=("a", "b", "a")), "names 'a' twice"),
        (lambda: problem(features=("a", "b", "c"), log=("d",)), "log names 'd'"),
        (lambda: problem([0, 1], prior=0.7), "prior goes with delta"),
        (lambda: problem(criterion="exact"), "two classes and one feature"),
        (lambda: problem(scenarios=(Scenario(1.0),)), "scenario 1: .* no delta or prior"),
        (lambda: problem([0, 1], scenarios=(Scenario(prior=0.2),)), "no delta or prior"),
        (lambda: replace(BY_DELTA, scenarios=(Scenario(means=[0, 1]),)), "no means"),
        (
            lambda: problem(scenarios=(Scenario(priors=(1, 2), name="dry"),)),
            "dry: .* each of the 3",
        ),
        (lambda: problem(scenarios=(Scenario(means=[0, 1, 2]),)), "as many features as"),
        (lambda: problem(existing=Design([3], [[0, 0]], [0])), "existing has observations of T4"),
        (lambda: here(SITE > 8), "T3 has no cases"),
        (lambda: here(SITE == 8), "T3 has a single case"),
        (lambda: here(SITE > 6, target=Target(within=SITE < 7)), "no cases .* within the target"),
        (lambda: here(None, target=Target(times=np.arange(2.0))), "T1.time is needed"),
        (lambda: problem(target=Target(within=SITE < 7)), 'is for classify = "here"'),
    ],
)
def test_refusals(build, message):
    with pytest.raises(DesignoptError, match=message):
        build()


def test_priors_are_the_shares_of_the_cases_here_and_equal_elsewhere():
    assert here(SITE > 6).stated.classes.priors == pytest.approx([4 / 12, 6 / 12, 2 / 12])
    assert problem().stated.classes.priors == pytest.approx([1 / 3] * 3)


def test_two_means_of_one_feature_are_a_delta_and_their_scenarios_can_be_given_again():
    first = problem([7, 4], covariance=4, scenarios=(Scenario(), Scenario(means=[0, 1])))
    again = replace(first, scenarios=first.weighted_scenarios)
    assert [case.delta for case in again.weighted_scenarios] == [1.5, 0.5]


def test_hedging_moves_the_sizes_halfway_to_the_priors():
    plain, hedged = (here(SITE > 6, criterion=own) for own in (None, "hedged"))
    wished, halfway = (np.sqrt(each.search_weights[0, :3]) for each in (plain, hedged))
    priors = plain.stated.classes.priors
    assert halfway / halfway.sum() == pytest.approx((wished / wished.sum() + priors) / 2)
