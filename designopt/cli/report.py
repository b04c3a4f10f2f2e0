"""designopt report"""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from designopt.cli import output, steps


def report(
    to: Annotated[Path, Option(metavar="FILE.html", help="The page to write.")],
    problem: output.ProblemFile = None,
    design: output.DesignFile = None,
    example: output.Example = None,
    searches: Annotated[
        bool, Option(help="Add the comparison and the budget frontier, which need searches.")
    ] = True,
    time_limit: steps.TimeLimit = None,
    seed: output.Seed = 0,
    jobs: steps.Jobs = None,
    overwrite: output.Overwrite = False,
) -> None:
    """Write a design's report, as one HTML page that needs no network."""
    import designopt

    opened = output.open_design(problem, design, example)
    with steps.shown_steps() as progress:
        designopt.write_report(
            *opened,
            to,
            searches=searches,
            result=_result_beside(design or problem or Path()),
            time_limit=time_limit,
            seed=seed,
            jobs=jobs,
            overwrite=overwrite,
            progress=progress,
        )
    output.print_text(f"Wrote {to}.")


def _result_beside(design: Path) -> dict[str, Any] | None:
    """A search's record. The user did not name it, so one that cannot be read is no error."""
    try:
        result = json.loads((design.parent / "result.json").read_bytes())
    except (OSError, ValueError):
        return None
    return result if isinstance(result, dict) else None
