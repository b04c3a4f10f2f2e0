"""The commands export and report."""

import csv
import json
from pathlib import Path

import pytest

from designopt import evaluate
from designopt.files.designs import read_design
from designopt.files.problem.loading import load_example

PAPER = ("--example", "paper")
DESIGN = "sample,x,y,time\nT1,0,0,0\nT1,14,14,9\nT2,0,14,0\nT2,14,0,9\n"


@pytest.fixture(autouse=True)
def design_file(tmp_path):
    (tmp_path / "a").mkdir()
    (tmp_path / "a/design.csv").write_text(DESIGN)


def rows(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def scored(path):
    problem = load_example("paper")
    return evaluate(problem, read_design(problem, path)).aeer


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
