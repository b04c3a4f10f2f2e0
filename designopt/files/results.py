"""The files of a search."""

import json
from pathlib import Path

from designopt.files.designs import write_design
from designopt.files.writing import whole_file, writing
from designopt.search.result import Result

DESIGN, RESULT, MAP, JOURNAL = "design.csv", "result.json", "map.png", "progress.journal"


def write_result(result: Result, folder: Path) -> None:
    """The design goes first, and an earlier run's figures and map never stay beside it."""
    write_design(result.problem, result.design, folder / DESIGN)  # safe before any slow scoring
    for name in RESULT, MAP:
        with writing(folder / name):
            (folder / name).unlink(missing_ok=True)
    write_design(result.problem, result.design, folder / DESIGN, result.weights)
    figures = json.dumps(result.as_dict(), indent=2, allow_nan=False)
    with whole_file(folder / RESULT) as path:
        path.write_text(figures + "\n", encoding="utf-8")


def holds_design(journal: Path) -> bool:
    return journal.is_file() and b'"design":' in journal.read_bytes()
