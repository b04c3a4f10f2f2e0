"""Problems built in Python get the checks that files do: the kernels check no bounds."""

import numpy as np
import pandas as pd
import pytest

from designopt import (
    Correlation,
    Design,
    DesignoptError,
    Factor,
    Prices,
    Problem,
    Sample,
    Sites,
    Times,
)

MODEL = Correlation(Factor("exponential", 2))
DATES = pd.date_range("2027-05-03", periods=2)


def problem(prices=None, **sample):
    samples = Sample(MODEL, **sample), Sample(MODEL)
    return Problem(Sites.lattice(3, 3), samples, 1.0, prices=prices or Prices())


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: problem(required=(9,)), "T1.required must hold indices of sites, from 0 to 8"),
        (lambda: problem(required=(-1,)), "T1.required"),
        (lambda: problem(n_sites=2.5), "T1.n_sites must be a whole number"),
        (lambda: problem(site_rules={"west": np.arange(9)}), "west needs a mask of True and"),
        (lambda: problem(site_rules={"west": np.ones(4, bool)}), "west needs a mask of 9"),
        (lambda: problem(Prices(site=np.ones(4))), r"cost.site.*\(2, 9\)"),
        (lambda: Sites([[0, 0], [1, 0], [0, 0]]), "distinct"),
        (lambda: Sites([[0, 0], [1, 0]], ids=["a"]), "each of 2 sites"),
        (lambda: Times(pd.date_range("2027-05-03", periods=2, tz="UTC")), "no UTC offset"),
    ],
)
def test_refusals(build, message):
    with pytest.raises(DesignoptError, match=message):
        build()


def test_places_that_tie_in_the_quick_check_are_still_distinct():
    assert len(Sites([[1, 0], [0, np.pi]])) == 2


def test_ids_go_by_position_whatever_their_index():
    assert Sites([[0, 0], [1, 0]], ids=pd.Series(["a", "b"], [1, 0])).names([0]) == ["a"]


@pytest.mark.parametrize("dates", [DATES.as_unit("s"), DATES.as_unit("ns"), [*DATES], DATES.date])
def test_dates_become_days_whatever_their_unit_or_type(dates):
    times = Times(dates)
    assert times.labels(times.values) == ["2027-05-03", "2027-05-04"]
    assert Design([0, 1], np.eye(2), dates).time.tolist() == times.values.tolist()
