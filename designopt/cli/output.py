"""The options and the printing that commands share."""

import io
import itertools
import json
import os
import shutil
import sys
import textwrap
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from designopt.model.errors import DesignoptError, require
from designopt.study.addresses import names_database

if TYPE_CHECKING:
    from rich.console import Console

    from designopt.assess.evaluation import Evaluation
    from designopt.model.design import Design
    from designopt.model.problem import Problem

ProblemFile = Annotated[
    Path | None, typer.Argument(metavar="PROBLEM.toml", help="The problem.", show_default=False)
]
DesignFile = Annotated[
    Path | None, typer.Argument(metavar="DESIGN.csv", help="The design.", show_default=False)
]
Example = Annotated[
    str | None,
    typer.Option(
        "--example",
        metavar="NAME",
        help="A shipped problem, such as paper, in place of PROBLEM.toml.",
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
Seed = Annotated[
    int, typer.Option("--seed", min=0, metavar="N", help="Seed of the random numbers.")
]
OutFolder = Annotated[
    Path | None,
    typer.Option("--out", metavar="DIR", help="Where to write; by default, under outputs/."),
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace files of an earlier run.")]


def guard_output() -> None:
    """Before a command runs, see that printing can neither fail nor show a password."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a legacy code page lacks most letters
        sys.stdout.reconfigure(errors="backslashreplace")
    for before, word in itertools.pairwise(sys.argv):
        require(  # any other message about a misplaced word would quote it
            before == "--storage" or word.startswith("--storage=") or not names_database(word),
            "a database's URL goes only after --storage, as in --storage URL; "
            "--resume takes no value",
        )


def open_problem(path: Path | None, example: str | None) -> "Problem":
    """The problem that either a file or `--example` names."""
    from designopt.files.problem.loading import load_example, load_problem

    if path is not None and example is None:
        return load_problem(path)
    if path is None and example is not None:
        return load_example(example)
    raise DesignoptError("give either a problem file or --example NAME, such as --example paper")


def open_design(
    problem_file: Path | None, design_file: Path | None, example: str | None
) -> tuple["Problem", "Design"]:
    """The problem and the design. After `--example` the only file named is the design."""
    if example is not None and design_file is None:
        problem_file, design_file = None, problem_file
    require(design_file, "give PROBLEM.toml and DESIGN.csv, or --example NAME and DESIGN.csv")
    assert design_file is not None
    from designopt.files.designs import read_design

    problem = open_problem(problem_file, example)
    return problem, read_design(problem, design_file)


@cache
def stderr_console() -> "Console":
    """For progress and warnings. Users' text is never read as markup."""
    from rich.console import Console

    return Console(stderr=True, markup=False, emoji=False, highlight=False)


def print_json(figures: dict[str, Any]) -> None:
    _print(json.dumps(figures, indent=2, allow_nan=False))


def print_text(text: str) -> None:
    """Print text, wrapped in a terminal but for its tables, and with no control characters."""
    width = min(shutil.get_terminal_size().columns, 100)
    for line in text.split("\n"):
        line = "".join(letter if letter.isprintable() else " " for letter in line)
        wrap = sys.stdout.isatty() and not line.startswith(" ")
        _print(textwrap.fill(line, width) if wrap else line)


def _print(text: str) -> None:
    try:
        print(text, flush=True)
    except BrokenPipeError:  # as with `| head`; Typer ends quietly
        raise
    except OSError as error:
        # Or Python would try the same text again on its way out, and exit with 120.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise DesignoptError(
            f"cannot write to standard output: {error.strerror}; redirect it to a place with room"
        ) from None


def print_summary(evaluation: "Evaluation") -> None:
    from designopt.report.words import summary

    print_text(summary(evaluation))
