import json
import os
import resource
import signal

import pytest
from typer.testing import CliRunner

from designopt import DesignoptError, __version__, evaluate, load_problem, read_design, solve
from designopt.cli import app
from tests.search.cases import CHARGED_TOML
from tests.search.workers import finished, launch, least_value, stored_trials, wait_until

FILES = ["design.csv", "map.png", "result.json"]


@pytest.fixture(autouse=True)
def problem_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (path := tmp_path / "p.toml").write_text(CHARGED_TOML)
    return path


def search(options=""):
    words = f"search p.toml --time-limit 0.05 {options}".split()
    return CliRunner().invoke(app, words, catch_exceptions=False)


def contents(folder):
    return {file.name: file.read_bytes() for file in sorted(folder.iterdir())}


def test_a_search_sums_up_and_writes_its_files_to_a_new_folder(tmp_path):
    printed = search().stdout
    (folder,) = (tmp_path / "outputs").iterdir()
    assert list(contents(folder)) == FILES
    assert "AEER" in printed
    assert folder.name in printed


def test_json_is_the_result_file_and_describes_the_design_file(tmp_path):
    printed = json.loads(search("--out run --json --seed 4").stdout)
    assert printed == json.loads((tmp_path / "run/result.json").read_text()) | {"folder": "run"}
    problem = load_problem("p.toml")
    assert printed["aeer"] == evaluate(problem, read_design(problem, "run/design.csv")).aeer
    assert 0 < printed["aeer_floor"] <= printed["aeer"]
    assert (printed["seed"], printed["broken"]) == (4, [])


def test_an_earlier_run_is_replaced_only_when_asked(tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "run/design.csv").write_text("mine")
    with pytest.raises(DesignoptError, match="--overwrite"):
        search("--out run")
    with pytest.raises(DesignoptError, match="to resume from"):
        search("--out run --resume")
    assert contents(tmp_path / "run") == {"design.csv": b"mine"}
    search("--out run --overwrite")
    assert list(contents(tmp_path / "run")) == FILES


def test_a_search_that_ends_second_in_one_folder_goes_elsewhere(tmp_path, monkeypatch):
    def overtaken(*args, **options):
        (tmp_path / "run/design.csv").write_text("theirs")
        return solve(*args, **options)

    monkeypatch.setattr("designopt.solve", overtaken, raising=False)
    folder = json.loads(search("--out run --json").stdout)["folder"]
    assert contents(tmp_path / "run") == {"design.csv": b"theirs"}
    assert list(contents(tmp_path / folder)) == FILES


def test_a_folder_that_cannot_be_made_is_refused():
    with pytest.raises(DesignoptError, match="cannot write"):
        search("--out p.toml/run")


def test_a_search_that_finds_nothing_leaves_nothing_in_the_way(problem_file, tmp_path):
    problem_file.write_text(CHARGED_TOML.replace("budget = 150", "budget = 20"))
    with pytest.raises(DesignoptError, match="buys no design"):
        search("--method optuna")
    assert not any((tmp_path / "outputs").iterdir())


def test_a_killed_search_resumes_with_no_finished_trial_lost(problem_file, tmp_path):
    journal = tmp_path / "run/progress.journal"
    with launch("p.toml", "--out", "run", "--method", "optuna", "--time-limit", 600) as run:
        try:
            wait_until(lambda: journal.exists() and len(finished(stored_trials(journal))) > 2, run)
        finally:
            run.kill()
    before = finished(stored_trials(journal))
    with pytest.raises(DesignoptError, match="add --resume"):
        search("--out run")
    resumed = json.loads(search("--out run --resume --method optuna --json").stdout)
    assert resumed["aeer"] <= least_value(before) * (1 + 1e-7)
    assert all(trial in stored_trials(journal) for trial in before)

    written = contents(tmp_path / "run")
    problem_file.write_text(CHARGED_TOML.replace("1.8", "1.9"))
    with pytest.raises(DesignoptError, match="different problem"):
        search("--out run --resume")
    assert contents(tmp_path / "run") == written


def test_ctrl_c_writes_the_best_design_however_often_it_is_pressed(tmp_path):
    with launch("p.toml", "--out", "run", "--time-limit", 600) as run:
        assert any("best AEER" in line for line in run.stderr)
        wait_until(lambda: run.send_signal(signal.SIGINT) or (tmp_path / "run/map.png").exists())
        _, warnings = run.communicate()
    figures = json.loads((tmp_path / "run/result.json").read_text())
    assert (run.returncode, figures["interrupted"], figures["broken"]) == (130, True, [])
    assert "Traceback" not in warnings


def test_the_first_run_says_that_it_compiles_and_can_be_stopped_meanwhile(tmp_path):
    with launch("p.toml", env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}) as run:
        assert run.stderr.readline().startswith("Compiling")
        run.terminate()
        assert run.communicate() == ("", "")
    assert run.returncode == 130
    assert not any((tmp_path / "outputs").iterdir())


def test_a_full_disk_leaves_whole_files_and_a_message(tmp_path):
    search("--out first")  # compiles, which needs room

    def leave_no_room_for_the_map():
        resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000))

    words = "p.toml", "--out", "run", "--time-limit", 0
    with launch(*words, preexec_fn=leave_no_room_for_the_map) as run:
        _, message = run.communicate()
    assert run.returncode == 2
    assert message.splitlines()[-1].startswith("Error: cannot write run/map.png")
    assert list(contents(tmp_path / "run")) == ["design.csv", "result.json"]


def test_the_version_is_shown():
    assert CliRunner().invoke(app, ["--version"]).stdout == f"designopt {__version__}\n"
