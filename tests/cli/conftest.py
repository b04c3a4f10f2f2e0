import sys

import pytest

from designopt.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command in a new folder, check its exit status, and return what it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("os._exit", sys.exit)

    def command(*words, status=0):
        monkeypatch.setattr(sys, "argv", ["designopt", *words])
        with pytest.raises(SystemExit) as stop:
            main()
        assert stop.value.code == status
        return capsys.readouterr()

    return command
