from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize

from designopt import Correlation, DesignoptError, Factor
from designopt.fit import fitting, posterior
from designopt.fit.fitting import fit
from tests.fit.pilots import SPATIAL, STATIONS, simulate


@pytest.fixture(autouse=True)
def fewer_draws(monkeypatch):
    monkeypatch.setattr(posterior, "_MOST_EVALUATIONS", 480)


def shared_fit(pilot, **options):
    return fit(pilot, "exponential", shared=True, **options)


def covers(found, key, truth):
    low, high = found.intervals[key]
    return low <= truth <= high


def dense_cost(pilot, model, restricted):
    """Minus the log likelihood at its best means and variance, in plain NumPy."""
    squares = log_det = 0
    for part in pilot.classes:
        matrix = model.matrix(part.xy, part.times)
        weights = np.linalg.solve(matrix, np.ones(len(part)))
        residuals = part.values - weights @ part.values / weights.sum()
        squares += residuals @ np.linalg.solve(matrix, residuals)
        log_det += np.linalg.slogdet(matrix)[1] + restricted * np.log(weights.sum())
    freedom = len(pilot) - 2 * restricted
    return (log_det + freedom * (np.log(2 * np.pi * squares / freedom) + 1)) / 2


@pytest.mark.parametrize("method", ["ml", "reml"])
def test_the_estimate_is_the_maximum_of_the_dense_likelihood(method):
    pilot = simulate(seed=1)

    def cost(x):
        model = Correlation(Factor("exponential", x[0]), nugget=x[1])
        return dense_cost(pilot, model, method == "reml")

    best = minimize(cost, [12, 0.15], bounds=[(1, 100), (0, 0.9)], method="Nelder-Mead")
    found = shared_fit(pilot, method=method)
    assert found.log_likelihood == pytest.approx(-best.fun, abs=2e-3)
    assert found.correlations[0].space.range == pytest.approx(best.x[0], rel=0.02)


def test_intervals_cover_the_truth_and_are_not_idly_wide():
    truth = {"delta": 1.2, "sigma": 2, "T1.mean": 12.4, "T1.space.range": 12, "T1.nugget": 0.15}
    fits = [shared_fit(simulate(sites=40, seed=seed)) for seed in range(16)]
    assert np.mean([covers(each, *item) for each in fits for item in truth.items()]) > 0.88
    widths = [np.ptp(each.intervals["delta"]) for each in fits]
    parts = simulate(sites=40).classes
    sizes = [np.linalg.inv(SPATIAL.matrix(part.xy, part.times)).sum() for part in parts]
    if_all_else_were_known = 3.92 * np.sqrt(1 / sizes[0] + 1 / sizes[1])
    assert 1 < np.median(widths) / if_all_else_were_known < 1.6


def test_stations_with_gaps_give_both_ranges_the_nugget_and_the_site_effect():
    found = shared_fit(simulate(STATIONS, sites=12, times=60, kept=0.85))
    truth = {"space.range": 30, "time.range": 3, "nugget": 0.1, "site_effect": 0.15}
    for key, value in truth.items():
        assert found.estimates[f"T1.{key}"] == pytest.approx(value, rel=0.5)
        assert covers(found, f"T1.{key}", value)
    assert not found.assumptions["steady_means"].contradicted


def test_a_large_pilot_chooses_on_an_excerpt_and_fits_on_everything(monkeypatch):
    pilot = simulate(sites=500)
    full = shared_fit(pilot)
    monkeypatch.setattr(fitting, "_COMPARISON_WORK", 0)
    monkeypatch.setattr(fitting, "_EXCERPT", 100)
    monkeypatch.setattr(posterior, "_WORK", 0)
    quick = shared_fit(pilot)
    assert "200 of the values" in quick.notes[-1]
    assert quick.log_likelihood == pytest.approx(full.log_likelihood, abs=0.01)
    assert quick.intervals["delta"] == pytest.approx(full.intervals["delta"], abs=0.15)


def test_each_class_gets_its_own_correlation():
    short = Correlation(Factor("exponential", 3), nugget=0.05)
    long = Correlation(Factor("exponential", 25), nugget=0.05)
    found = fit(simulate(short, sites=120, second=long), "exponential")
    assert found.correlations[1].space.range > 3 * found.correlations[0].space.range


def test_the_comparison_finds_a_gaussian_field():
    found = fit(simulate(Correlation(Factor("gaussian", 20), nugget=0.02), seed=1), shared=True)
    assert found.model == "gaussian"
    assert found.aic["exponential"] > found.aic["gaussian"] + 10


def test_anisotropy_is_noticed_and_has_gstats_angle_and_ratio():
    model = Correlation(Factor("exponential", 30, angle=30, ratio=0.25), nugget=0.02)
    pilot = simulate(model, sites=130)
    assert shared_fit(pilot).assumptions["isotropy"].contradicted
    found = shared_fit(pilot, anisotropy=True)
    assert found.correlations[0].space.angle == pytest.approx(30, abs=10)
    assert covers(found, "T1.space.ratio", 0.25) and covers(found, "T1.space.range", 30)


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_units_and_origins_do_not_matter(scale):
    pilot = simulate()
    moved = replace(pilot, xy=(pilot.xy + 5e4) * scale, values=(pilot.values + 1e6) / scale)
    plain, scaled = shared_fit(pilot), shared_fit(moved)
    assert scaled.delta == pytest.approx(plain.delta, rel=1e-3)
    assert scaled.estimates["T1.space.range"] / scale == pytest.approx(
        plain.estimates["T1.space.range"], rel=1e-2
    )


def test_a_trend_holds_the_range_to_the_extent_and_says_so():
    pilot = simulate(Correlation(Factor("exponential", 1), nugget=0.5), sigmas=(0.1, 0.1))
    found = shared_fit(replace(pilot, values=pilot.values + pilot.xy[:, 0] / 20), method="reml")
    extent = pilot.scales["space"][1]
    assert found.correlations[0].space.range == pytest.approx(extent)
    assert max(case.correlations[0].space.range for case in found.scenarios) <= extent
    assert "held to the pilot's extent" in found.notes[0]


def test_repeats_inform_the_nugget():
    pilot = simulate(replace(SPATIAL, nugget=0.3), sites=40, times=3)
    found = shared_fit(replace(pilot, times=np.zeros(len(pilot))))
    assert covers(found, "T1.nugget", 0.3)
    scatter = pilot.values.reshape(-1, 3).var(axis=1, ddof=1).mean()
    assert found.estimates["T1.nugget"] * found.sigma**2 == pytest.approx(scatter, rel=0.1)
    assert "site_effect" in found.as_dict()["T1"]


def test_copied_rows_leave_sigma_alone():
    pilot = simulate()
    doubled = shared_fit(pilot.take(np.tile(np.arange(len(pilot)), 2)))
    assert doubled.sigma == shared_fit(pilot).sigma
    assert doubled.as_dict()["n"] == [120, 120]


def test_contradictions_are_reported_only_where_they_exist():
    def contradicted(pilot):
        return {name for name, check in shared_fit(pilot).assumptions.items() if check.contradicted}

    assert contradicted(simulate()) == set()
    assert contradicted(simulate(sigmas=(1, 2), seed=1)) == {"equal_variances"}
    field = simulate(sites=160).classes[0]
    assert contradicted(replace(field, sample=np.arange(160) % 2)) == {"independent_classes"}
    pilot = simulate()
    assert "normal_values" in contradicted(replace(pilot, values=np.exp(pilot.values / 2)))


def test_scenarios_span_the_uncertainty():
    found = shared_fit(simulate())
    ranges = [case.correlations[0].space.range for case in found.scenarios]
    deltas = [case.delta for case in found.scenarios]
    assert sum(case.weight for case in found.scenarios) == pytest.approx(1)
    assert ranges == sorted(ranges) and ranges[-1] > 1.5 * ranges[0]
    assert found.intervals["delta"][0] < min(deltas) < found.delta < max(deltas)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda pilot: pilot.take(np.arange(63)), "class 2 has too few values, 3"),
        (lambda pilot: replace(pilot, values=np.full(120, 7.0)), r"constant \(7\)"),
        (lambda pilot: replace(pilot, xy=np.zeros((120, 2))), "at one site"),
    ],
)
def test_hopeless_pilots_are_refused_with_the_cause(spoil, message):
    with pytest.raises(DesignoptError, match=message):
        fit(spoil(simulate()))


def test_a_quieter_class_does_not_pass_for_one_with_a_large_site_effect():
    found = fit(simulate(STATIONS, sites=8, times=60, sigmas=(2, 1)), "exponential")
    assert found.assumptions["equal_variances"].contradicted
    assert found.class_sigmas == pytest.approx((2, 1), rel=0.2)
    assert found.estimates["T2.site_effect"] < 0.35
    assert found.sigma**2 == pytest.approx(np.mean(np.square(found.class_sigmas)))
