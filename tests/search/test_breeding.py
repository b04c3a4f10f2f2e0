import numpy as np
import pytest

from designopt.core.ground import lay_ground
from designopt.search.breeding import crossed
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
