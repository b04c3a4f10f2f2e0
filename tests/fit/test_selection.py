from dataclasses import replace

import numpy as np
import pytest

from designopt import Correlation, Factor, Term
from designopt.fit.checks.assumptions import matching_variograms
from designopt.fit.correlations import sharing
from designopt.fit.correlations.cycles import likely_periods
from tests.fit.pilots import covers, fitted, simulate

PLAIN = Correlation(Factor("exponential", 15), Factor("exponential", 3), nugget=0.1)
NESTED = Correlation(
    Factor("exponential", 2), None, 0.05, terms=(Term(0.35, Factor("exponential", 30)),)
)
CYCLE = replace(PLAIN, terms=(Term(0.25, time=Factor("periodic", 13)),))
PATTERN = replace(PLAIN, terms=(Term(0.4, space=Factor("exponential", 25)),))


@pytest.fixture(autouse=True)
def no_importance_sampling(monkeypatch):
    monkeypatch.setattr(sharing, "_DRAWING_WORK", 0)


@pytest.mark.parametrize(
    ("model", "sites", "times", "term", "truths"),
    [
        (NESTED, 700, 1, "nested", {"nested.share": 0.35, "nested.space.range": 30}),
        (replace(PLAIN, date_effect=0.3), 8, 25, "date_effect", {"date_effect": 0.3}),
        (CYCLE, 3, 60, "cycle", {"cycle.share": 0.25, "cycle.period": 13}),
        (PATTERN, 40, 12, "pattern", {"pattern.share": 0.4, "pattern.space.range": 25}),
    ],
)
def test_a_term_is_found_and_its_intervals_cover_it(model, sites, times, term, truths):
    found = fitted(simulate(model, sites, times), model="exponential", shared=True)
    assert set(found.families[0].terms) - {"site_effect"} == {term}
    for key, truth in (truths | {"space.range": model.space.range}).items():
        assert covers(found, f"T1.{key}", truth), key


def test_a_plain_field_gets_no_terms():
    found = fitted(simulate(PLAIN, 6, 25), model="exponential", shared=True)
    assert set(found.families[0].terms) <= {"site_effect"}


def test_the_calendars_periods_come_first_and_only_with_dates():
    pilot = simulate(PLAIN, 2, 100).classes[0]
    pilot = replace(pilot, times=7.3 * pilot.times)
    pilot = replace(pilot, values=pilot.values + 3 * np.sin(2 * np.pi * pilot.times / 360)[:, None])
    assert next(likely_periods(pilot, [], dated=True)) == (365.25, 1)
    (free,) = likely_periods(pilot, [], dated=False)
    assert free.length == pytest.approx(360, rel=0.05) and free.rivals > 40
    assert all(own.length < 300 for own in likely_periods(pilot, [365.25], dated=True))


def test_a_fit_that_strays_from_the_variograms_is_reported():
    pilot = simulate(PLAIN, 12, 40)
    assert not matching_variograms(pilot, [PLAIN, PLAIN], [2, 2]).contradicted
    check = matching_variograms(pilot, [PLAIN, replace(PLAIN, site_effect=0.6)], [2, 3.2])
    assert check.contradicted and "T2's at" in check.warning and "T1" not in check.warning
