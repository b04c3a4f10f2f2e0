"""designopt compare"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from designopt.cli import output, steps


def compare(
    problem: output.ProblemFile = None,
    designs: Annotated[
        list[Path] | None, Argument(metavar="DESIGN.csv", help="Designs of your own.")
    ] = None,
    example: output.Example = None,
    out: output.OutFolder = None,
    draws: Annotated[
        int | None,
        Option(min=1, metavar="N", help="Draws of each conventional kind; by default up to 100."),
    ] = None,
    time_limit: steps.TimeLimit = None,
    seed: output.Seed = 0,
    jobs: steps.Jobs = None,
    overwrite: output.Overwrite = False,
    as_json: output.Json = False,
) -> None:
    """Say what optimising saves over usual designs and your own."""
    import designopt

    paths = designs or []
    if example is not None and problem is not None and problem.suffix != ".toml":
        paths.insert(0, problem)  # after --example every file named is a design
        problem = None
    opened = output.open_problem(problem, example)
    # Every search names its file design.csv, so a shared name needs its folder to tell it apart.
    shared = len({path.name for path in paths}) < len(paths)
    own = {
        str(path) if shared else path.name: designopt.read_design(opened, path) for path in paths
    }

    from designopt.report.findings import comparison_findings
    from designopt.report.folders import comparison_files, write_comparison

    with (
        steps.run_folder(out, comparison_files(), overwrite) as folder,
        steps.shown_steps() as progress,
    ):
        comparison = designopt.compare(
            opened, own, draws=draws, time_limit=time_limit, seed=seed, jobs=jobs, progress=progress
        )
        write_comparison(comparison, folder)
    if as_json:
        output.print_json(comparison.as_dict() | {"folder": str(folder)})
    else:
        written = f"Wrote the table, chart, maps and designs to {folder}."
        output.print_text(f"{comparison_findings(comparison)}\n\n{written}")
