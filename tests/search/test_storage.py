import logging
from dataclasses import replace

import optuna
import pytest

from designopt import DesignoptError
from designopt.study.addresses import is_address
from designopt.study.shared import Study
from tests.search.cases import CHARGED


@pytest.mark.parametrize(
    "path", ["run 12:00 @heath/j", "run_12:00 @heath/j", "./a:b@c/j", r"C:\me@work\j", "postgres/j"]
)
def test_a_path_is_no_address(path):
    assert not is_address(path)


def test_a_journal_is_kept_in_a_folder_of_any_name(tmp_path):
    journal = tmp_path / "password=12:00@heath" / "journal"
    Study(CHARGED, journal).close(5)
    assert journal.exists()


def test_optuna_says_nothing_and_its_log_level_stays_the_callers(tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("optuna"), "propagate", True)
    with caplog.at_level(logging.INFO, "optuna"):
        Study(CHARGED, tmp_path / "journal").close(5)
        assert optuna.logging.get_verbosity() == logging.INFO
    assert caplog.text == ""


def test_a_study_for_cases_elsewhere_names_the_step_that_resumes_it(tmp_path):
    Study(replace(CHARGED, classify="elsewhere"), tmp_path / "journal").close(5)
    with pytest.raises(DesignoptError, match='put classify = "elsewhere"'):
        Study(replace(CHARGED, classify="here"), tmp_path / "journal")
    with pytest.raises(DesignoptError, match="different problem"):
        Study(replace(CHARGED, classify="here", budget=151), tmp_path / "journal")
