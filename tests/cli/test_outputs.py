"""The commands compare, frontier, export and report."""

import csv
import json
import sys
from pathlib import Path

import pytest

from designopt import evaluate
from designopt.cli import main
from designopt.files.designs import read_design
from designopt.files.problem.loading import load_example

PAPER = ("--example", "paper")
DESIGN = "sample,x,y,time\nT1,0,0,0\nT1,14,14,9\nT2,0,14,0\nT2,14,0,9\n"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for folder in "a", "=b":
        Path(folder).mkdir()
        Path(folder, "design.csv").write_text(DESIGN)

    def command(*words, status=0):
        monkeypatch.setattr(sys, "argv", ["designopt", *words])
        with pytest.raises(SystemExit) as stop:
            main()
        assert stop.value.code == status
        return capsys.readouterr()

    return command


def rows(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def scored(path):
    problem = load_example("paper")
    return evaluate(problem, read_design(problem, path)).aeer


def test_compare_prints_and_writes_the_same_figures(run):
    words = ("compare", *PAPER, "a/design.csv", "=b/design.csv", "--out", "out", "--draws", "3")
    printed = json.loads(run(*words, "--time-limit", "0.02", "--json").out)
    assert printed == json.loads(Path("out/comparison.json").read_text()) | {"folder": "out"}
    table = {row["name"]: float(row["aeer"]) for row in rows("out/comparison.csv")}
    assert list(table.values()) == [design["aeer"] for design in printed["designs"]]
    assert table["a/design.csv"] == table["'=b/design.csv"] == pytest.approx(scored("a/design.csv"))
    assert table["Latin hypercube"] == pytest.approx(scored("out/design-latin-hypercube.csv"))
    assert {path.name for path in Path("out").glob("*.png")} == {"comparison.png", "maps.png"}
    assert "already exists" in run(*words, status=2).err


def test_frontier_writes_a_design_for_each_budget(run):
    words = ("frontier", *PAPER, "--out", "out", "--time-limit", "0.02")
    printed = run(*words, "--budgets", "30,60", "--target-aeer", "0.0125").out
    assert "The cheapest design found with an AEER of 1.25 per 100 costs" in printed
    assert [row["budget"] for row in rows("out/frontier.csv")] == ["30", "60"]
    for row in rows("out/frontier.csv"):
        assert float(row["aeer"]) == pytest.approx(scored(f"out/{row['design']}"))
    assert scored("out/design-target.csv") <= 0.0125
    run(*words, "--budgets", "30", "--target-aeer", "1e-9", "--overwrite")
    assert not Path("out/design-target.csv").exists()


@pytest.mark.parametrize("budgets", ["a lot", "1,500,3,000", "1,2"])
def test_a_refused_frontier_leaves_no_folder(run, budgets):
    words = ("frontier", *PAPER, "--time-limit", "0", "--budgets", budgets)
    assert "budgets" in run(*words, status=2).err
    assert not list(Path("outputs").glob("*"))


@pytest.mark.parametrize("command", ["compare", "frontier"])
def test_ctrl_c_says_so_and_leaves_nothing(run, monkeypatch, command):
    def interrupted(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr("designopt.comparison.ladder.solve", interrupted)
    monkeypatch.setattr("os._exit", sys.exit)
    assert "Stopped" in run(command, *PAPER, status=130).err
    assert not list(Path("outputs").iterdir())


def test_export_warns_of_broken_rules_and_asks_for_a_crs(run):
    words = ("export", *PAPER, "a/design.csv", "--to")
    assert "n_sites is 8" in run(*words, "plan.csv", "--reserves", "1").err
    assert "reserve_1_site" in rows("plan.csv")[0]
    assert "CRS" in run(*words, "plan.gpx", status=2).err


@pytest.mark.parametrize("damaged", [False, True])
def test_report_takes_the_seed_from_the_result_beside_the_design(run, damaged):
    record = json.dumps({"aeer": scored("a/design.csv"), "n": [2, 2], "seed": 9876})
    Path("a/result.json").write_text(record[:-5] if damaged else record)
    run("report", *PAPER, "a/design.csv", "--to", "page.html", "--no-searches")
    assert ("with seed 9876" in Path("page.html").read_text(encoding="utf-8")) != damaged
