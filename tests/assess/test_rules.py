import numpy as np
import pytest

from designopt import evaluate
from tests.assess.builders import ROWS, design, problem


def broken(rows=ROWS, **keys):
    return evaluate(problem(**keys), design(*rows)).broken


def test_rules_that_are_only_just_kept():
    own = {"n_sites": 2, "n_times": 2, "n_observations": 3, "max_visits": 2, "required": (18,)}
    assert broken(first=own, budget=5, max_per_occasion=3, min_distance=5**0.5) == []


@pytest.mark.parametrize(
    "keys, message",
    [
        ({"budget": 4.99}, "over the budget"),
        ({"first": {"n_sites": 3}}, "T1 has 2 sites, but n_sites is 3"),
        ({"first": {"n_times": 1}}, "n_times is 1"),
        ({"first": {"n_observations": 4}}, "n_observations is 4"),
        ({"first": {"min_sites": 3}}, "min_sites"),
        ({"first": {"max_sites": 1}}, "max_sites"),
        ({"first": {"max_visits": 1}}, "max_visits of 1 at (0, 0)"),
        ({"first": {"required": (0, 7)}}, "required sites: (1, 1)"),
        ({"first": {"site_rules": {"T1.box": np.arange(36) < 6}}}, "T1.box: (3, 0)"),
        ({"first": {"time_rules": {"blackout": np.arange(4) != 1}}}, "blackout: 1"),
        ({"max_per_occasion": 2}, "max_per_occasion of 2 at time 0"),
        ({"min_distance": 2.5}, "min_distance of 2.5: (3, 4), (5, 5)"),
        ({"min_distance": 2, "existing": design((1, 0.5, 0.5, 0))}, "from existing sites: (0, 0)"),
        ({"existing": design((1, 3, 0, 3))}, "existing sites of T2: (3, 0)"),
        ({"existing": design(ROWS[2])}, "repeats an existing observation: (3, 0)"),
        ({"rows": [*ROWS, ROWS[0]]}, "twice at one time"),
        ({"rows": [*ROWS, (1, 0, 0, 3)]}, "serves more than one sample: (0, 0)"),
        ({"rows": [*ROWS, (1, 0.5, 2, 3)]}, "no candidate site: (0.5, 2)"),
        ({"rows": [*ROWS, (1, 5, 5, 7)]}, "no candidate time: 7"),
        ({"rows": ROWS[:4]}, "T2 has under two"),
        ({"rows": [*ROWS[:4], (1, 5, 5, 0)], "layout": "panel"}, "T1 is not a panel"),
    ],
)
def test_each_rule_is_named_alone(keys, message):
    (only,) = broken(**keys)
    assert message in only


def test_a_return_visit_is_exempt_from_spacing_to_existing_sites():
    assert broken(existing=design((0, 0, 0, 3), (0, 0.5, 0, 3)), min_distance=2) == []


def test_a_class_may_rest_on_existing_observations_alone():
    assert broken(ROWS[:3], existing=design(*ROWS[3:])) == []
