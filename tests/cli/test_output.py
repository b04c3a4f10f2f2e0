import io
import sys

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
