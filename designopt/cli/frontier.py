"""designopt frontier"""

import re
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from designopt.cli import output, steps
from designopt.model.errors import DesignoptError, require


def frontier(
    problem: output.ProblemFile = None,
    example: output.Example = None,
    out: output.OutFolder = None,
    points: Annotated[
        int, Option(min=2, max=200, metavar="N", help="How many budgets, around the problem's own.")
    ] = 10,
    budgets: Annotated[
        str | None, Option(metavar="B1,B2,...", help="These budgets, in place of --points.")
    ] = None,
    design: Annotated[
        Path | None,
        Option(metavar="DESIGN.csv", help="The design to show at the problem's own budget."),
    ] = None,
    target_error: Annotated[
        float | None,
        Option(metavar="RATE", help="Find the cheapest design with this error: 0.2 is 20 per 100."),
    ] = None,
    target_aeer: Annotated[
        float | None, Option(metavar="RATE", help="Likewise for AEER: 0.005 is 0.5 per 100.")
    ] = None,
    time_limit: steps.TimeLimit = None,
    seed: output.Seed = 0,
    jobs: steps.Jobs = None,
    overwrite: output.Overwrite = False,
    as_json: output.Json = False,
) -> None:
    """Say whether less would do, and the best accuracy at each budget.

    Ctrl-C writes the budgets searched so far.
    """
    import designopt

    wanted = None if budgets is None else _numbers(budgets)
    opened = output.open_problem(problem, example)
    given = None if design is None else designopt.read_design(opened, design)

    from designopt.report.findings import frontier_findings
    from designopt.report.folders import frontier_files, write_frontier

    run = partial(
        designopt.frontier,
        opened,
        wanted,
        points=points,
        design=given,
        target_error=target_error,
        target_aeer=target_aeer,
        time_limit=time_limit,
        seed=seed,
        jobs=jobs,
    )
    names = frontier_files(len(wanted) if wanted else points + 1)  # a step in price may add one
    steps.run_searches(run, write_frontier, frontier_findings, names, out, overwrite, as_json)


def _numbers(budgets: str) -> list[float]:
    refusal = f"--budgets takes numbers such as 500,1000, with no thousands marks, not {budgets!r}"
    require(not re.search(r",0\d\d", budgets), refusal)
    try:
        return [float(each) for each in budgets.split(",")]
    except ValueError:
        raise DesignoptError(refusal) from None
