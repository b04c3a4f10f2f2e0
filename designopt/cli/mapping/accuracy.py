"""designopt accuracy"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from designopt.cli import output


def accuracy(
    holdout: Annotated[
        Path, Argument(metavar="HOLDOUT.csv", help="The holdout, with class and truth added.")
    ],
    raster: Annotated[
        Path | None, Option("--map", metavar="MAP.tif", help="Read each site's class from this.")
    ] = None,
    as_json: output.Json = False,
) -> None:
    """Estimate a map's accuracy and its classes' areas, with standard errors."""
    import designopt
    from designopt.report.mapping import accuracy_summary

    figures = designopt.accuracy(holdout, raster)
    if as_json:
        output.print_json(figures.as_dict())
    else:
        output.print_text(accuracy_summary(figures))
