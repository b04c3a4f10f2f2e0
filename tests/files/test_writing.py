import pytest
from typer.testing import CliRunner

from designopt import DesignoptError, load_problem
from designopt.cli import app
from designopt.files.writing import output_folder, whole_file


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (path := tmp_path / "a.csv").write_text("old")
    with pytest.raises(DesignoptError, match=r"a\.csv: disk full"), whole_file(path) as draft:
        draft.write_text("half")
        raise OSError(28, "disk full")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_runs_never_share_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert output_folder(None, ["a"]) != output_folder(None, ["a"])


def test_init_writes_a_problem_once(tmp_path):
    command = ["init", str(tmp_path / "p.toml")]
    assert CliRunner().invoke(app, command).exit_code == 0
    assert load_problem(command[1]).samples[0].correlation.site_effect > 0
    assert "--overwrite" in str(CliRunner().invoke(app, command).exception)


def test_a_draft_is_no_more_private_than_its_folder(tmp_path):
    (usual := tmp_path / "usual").mkdir()
    with whole_file(tmp_path / "a.csv") as draft:
        draft.touch()
        assert draft.parent.stat().st_mode == usual.stat().st_mode


def test_a_file_that_another_program_holds_is_named(tmp_path):
    (path := tmp_path / "a.csv").touch()
    with pytest.raises(DesignoptError, match="close any program"), whole_file(path):
        raise PermissionError(13, "Access is denied")
