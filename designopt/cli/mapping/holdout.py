"""designopt holdout"""

from pathlib import Path
from typing import Annotated

from typer import Option

from designopt.cli import output


def holdout(
    size: Annotated[int, Option(min=1, metavar="N", help="How many sites to check.")],
    to: Annotated[Path, Option(metavar="FILE", help=".csv, .xlsx, .geojson, .gpkg, .kml or .gpx")],
    problem: output.ProblemFile = None,
    example: output.Example = None,
    avoid: Annotated[
        Path | None, Option(metavar="DESIGN.csv", help="Leave out these training sites.")
    ] = None,
    accessible: Annotated[
        bool, Option("--accessible", help="Leave out the ground that may not be visited.")
    ] = False,
    seed: output.Seed = 0,
    overwrite: output.Overwrite = False,
) -> None:
    """Draw a probability sample for measuring a map's accuracy."""
    import designopt
    from designopt.report.mapping import holdout_summary

    loaded = output.open_problem(problem, example)
    table = designopt.holdout(
        loaded, size, to, avoid=avoid, seed=seed, accessible=accessible, overwrite=overwrite
    )
    output.print_text(f"{holdout_summary(table)}\nWrote {to}.")
