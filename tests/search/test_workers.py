"""Several processes on one study, in a journal and in a real PostgreSQL."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from optuna.trial import TrialState

from designopt import DesignoptError, load_problem, solve
from designopt.study.shared import Study
from tests.search.cases import CHARGED, CHARGED_TOML
from tests.search.workers import STALL, finished, launch, least_value, stored_trials, wait_until

PASSWORD = "hush-7c1e"


@pytest.fixture(scope="module")
def server():
    """The URL, less the database's name, of a PostgreSQL on loopback that wants a password."""
    pytest.importorskip("psycopg", reason="no PostgreSQL driver; install the extra 'postgres'")
    initdb = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    if not initdb:
        pytest.skip("no PostgreSQL server is installed")
    user = "nobody" if os.geteuid() == 0 else None  # the server refuses to run as root
    with tempfile.TemporaryDirectory() as home, socket.socket() as probe:
        Path(home, "password").write_text(PASSWORD)
        if user:
            shutil.chown(home, user)
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()

        def run(program, *words):
            command = [Path(initdb).resolve().with_name(program), "-D", "data", *words]
            subprocess.run(command, cwd=home, user=user, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "crew", "-A", "scram-sha-256", "--pwfile=password", "-E", "UTF8", "-N")
        run("pg_ctl", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k '' -F", "-w", "start")
        yield f"postgresql://crew:{PASSWORD}@127.0.0.1:{port}"
        run("pg_ctl", "-m", "immediate", "stop")


@pytest.fixture(params=["journal", "postgresql"])
def storage(request, tmp_path):
    if request.param == "journal":
        return str(tmp_path / "journal")
    return request.getfixturevalue("server") + "/postgres"


def test_three_workers_survive_one_that_is_killed_in_mid_trial(storage, tmp_path):
    (path := tmp_path / "problem.toml").write_text(CHARGED_TOML)
    words = path, "--method", "optuna", "--jobs", 1, "--time-limit", 600, "--storage", storage
    workers = [
        launch(*words, "--json", "--out", tmp_path / f"out{i}", first="" if i else STALL)
        for i in range(3)
    ]
    try:
        assert any("stalled" in line for line in workers[0].stderr)
        for worker in workers[1:]:  # a line of progress shows that it has joined
            assert any("Searching" in line for line in worker.stderr)
        wait_until(lambda: len(finished(stored_trials(storage))) >= 6, *workers)
        workers[0].kill()
        before = finished(stored_trials(storage))
        wait_until(lambda: len(finished(stored_trials(storage))) >= len(before) + 4, *workers[1:])
        for worker in workers[1:]:
            worker.terminate()
        outputs = [worker.communicate() for worker in workers]
    finally:
        for worker in workers:
            worker.kill()

    assert [worker.returncode for worker in workers] == [-9, 130, 130]
    trials = stored_trials(storage)
    assert {trial.number for trial in before} <= {trial.number for trial in finished(trials)}
    # The dead worker's trial never ends. A stopped one may not wait to report its last.
    assert 1 <= sum(trial.state == TrialState.RUNNING for trial in trials) <= 3
    for printed, _ in outputs[1:]:
        assert json.loads(printed)["aeer"] <= least_value(before) * (1 + 1e-7)
    rebuilt = solve(load_problem(path), time_limit=0, storage=storage)
    assert rebuilt.broken == []
    assert rebuilt.aeer == pytest.approx(least_value(trials), rel=1e-7)
    assert PASSWORD not in str(outputs)
    assert not any(PASSWORD.encode() in file.read_bytes() for file in tmp_path.glob("out*/*"))


def test_workers_that_start_together_on_a_new_database_all_join(server):
    import psycopg

    with psycopg.connect(server + "/postgres", autocommit=True) as connection:
        connection.execute("CREATE DATABASE fresh")
    with ThreadPoolExecutor(4) as pool:
        studies = list(pool.map(Study, [CHARGED] * 4, [server + "/fresh"] * 4))
    assert all(study.close(60) for study in studies)
    assert sorted(study.worker for study in studies) == [0, 1, 2, 3]


@pytest.mark.parametrize("ending", ["/absent", f"/postgres?password={PASSWORD}-wrong"])
def test_a_refused_connection_shows_no_password(server, ending, caplog):
    with pytest.raises(DesignoptError, match="cannot use the database") as refusal:
        solve(CHARGED, time_limit=0, storage=server + ending)
    assert refusal.value.__suppress_context__
    assert PASSWORD not in str(refusal.value) + caplog.text
