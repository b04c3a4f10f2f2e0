"""The commands compare and frontier."""

import csv
import json
import signal
from pathlib import Path

import numpy as np
import pytest

from designopt import evaluate, solve
from designopt.comparison.conventional.kinds import KINDS
from designopt.files.designs import read_design
from designopt.files.problem.loading import load_example
from tests.comparison import ground

PAPER = ("--example", "paper")
DESIGN = "sample,x,y,time\nT1,0,0,0\nT1,14,14,9\nT2,0,14,0\nT2,14,0,9\n"
SCENE = """
budget = 24
features = ["red", "nir"]
sites = { file = "classes.tif" }
times = { values = [2027-05-01, 2027-06-01] }
[correlation]
space = { model = "exponential", range = 60 }
time = { model = "exponential", range = 20 }
nugget = 0.1
""" + "".join(
    f"[T{index + 1}]\nwhere = {{ class = [{index}] }}\nmean = {mean}\n"
    for index, mean in enumerate(ground.MEANS.tolist())
)


def rows(path):
    return list(csv.DictReader(Path(path).read_text("utf-8-sig").splitlines()))


def scored(path):
    problem = load_example("paper")
    return evaluate(problem, read_design(problem, path)).aeer


def test_compare_prints_and_writes_the_same_figures(run):
    for folder in "a", "=b":
        Path(folder).mkdir()
        Path(folder, "design.csv").write_text(DESIGN)
    words = ("compare", *PAPER, "a/design.csv", "=b/design.csv", "--out", "out", "--draws", "3")
    printed = json.loads(run(*words, "--time-limit", "0.02", "--json").out)
    assert printed == json.loads(Path("out/comparison.json").read_text()) | {"folder": "out"}
    table = {row["name"]: float(row["aeer"]) for row in rows("out/comparison.csv")}
    assert list(table.values()) == [design["aeer"] for design in printed["designs"]]
    assert table["a/design.csv"] == table["'=b/design.csv"] == pytest.approx(scored("a/design.csv"))
    assert table["random, by area"] == pytest.approx(scored("out/design-random-by-area.csv"))
    assert {path.name for path in Path("out").glob("*.png")} == {"comparison.png", "maps.png"}
    assert "already exists" in run(*words, status=2).err


def test_compare_takes_rasters_as_a_shell_spreads_them(run, monkeypatch):
    monkeypatch.setattr("designopt.comparison.comparing.KINDS", {"GRTS": KINDS["GRTS"]})
    Path("scene.toml").write_text(SCENE)
    ground.write_raster("classes.tif", ground.CLASS[:, None], ())
    images = [ground.write_raster(f"2027-0{5 + at}-01.tif", ground.values(at)) for at in (0, 1)]
    words = ("--draws", "1", "--time-limit", "0.01", "--out", "out")
    assert (
        "The usual design (GRTS) gave"
        in run("compare", "scene.toml", "--truth", *images, *words).out
    )
    errors = [float(row["measured_error"]) for row in rows("out/comparison.csv")]
    assert len(errors) == 3 and np.median(errors) < 0.45  # guessing the largest class gives 0.5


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


@pytest.mark.parametrize(
    ("command", "number", "table"),
    [("compare", signal.SIGINT, "comparison"), ("frontier", signal.SIGTERM, "frontier")],
)
def test_a_signal_keeps_every_finished_search(run, monkeypatch, command, number, table):
    finished = []

    def search(*arguments, **options):
        finished.append(solve(*arguments, **options))
        if len(finished) == 3:
            signal.raise_signal(number)
        return finished[-1]

    monkeypatch.setattr("designopt.comparison.ladder.solve", search)
    words = (command, *PAPER, "--time-limit", "0.01", "--out", "out")
    assert "stopped early" in run(*words, status=130).out
    assert len(finished) == 3
    written = [float(row["aeer"]) for row in rows(f"out/{table}.csv")]
    assert min(written) <= min(each.aeer for each in finished)
    assert len(written) == (3 if command == "compare" else 2)  # two searches are of one budget


def test_a_stop_before_any_design_leaves_nothing(run, monkeypatch):
    def interrupted(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr("designopt.comparison.ladder.solve", interrupted)
    assert "Stopped" in run("compare", *PAPER, status=130).err
    assert not list(Path("outputs").iterdir())
