"""The manual's examples run, in page order, each page in an empty folder; and its links hold.

`python` blocks and `sh` blocks of `designopt` lines are run. A block with `title="NAME"` is written
to that file.
"""

import re
import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

import designopt
from designopt.cli import app

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCE = re.compile(r'^```(\w*)(?: title="(.+?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)


def text(page):
    return page.read_text(encoding="utf-8")


def steps(page):
    return [each for each in FENCE.findall(text(page)) if each[0] in ("sh", "python") or each[1]]


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", FENCE.sub("", text(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", list(filter(steps, PAGES)), ids=lambda page: page.stem)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, title, code in steps(page):
        if title:
            Path(title).write_text(code, encoding="utf-8")
        elif language == "python":
            exec(compile(code, page.name, "exec"), names)
        else:
            for line in code.replace("\\\n", " ").splitlines():
                program, *arguments = shlex.split(line, comments=True)
                assert program == "designopt", f"use a console block for what must not run: {line}"
                done = CliRunner().invoke(app, arguments, catch_exceptions=False)
                assert done.exit_code == 0, f"{line}\n{done.output}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for link in re.findall(r'(?:\]\(|src=")([^)":]+)[)"]', FENCE.sub("", text(page))):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_lists_every_page():
    assert not [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in text(PAGES[0])]


def test_every_public_name_loads_and_is_in_the_manual():
    manual = text(ROOT / "docs/python.md")
    for name in designopt.__all__:
        assert getattr(designopt, name).__name__ == name
        assert re.search(rf"[`.]{name}\b", manual), name


def test_ci_runs_the_readmes_test_line():
    [line] = [line for line in text(PAGES[0]).splitlines() if "&& pytest" in line]
    assert line in text(ROOT / ".ci/run")
