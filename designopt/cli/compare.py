"""designopt compare"""

from functools import partial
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
    truth: Annotated[
        list[Path] | None,
        Option(
            metavar="VALUES",
            help="Known values to carry the designs out on: a table, a raster, or a folder of "
            "rasters with their dates in their names.",
        ),
    ] = None,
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
    """Say what optimising saves over usual designs and your own.

    Ctrl-C writes what is finished.
    """
    import designopt
    from designopt.files.gis.rasters import is_raster

    paths = designs or []
    if example is not None and problem is not None and problem.suffix != ".toml":
        paths.insert(0, problem)  # after --example every file named is a design
        problem = None
    opened = output.open_problem(problem, example)
    known = None
    if truth:
        # A shell spreads `--truth *.tif` over the arguments, and no design is a raster.
        truth += filter(is_raster, paths)
        paths = [path for path in paths if not is_raster(path)]
        known = designopt.read_truth(opened, truth if len(truth) > 1 else truth[0])
    # Every search names its file design.csv, so a shared name needs its folder to tell it apart.
    shared = len({path.name for path in paths}) < len(paths)
    own = {
        str(path) if shared else path.name: designopt.read_design(opened, path) for path in paths
    }

    from designopt.report.findings import comparison_findings
    from designopt.report.folders import comparison_files, write_comparison

    run = partial(
        designopt.compare,
        opened,
        own,
        truth=known,
        draws=draws,
        time_limit=time_limit,
        seed=seed,
        jobs=jobs,
    )
    names = comparison_files()
    steps.run_searches(run, write_comparison, comparison_findings, names, out, overwrite, as_json)
