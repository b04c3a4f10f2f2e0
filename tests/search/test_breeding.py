import threading

import numpy as np
import pytest

from designopt.core.ground import lay_ground
from designopt.search.breeding import crossed, splice
from designopt.search.session import Session
from designopt.search.timer import ALONE, Timer
from tests.search.cases import PLAIN


@pytest.mark.parametrize("same_dates", [False, True])
def test_a_child_takes_one_side_of_one_sample_from_the_donor(same_dates):
    random, ground = np.random.default_rng(0), lay_ground(PLAIN)
    sites = random.permutation(80).reshape(2, 40)
    rows, donor = (
        np.column_stack([np.arange(40) % 2, own, random.choice(dates, 40)])
        for own, dates in zip(sites, ([0, 3, 5], [1, 4]), strict=True)
    )
    kept, parts = donor.copy(), set()
    for _ in range(50):
        child = crossed(ground, rows, donor, same_dates, random)
        taken = child[np.isin(child[:, 1], donor[:, 1])]
        assert np.bincount(child[:, 0]).tolist() == [20, 20]
        assert len(set(taken[:, 0])) == 1
        assert set(taken[:, 2]) <= ({0, 5} if same_dates else {1, 4})
        parts.add(len(taken))
    assert 6 <= min(parts) < max(parts) == 20
    assert np.array_equal(donor, kept)


def test_the_best_of_each_sample_are_joined_where_their_sites_differ():
    def design(first, second):
        return np.array([(s, site, 0) for s, own in enumerate((first, second)) for site in own])

    timer = Timer(0, False, threading.Event())
    session = Session(PLAIN, lay_ground(PLAIN), 0, ALONE)
    for rows in ([0, 79], [10, 11]), ([20, 21], [7, 72]), ([30, 31], [40, 41]):
        session.consider(design(*rows), timer)
    splice(session, timer)
    assert set(session.best.draft.rows[:, 1]) == {0, 79, 7, 72}
