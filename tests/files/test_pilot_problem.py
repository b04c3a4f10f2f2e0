import numpy as np
import pandas as pd
import pyproj
import pytest

from designopt import DesignoptError, fit_pilot, write_problem
from designopt.files.problem.loading import load_problem
from tests.fit.pilots import QUICK, STATIONS, several, simulate, table


@pytest.fixture(autouse=True)
def no_importance_sampling(monkeypatch):
    monkeypatch.setattr("designopt.fit.correlations.sharing._DRAWING_WORK", 0)


def written(frame, folder, label="cover=bog", **options):
    found = fit_pilot(frame, "z", label, **QUICK | options)
    write_problem(found, folder / "plan.toml")
    return found, load_problem(folder / "plan.toml")


def test_the_file_holds_the_fit_and_its_scenarios(tmp_path):
    pilot = simulate(sites=20)
    found, problem = written(table(pilot), tmp_path, model="matern", anisotropy=True)
    assert problem.open_sites.tolist() == [(pilot.sample == i).tolist() for i in (0, 1)]
    assert problem.delta == pytest.approx(found.delta, rel=1e-3)
    assert len(problem.scenarios) == 5
    for read, fitted in zip(problem.scenarios, found.scenarios, strict=True):
        assert read.delta == pytest.approx(fitted.delta, rel=1e-3)
        first, second = (c.correlations[1].matrix(pilot.xy, pilot.times) for c in (read, fitted))
        assert first == pytest.approx(second, abs=2e-3)
    with pytest.raises(DesignoptError, match="already exists"):
        write_problem(found, tmp_path / "plan.toml")


@pytest.mark.parametrize(("hours", "start"), [(168, "2024-02-12"), (6, "2024-01-02T12:00:00")])
def test_the_campaign_follows_a_dated_pilot_at_its_own_pace(tmp_path, hours, start):
    frame = table(simulate(STATIONS, sites=5, times=6))
    frame["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(frame.day * hours, "h")
    _, problem = written(frame, tmp_path, time="day")
    assert problem.times.labels(problem.times.values)[0] == start
    assert np.diff(problem.times.values) == pytest.approx(hours / 24)


def test_awkward_labels_stay_text_and_shared_sites_are_dealt_out(tmp_path):
    frame = table(simulate(STATIONS, sites=4, times=6))
    frame["wet ground"] = np.where(frame.day < 3, '=SUM("a")', "dry\nbudget = 1")
    _, problem = written(frame, tmp_path, {"wet ground": '=SUM("a")'}, time="day")
    assert problem.open_sites.sum(axis=1).tolist() == [4, 4]
    assert problem.budget > 1
    assert "'=SUM" in (tmp_path / "plan-sites.csv").read_text()


@pytest.mark.parametrize("period", [7, 110])
def test_the_campaign_spans_whole_cycles_and_meets_them_at_many_phases(tmp_path, period):
    frame = table(simulate(STATIONS, sites=3, times=330))
    frame["z"] += 1.5 * np.sin(2 * np.pi * frame.day / period + 1)
    _, problem = written(frame, tmp_path, time="day", terms=True)
    (cycle,) = (own for own in problem.samples[0].correlation.terms if own.time.model == "periodic")
    assert cycle.time.range == pytest.approx(period, rel=0.05)
    assert cycle.share == pytest.approx(1.125 / 5.125, abs=0.07)
    assert problem.target.times == pytest.approx(problem.times.values)
    assert abs(np.exp(2j * np.pi * problem.times.values / period).mean()) < 0.06


@pytest.mark.parametrize("crs", [28992, np.int64(28992), pyproj.CRS(28992)])
def test_a_crs_is_written_as_its_code_however_it_was_given(tmp_path, crs):
    _, problem = written(table(simulate(sites=20)), tmp_path, crs=crs)
    assert problem.sites.frame.crs == "EPSG:28992"


def test_classes_that_the_pilot_saw_once_or_never_still_get_a_sample(tmp_path):
    ground = table(several([60, 50, 30, 20, 1]))
    ground.to_csv(tmp_path / "ground.csv", index=False)
    pilot = ground.iloc[np.r_[0:25, 60:80, 110]].assign(z=lambda own: np.exp(own.z))
    pilot[["z2", "z3"]] = np.exp(pilot[["z2", "z3"]])
    found = fit_pilot(pilot, "z,z2,z3", "cover", log=True, sites=tmp_path / "ground.csv")
    write_problem(found, tmp_path / "plans/plan.toml", budget=30)
    assert 'file = "../ground.csv"' in (tmp_path / "plans/plan.toml").read_text()
    for problem in load_problem(tmp_path / "plans/plan.toml"), found.problem(30):
        assert [own.name for own in problem.samples] == ["bog", "fen", "heath", "marsh"]
        assert problem.stated.classes.priors == pytest.approx(np.array([60, 50, 30, 20]) / 160)
        assert problem.samples[2].mean == pytest.approx(ground.loc[110, ["z", "z2", "z3"]].tolist())
        assert np.array(problem.covariance) == pytest.approx(found.covariance, rel=1e-8)
        assert (problem.here, problem.budget, problem.notes) == (True, 30, found.notes)
        assert problem.features == problem.log == ("z", "z2", "z3")
    assert "under two sites of wood" in found.notes[0]
    assert any("no value of T4" in note for note in found.notes)
    with pytest.raises(DesignoptError, match="4 classes and 3 features; give at least 8"):
        found.problem(7)


def test_the_rest_takes_the_candidates_labels_that_the_pilot_lacks():
    ground = table(several([30, 20, 10], features=1))
    problem = fit_pilot(ground[:50], "z", "cover=fen", sites=ground, **QUICK).problem()
    assert problem.open_sites.sum(axis=1).tolist() == [20, 40]
    assert problem.prior == pytest.approx(1 / 3)
