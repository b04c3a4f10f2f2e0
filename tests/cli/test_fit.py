import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from designopt import load_problem
from designopt.cli import app
from tests.fit.pilots import STATIONS, several, simulate, table

FIT = "fit pilot.csv --value z --label cover=bog --model exponential --shared --no-terms"


def run(command):
    return CliRunner().invoke(app, command.split())


@pytest.fixture(autouse=True)
def no_importance_sampling(monkeypatch):
    monkeypatch.setattr("designopt.fit.correlations.sharing._DRAWING_WORK", 0)


@pytest.fixture(autouse=True)
def pilot(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table(simulate(sites=15)).to_csv("pilot.csv", index=False)


def test_json_is_all_that_is_printed_and_names_the_files():
    table(simulate(STATIONS, sites=5, times=8)).to_csv("pilot.csv", index=False)
    figures = json.loads(run(f"{FIT} --time day --json").stdout)
    assert figures["delta"] == abs(figures["means"][0] - figures["means"][1]) / figures["sigma"]
    assert list(figures["T1"])[:3] == ["space", "time", "nugget"]
    assert figures["T1"] == figures["T2"]
    assert Path(figures["files"]["variograms"]).read_bytes().startswith(b"\x89PNG")
    assert Path(figures["files"]["problem"]).parts[0] == "outputs"


def test_an_earlier_problem_is_replaced_only_when_asked():
    Path("plan.toml").write_text("mine")
    assert "already exists" in str(run(f"{FIT} --out plan.toml").exception)
    assert Path("plan.toml").read_text() == "mine"
    assert "95% interval" in run(f"{FIT} --out plan.toml --anisotropy --overwrite").stdout
    assert "ratio" in Path("plan.toml").read_text()


def test_the_pilot_is_never_replaced():
    Path("pilot.csv").rename("plan-sites.csv")
    refused = run(FIT.replace("pilot", "plan-sites") + " --out plan.toml --overwrite")
    assert "would replace the pilot" in str(refused.exception)


def test_a_pilot_of_several_classes_and_features_gives_a_problem_on_the_users_sites():
    table(several([40, 30, 20])).to_csv("pilot.csv", index=False)
    asked = "--value z --value z2,z3 --label cover --sites pilot.csv --budget 24 --hold nugget=0.2"
    figures = json.loads(run(f"fit pilot.csv {asked} --out plan.toml --json").stdout)
    assert [figures[key]["name"] for key in ("T1", "T2", "T3")] == ["bog", "fen", "heath"]
    assert figures["T3"]["mean"] == figures["means"][2] and figures["T3"]["nugget"] == 0.2
    assert not Path("plan-sites.csv").exists()
    assert load_problem("plan.toml").budget == 24
    assert "shared space.range" in run(f"fit pilot.csv {asked}").stdout


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit pilot.csv --value z", "give a pilot with --value and --label"),
        ("fit pilot.csv --label cover", "with --value"),
        ("fit --classes map.tif", "go together"),
        ("fit pilot.csv --classes map.tif --features image.tif", "take the place of a pilot"),
        (f"{FIT} --hold nugget", "must be like nugget=0.1"),
        (f"{FIT} --budget 3", "give at least 4"),
    ],
)
def test_a_bad_request_names_the_cause_and_leaves_nothing(command, message):
    assert message in str(run(command).exception)
    assert not Path("outputs").exists()
