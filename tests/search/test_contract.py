"""What every method promises."""

import itertools
import json
import subprocess
import sys
import threading
import time

import pytest

from designopt import DesignoptError, evaluate, load_problem, solve, write_design
from designopt.search.solve import METHODS
from tests.search.cases import CHARGED, KINDS, rows_of

each_method = pytest.mark.parametrize("method", METHODS)


@each_method
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("limit", [0, 0.05])
def test_the_design_is_feasible_however_short_the_limit_and_the_figures_are_its_own(
    method, kind, limit
):
    problem = KINDS[kind]
    result = solve(problem, method=method, time_limit=limit, jobs=2)
    fresh = evaluate(problem, result.design)
    assert fresh.broken == []
    assert fresh.cost <= problem.budget
    assert (result.aeer, result.cost) == pytest.approx((fresh.aeer, fresh.cost), rel=1e-12)
    assert not result.interrupted


@each_method
@pytest.mark.parametrize("kind", ["plain", "charged", "panel"])
def test_the_limit_is_kept_on_a_clock_that_ticks_once_for_each_look(method, kind, monkeypatch):
    ticks = itertools.count()
    monkeypatch.setattr(time, "perf_counter", lambda: next(ticks) * 2e-4)
    seconds = solve(KINDS[kind], method=method, time_limit=0.1, jobs=1).search_seconds
    assert seconds <= 0.11
    assert seconds >= 0.095 or method == "greedy"


@each_method
@pytest.mark.parametrize("kind", ["charged", "panel"])
def test_the_same_seed_and_jobs_give_the_same_design(method, kind, little_work, tmp_path):
    little_work(0.06)
    first = solve(KINDS[kind], method=method, seed=3, jobs=2)
    saved = solve(KINDS[kind], method=method, seed=3, jobs=2, storage=tmp_path / "journal")
    assert rows_of(first.design) == rows_of(saved.design)


@each_method
def test_a_stop_returns_a_feasible_design(method):
    stop = threading.Event()
    stop.set()
    result = solve(CHARGED, method=method, time_limit=1e6, stop=stop)
    assert result.interrupted
    assert result.broken == []


@each_method
def test_a_design_to_start_from_is_never_lost(method, little_work):
    little_work(0.05)
    good = solve(CHARGED)
    assert solve(CHARGED, method=method, time_limit=0, start=good.design).aeer <= good.aeer * (
        1 + 1e-9
    )


@pytest.mark.parametrize(
    "option",
    [
        {"method": "best"},
        {"time_limit": -1},
        {"time_limit": float("nan")},
        {"seed": -1},
        {"jobs": 0},
    ],
)
def test_bad_options_are_refused(option):
    with pytest.raises(DesignoptError, match="must be"):
        solve(CHARGED, **option)


@pytest.mark.parametrize(
    ("name", "method"),
    [
        ("paper-panel", "auto"),
        ("paper-gaussian", "greedy"),
        ("meuse", "anneal"),
        ("campaign", "optuna"),
    ],
)
def test_the_referee_agrees(shared, name, method, tmp_path):
    path, design = shared / "suite" / f"{name}.toml", tmp_path / "design.csv"
    result = solve(load_problem(path), method=method, time_limit=0.1)
    write_design(result.problem, result.design, design)
    done = subprocess.run(
        [sys.executable, shared / "referee.py", path, design], capture_output=True
    )
    assert done.returncode == 0
    assert json.loads(done.stdout)["aeer"] == pytest.approx(result.aeer, rel=1e-8)
