import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from designopt.cli import app
from tests.fit.pilots import STATIONS, simulate, table

FIT = "fit pilot.csv --value z --label cover=bog --model exponential --shared"


def run(command):
    return CliRunner().invoke(app, command.split())


@pytest.fixture(autouse=True)
def pilot(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table(simulate(sites=15)).to_csv("pilot.csv", index=False)


def test_json_is_all_that_is_printed_and_names_the_files():
    table(simulate(STATIONS, sites=5, times=8)).to_csv("pilot.csv", index=False)
    figures = json.loads(run(f"{FIT} --time day --json").stdout)
    assert figures["delta"] == abs(figures["means"][0] - figures["means"][1]) / figures["sigma"]
    assert list(figures["T1"]) == ["space", "time", "nugget", "site_effect"]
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
