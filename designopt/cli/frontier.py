"""designopt frontier"""

from typing import Annotated

from typer import Option

from designopt.cli import output, steps
from designopt.model.errors import DesignoptError


def frontier(
    problem: output.ProblemFile = None,
    example: output.Example = None,
    out: output.OutFolder = None,
    points: Annotated[
        int, Option(min=2, max=200, help="How many budgets, around the problem's own.")
    ] = 10,
    budgets: Annotated[
        str | None, Option(metavar="B1,B2,...", help="These budgets, in place of --points.")
    ] = None,
    target_error: Annotated[
        float | None,
        Option(metavar="RATE", help="Find the cheapest design with this expected error, e.g. 0.2."),
    ] = None,
    target_aeer: Annotated[
        float | None, Option(metavar="RATE", help="Find the cheapest design with this AEER.")
    ] = None,
    time_limit: steps.TimeLimit = None,
    seed: output.Seed = 0,
    jobs: steps.Jobs = None,
    overwrite: output.Overwrite = False,
    as_json: output.Json = False,
) -> None:
    """Find the best error at each budget, and when to stop spending."""
    import designopt
    from designopt.files.writing import output_folder

    try:
        wanted = None if budgets is None else [float(each) for each in budgets.split(",")]
    except ValueError:
        raise DesignoptError(f"--budgets takes numbers such as 500,1000, not {budgets!r}") from None
    opened = output.open_problem(problem, example)

    from designopt.report.findings import frontier_findings
    from designopt.report.folders import frontier_files, write_frontier

    folder = output_folder(out, frontier_files(len(wanted) if wanted else points), overwrite)
    with steps.shown_steps() as progress:
        found = designopt.frontier(
            opened,
            wanted,
            points=points,
            target_error=target_error,
            target_aeer=target_aeer,
            time_limit=time_limit,
            seed=seed,
            jobs=jobs,
            progress=progress,
        )
        write_frontier(found, folder)
    if as_json:
        output.print_json(found.as_dict() | {"folder": str(folder)})
    else:
        written = f"Wrote the table, chart and designs to {folder}."
        output.print_text(f"{frontier_findings(found)}\n\n{written}")
