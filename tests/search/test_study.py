import logging
import threading
from collections import Counter
from dataclasses import replace

import pandas as pd
import pytest
from optuna.storages import JournalStorage
from optuna.trial import TrialState

from designopt import Design, DesignoptError, Prices, Sample, Sites, Times, load_problem, solve
from designopt.study import shared as study
from designopt.study.fingerprint import fingerprint
from tests.search.cases import CHARGED, FAR, KINDS, NEAR, rows_of
from tests.search.workers import finished, least_value, stored_trials


@pytest.fixture
def journal(tmp_path):
    return tmp_path / "new" / "journal"


@pytest.mark.parametrize("kind", ["charged", "panel", "travel"])
def test_the_best_design_is_rebuilt_from_the_storage_alone(kind, journal):
    found = solve(KINDS[kind], time_limit=0.1, storage=journal)
    rebuilt = solve(KINDS[kind], time_limit=0, storage=journal, seed=9)
    assert rows_of(rebuilt.design) == rows_of(found.design)
    assert least_value(stored_trials(journal)) == pytest.approx(found.aeer, rel=1e-7)


def test_trials_start_warm_are_pruned_and_never_repeat_a_choice_across_runs(journal, little_work):
    little_work(0.6)
    for _ in range(2):
        result = solve(CHARGED, method="optuna", jobs=2, storage=journal)
    trials = finished(stored_trials(journal))
    choices = Counter(trial.user_attrs["choice"] for trial in trials)
    assert max(choices.values()) == 1
    assert {"share" in choice for choice in choices} == {True, False}
    assert {trial.state for trial in trials} == {TrialState.COMPLETE, TrialState.PRUNED}
    assert result.aeer <= least_value(trials) * (1 + 1e-7)


def test_a_checkpoint_is_kept_only_for_a_long_search(journal):
    solve(CHARGED, time_limit=0, checkpoint=journal)
    assert not journal.exists()
    stop = threading.Event()
    solve(CHARGED, time_limit=60, checkpoint=journal, stop=stop, progress=lambda *_: stop.set())
    assert journal.exists()


@pytest.mark.parametrize(
    "change",
    [
        {"delta": 1.9},
        {"budget": 151},
        {"layout": "panel"},
        {"criterion": "exact"},
        {"min_distance": 2},
        {"sites": Sites.lattice(8, 10)},
        {"times": Times([0, 1, 2, 3, 4, 6])},
        {"prices": Prices(2, site=9, occasion=4)},
        {"samples": (Sample(FAR), Sample(NEAR))},
        {"samples": (Sample(NEAR, max_visits=2), Sample(FAR))},
        {"existing": Design([0], [(0.5, 0.5)], [0])},
        {"travel": KINDS["travel"].travel},
        {"scenarios": KINDS["scenarios"].scenarios},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_changed_problem_is_refused_and_the_journal_is_left_alone(change, journal):
    solve(CHARGED, time_limit=0, storage=journal)
    before = len(stored_trials(journal))
    with pytest.raises(DesignoptError, match="different problem"):
        solve(replace(CHARGED, **change), time_limit=0, storage=journal)
    assert len(stored_trials(journal)) == before


def test_a_new_name_is_no_change():
    renamed = replace(CHARGED, samples=(Sample(NEAR, "forest"), Sample(FAR)))
    assert fingerprint(renamed) == fingerprint(CHARGED)


def test_a_later_format_is_refused(journal, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(study, "FORMAT_VERSION", 99)
        solve(CHARGED, time_limit=0, storage=journal)
    with pytest.raises(DesignoptError, match="later designopt"):
        solve(CHARGED, time_limit=0, storage=journal)


def test_half_a_line_from_a_killed_worker_is_mended(journal):
    found = solve(CHARGED, time_limit=0.05, storage=journal)
    journal.write_bytes(journal.read_bytes() + b'{"op_code":4,"work')
    for _ in range(2):
        assert solve(CHARGED, time_limit=0, storage=journal).aeer == found.aeer


def test_a_file_that_is_no_journal_is_refused_untouched(tmp_path):
    (notes := tmp_path / "notes.txt").write_text("one line of my own")
    with pytest.raises(DesignoptError, match="not a journal"):
        solve(CHARGED, time_limit=0, storage=notes)
    assert notes.read_text() == "one line of my own"


@pytest.mark.parametrize(
    "url", ["mysql://me:hush@/x", "postgresql:/me:hush@/x", "me:hush@/x", "user=me password=hush"]
)
def test_a_mistyped_url_is_neither_shown_nor_made_a_file(url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(DesignoptError, match="must be a journal") as refusal:
        solve(CHARGED, time_limit=0, storage=url)
    assert "hush" not in str(refusal.value)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("method", ["auto", "optuna"])
def test_a_storage_that_fails_in_mid_search_costs_no_design(method, journal, monkeypatch, caplog):
    create = JournalStorage.create_new_trial

    def fail_after_enrolment(storage, study_id, trial):
        if "worker" not in trial.user_attrs:
            raise OSError(28, "No space left on device")
        return create(storage, study_id, trial)

    monkeypatch.setattr(JournalStorage, "create_new_trial", fail_after_enrolment)
    with caplog.at_level(logging.WARNING, "designopt"):
        result = solve(CHARGED, method=method, time_limit=0.1, storage=journal)
    assert result.broken == []
    assert result.notes == ("The storage failed, so it may lack this design.",)
    assert caplog.text.count("No space left") == 1


def test_a_storage_that_hangs_holds_up_neither_the_search_nor_a_stop(journal, monkeypatch):
    create, stop, released = JournalStorage.create_new_trial, threading.Event(), threading.Event()

    def hang_on_a_design(storage, study_id, trial):
        if "design" in trial.user_attrs:
            stop.set()
            released.wait()
        return create(storage, study_id, trial)

    monkeypatch.setattr(JournalStorage, "create_new_trial", hang_on_a_design)
    result = solve(CHARGED, time_limit=600, storage=journal, stop=stop)
    released.set()
    assert result.broken == []
    assert "The storage failed" in result.notes[0]


def test_prices_from_a_column_keep_the_fingerprint_that_stored_studies_have():
    sites = pd.DataFrame({"x": [1000, 1100, 1200, 1300], "y": 0, "rent": [1, 2, 3, 4]})
    sample = {"space": {"model": "exponential", "range": 90}}
    keys = {"delta": 2, "budget": 20, "sites": {"file": sites}, "cost": {"site": "rent"}}
    problem = load_problem(keys | {"T1": sample, "T2": sample, "classify": "elsewhere"})
    assert fingerprint(problem).startswith("82f2174b33660d1f")
