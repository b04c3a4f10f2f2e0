"""What each release stored, in a folder of its own, still opens whole."""

import json
import shutil
from pathlib import Path

import pytest

from designopt import evaluate, load_problem, read_design, solve
from tests.search.workers import finished, stored_trials


@pytest.fixture(params=sorted(Path(__file__).with_name("stored").iterdir()), ids=lambda p: p.name)
def run(request, tmp_path):
    folder = shutil.copytree(request.param, tmp_path / "run")
    figures = json.loads((folder / "result.json").read_text())
    return folder, load_problem(folder / "problem.toml"), figures


def test_a_design_has_the_figures_of_its_result(run):
    folder, problem, figures = run
    now = evaluate(problem, read_design(problem, folder / "design.csv")).as_dict()
    assert now["broken"] == []
    for key in "aeer", "ess", "n", "cost", "expected_error":
        assert now[key] == pytest.approx(figures[key], rel=1e-9)


def test_a_study_gives_its_design_back_and_keeps_its_trials(run):
    folder, problem, figures = run
    journal = folder / "progress.journal"
    before = finished(stored_trials(journal))
    assert solve(problem, time_limit=0, storage=journal).aeer <= figures["aeer"] * (1 + 1e-9)
    solve(problem, method="optuna", time_limit=0.1, storage=journal)
    assert before
    assert finished(stored_trials(journal))[: len(before)] == before
