"""designopt export"""

from pathlib import Path
from typing import Annotated

from typer import Option, echo

from designopt.cli import output


def export(
    to: Annotated[
        Path,
        Option(metavar="FILE", help=".csv, .xlsx, .geojson, .gpkg, .kml, .gpx, .png, .svg or .pdf"),
    ],
    problem: output.ProblemFile = None,
    design: output.DesignFile = None,
    example: output.Example = None,
    reserves: Annotated[
        int, Option(metavar="N", help="Ranked reserve sites for each chosen one.")
    ] = 3,
    reserve_distance: Annotated[
        float,
        Option(metavar="D", help="Keep reserves this far from their site (metres, with a CRS)."),
    ] = 0.0,
    overwrite: output.Overwrite = False,
) -> None:
    """Write a design for a crew, a GIS or a GPS unit, or its map."""
    import designopt

    evaluation = designopt.export(
        *output.open_design(problem, design, example),
        to,
        reserves=reserves,
        reserve_distance=reserve_distance,
        overwrite=overwrite,
    )
    for rule in evaluation.broken:
        echo(f"Warning: the design breaks a rule: {rule}", err=True)
    output.print_text(f"Wrote {to}.")
