"""The files of a search."""

import json
from pathlib import Path

from designopt.files.designs import write_design
from designopt.files.writing import whole_file
from designopt.search.result import Result

DESIGN, RESULT, MAP = "design.csv", "result.json", "map.png"


def write_result(result: Result, folder: Path) -> None:
    write_design(result.problem, result.design, folder / DESIGN, result.weights)
    figures = json.dumps(result.as_dict(), indent=2, allow_nan=False)
    with whole_file(folder / RESULT) as path:
        path.write_text(figures + "\n", encoding="utf-8")
