import io
import subprocess
import sys
from pathlib import Path

import pytest

from designopt import DesignoptError
from designopt.cli import output

URL = "postgresql://crew:hush@localhost/study"


@pytest.mark.parametrize(
    "words",
    [f"p.toml --resume {URL}", f"--resume={URL}", f"--out {URL}", URL, "--seed password=hush"],
)
def test_a_misplaced_url_is_refused_unseen(words, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["designopt", "search", *words.split()])
    with pytest.raises(DesignoptError, match="only after --storage") as refusal:
        output.guard_output()
    assert "hush" not in str(refusal.value)


def test_a_legacy_console_gets_text_that_it_cannot_show_as_escapes(monkeypatch):
    words = ["--storage", URL, f"--storage={URL}", "--out", "run12:00@heath"]
    monkeypatch.setattr(sys, "argv", ["designopt", "search", *words])
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True))
    output.guard_output()
    output.print_text("forêt, łąka")
    assert sys.stdout.buffer.getvalue() == rb"for%bt, \u0142\u0105ka" % b"\xea" + b"\n"


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_under_standard_output_gets_a_message():
    command = [sys.executable, "-c", "from designopt.cli import main; main()", "--version"]
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert done.returncode == 2
    assert done.stderr.startswith("Error: cannot write to standard output")
    assert done.stderr.count("\n") == 1
