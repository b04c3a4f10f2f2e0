from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize

from designopt import Correlation, DesignoptError, Factor
from designopt.fit.correlations import posterior, sharing
from tests.fit.pilots import QUICK, SPATIAL, STATIONS, covers, fitted, several, simulate


@pytest.fixture(autouse=True)
def fewer_draws(monkeypatch):
    monkeypatch.setattr(posterior, "_EVALUATIONS", 60)
    monkeypatch.setattr(sharing, "_DRAWING_WORK", 5e6)


def shared_fit(pilot, **options):
    return fitted(pilot, **QUICK | options)


def dense_cost(pilot, model, restricted):
    """Minus the log likelihood at its best means and variances, in plain NumPy."""
    cost = 0
    for part in pilot.classes:
        matrix, freedom = model.matrix(part.xy, part.times), len(part) - restricted
        weights = np.linalg.solve(matrix, np.ones(len(part)))
        residuals = np.ravel(part.values - weights @ part.values / weights.sum())
        variance = residuals @ np.linalg.solve(matrix, residuals) / freedom
        cost += np.linalg.slogdet(matrix)[1] + restricted * np.log(weights.sum())
        cost += freedom * (np.log(2 * np.pi * variance) + 1)
    return cost / 2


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
    fits = [shared_fit(simulate(sites=40, seed=seed)) for seed in range(10)]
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


def test_a_large_pilot_is_fitted_on_some_of_its_blocks_and_says_so(monkeypatch):
    pilot = simulate(sites=700)
    monkeypatch.setattr(sharing, "_TRIAL_WORK", 1e5)
    monkeypatch.setattr(sharing, "_FINAL_WORK", 2e5)
    monkeypatch.setattr(sharing, "_DRAWING_WORK", 0)
    found = shared_fit(pilot, classify="here")
    assert "of the 1,400 values" in found.notes[-1]
    assert covers(found, "T1.space.range", 12) and covers(found, "T1.nugget", 0.15)
    assert found.means == pytest.approx(pilot.averages.ravel())


def test_each_class_gets_its_own_correlation():
    short = Correlation(Factor("exponential", 3), nugget=0.05)
    long = Correlation(Factor("exponential", 25), nugget=0.05)
    found = fitted(simulate(short, sites=100, second=long), model="exponential")
    assert found.correlations[1].space.range > 3 * found.correlations[0].space.range


def test_the_comparison_finds_a_gaussian_field():
    found = fitted(simulate(Correlation(Factor("gaussian", 20), nugget=0.02), seed=1), shared=True)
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
    found = shared_fit(replace(pilot, values=pilot.values + pilot.xy[:, :1] / 20), method="reml")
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
        (lambda pilot: pilot.take(np.arange(56, 63)), "7 values are too few for 2 classes"),
        (lambda pilot: pilot.take(np.arange(60)), "of one class"),
        (lambda pilot: replace(pilot, values=pilot.sample * 1.0), "constant within each class"),
        (lambda pilot: replace(pilot, values=np.full(120, 7.0)), r"constant \(7\)"),
        (lambda pilot: replace(pilot, xy=np.zeros((120, 2))), "at one site"),
    ],
)
def test_hopeless_pilots_are_refused_with_the_cause(spoil, message):
    with pytest.raises(DesignoptError, match=message):
        fitted(spoil(simulate()))


def test_a_quieter_class_does_not_pass_for_one_with_a_large_site_effect():
    pilot = simulate(STATIONS, sites=8, times=40, sigmas=(2, 1))
    found = fitted(pilot, model="exponential", terms=False)
    assert found.class_sigmas == pytest.approx((2, 1), rel=0.25)
    assert found.correlations[1].site_effect < 0.35
    assert found.sigma**2 == pytest.approx(np.mean(np.square(found.class_sigmas)))


def test_a_range_under_the_shortest_lag_is_flagged():
    pilot = simulate(replace(STATIONS, time=Factor("exponential", 0.01)), sites=24, times=3)
    found = shared_fit(
        replace(pilot, times=np.array([2005.0, 2011, 2015])[pilot.times.astype(int)])
    )
    assert any(
        "range in time: one far under its shortest lags, of 4," in own for own in found.notes
    )
    assert not any("range in space" in own for own in found.notes)


def test_held_parameters_stay_and_the_others_adapt():
    pilot = simulate()
    found = fitted(pilot, model="exponential", hold={"nugget": 0.4, "T2.space.range": 7})
    assert [own.nugget for own in found.correlations] == [0.4, 0.4]
    assert [case.correlations[1].space.range for case in found.scenarios] == [7] * 5
    assert "T1.nugget" not in found.intervals
    free = fitted(pilot, model="exponential")
    assert found.correlations[0].space.range > free.correlations[0].space.range
    assert shared_fit(pilot, hold={"nugget": 0, "space.range": 9}).correlations[0].sill == 1


@pytest.mark.parametrize(
    ("hold", "message"),
    [
        ({"range": 3}, "no parameter 'range'; choose among nugget"),
        ({"nugget": 1.5}, "a share of the variance"),
        ({"nugget": 0.6, "site_effect": 0.5}, "add up to 1.1"),
        ({"cycle.period": 7}, "pass --time"),
        ({"T3.nugget": 0.1}, "the classes end at T2"),
        ({"space.smoothness": 1}, "needs --model matern"),
    ],
)
def test_parameters_that_cannot_be_held_are_refused(hold, message):
    with pytest.raises(DesignoptError, match=message):
        fitted(simulate(sites=10), hold=hold)


def test_here_the_means_and_spread_are_those_of_the_cases_though_the_pilot_is_clustered():
    ground = simulate(Correlation(Factor("exponential", 25), nugget=0.05), sites=400, seed=3)
    ground = replace(ground, values=ground.values + ground.xy[:, :1] / 12)
    crowded = (ground.xy < 30).all(axis=1) | (np.arange(len(ground)) % 12 == 0)
    pilot, cases = ground.take(crowded), [part.xy for part in ground.classes]
    found = shared_fit(pilot, cases=cases, classify="here")
    kriged, plain = (
        np.abs(means - ground.averages).sum() for means in (found.class_means, pilot.averages)
    )
    assert kriged < plain / 2
    assert found.sigma == pytest.approx(ground.residuals.std(), rel=0.15)


def test_a_class_keeps_its_own_correlation_only_if_it_is_large_and_clearly_differs():
    rough = Correlation(Factor("exponential", 12), nugget=0.95)
    found = fitted(several([100, 100, 40, 12, 1], [SPATIAL, SPATIAL, rough, SPATIAL, rough]))
    first, second, own, small, lone = found.correlations
    assert first == second == small == lone != own
    assert own.matrix(np.array([[0, 0], [5.0, 0]]), np.zeros(2))[0, 1] < 0.2
    assert any("T4 and T5 is that of all classes" in note for note in found.notes)
    assert found.covariance == pytest.approx((1 + np.eye(3)) / 2, abs=0.25)
    assert found.class_means[:3] == pytest.approx(np.outer([0, 2, 4], np.ones(3)), abs=0.8)


def test_the_features_units_and_mixtures_do_not_change_the_correlation():
    pilot = several([40, 40, 40])
    mixed = replace(pilot, values=pilot.values @ [[1e4, 0, 0], [3e3, 1e-3, 0], [0, 1e-3, 1]] + 1e6)
    plain, other = (fitted(own, classify="here") for own in (pilot, mixed))
    assert other.estimates == pytest.approx(plain.estimates, rel=1e-2)
    assert other.delta == pytest.approx(plain.delta, rel=1e-3)


def test_two_classes_with_one_mean_are_refused():
    pilot = several([12, 12, 12])
    values = np.concatenate([pilot.values[:24], pilot.values[:12]])
    with pytest.raises(DesignoptError, match="T1 and T3 have the same mean"):
        fitted(replace(pilot, values=values), classify="here")


def test_more_features_than_the_pilot_supports_give_a_shrunk_covariance():
    pilot = several([6, 6, 6], features=20)
    found = fitted(pilot, classify="here")
    assert np.linalg.eigvalsh(found.covariance).min() > 0.05
    assert found.covariance.diagonal() == pytest.approx(np.sum(pilot.residuals**2, axis=0) / 15)
    assert any("shrunk" in note for note in found.notes)


@pytest.mark.parametrize(
    ("sizes", "mixture", "sources"), [([30, 30], [2, -1], "f0 and f1"), ([5, 5], [0, 3], "f1")]
)
def test_a_duplicated_feature_is_named(sizes, mixture, sources):
    pilot = several(sizes, features=9)
    values = np.column_stack([pilot.values, pilot.values[:, :2] @ mixture + 5])
    with pytest.raises(DesignoptError, match=f"f9 duplicates {sources}, and"):
        fitted(replace(pilot, values=values))
