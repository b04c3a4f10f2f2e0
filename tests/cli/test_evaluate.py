import json
import subprocess
import sys

import pytest

PROBLEM = """
delta = 2
budget = 3
sites.lattice = [5, 5]
T1.space = { model = "exponential", range = 2 }
T2.space = { model = "spherical", range = 2 }
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "p.toml").write_text(PROBLEM)
    (tmp_path / "d.csv").write_text("sample,x,y,time\nT1,0,0,0\nT1,4,0,0\nT2,0,4,0\nT2,4,4,0\n")
    command = [sys.executable, "-X", "importtime", "-c", "from designopt.cli import main; main()"]
    return lambda line: subprocess.run(
        [*command, *line.split()], cwd=tmp_path, capture_output=True, text=True
    )


def test_a_design_that_breaks_a_rule_is_scored_without_heavy_imports(run):
    done = run("evaluate p.toml d.csv --json")
    figures = json.loads(done.stdout)
    assert (done.returncode, figures["n"], len(figures["broken"])) == (0, [2, 2], 1)
    assert figures["ess"][1] == pytest.approx(2)
    imported = {line.split()[-1] for line in done.stderr.splitlines()}
    assert "numpy" in imported and not imported & {"numba", "scipy", "matplotlib", "optuna"}


def test_an_example_stands_in_for_the_problem_file(run):
    assert "T1 has 2 sites, but n_sites is 8" in run("evaluate --example paper d.csv").stdout


@pytest.mark.parametrize("line", ["evaluate p.toml", "simulate p.toml d.csv --example paper"])
def test_the_wrong_number_of_files_is_bad_input(run, line):
    done = run(line)
    assert done.returncode == 2 and "--example NAME" in done.stderr


def test_simulate_gives_the_same_figures_in_words_and_json(run):
    figures = json.loads(run("simulate p.toml d.csv --draws 500 --seed 3 --json").stdout)
    text = run("simulate p.toml d.csv --draws 500 --seed 3").stdout
    assert f"{100 * figures['mean_error']:.3f}" in text and "500 simulated" in text
