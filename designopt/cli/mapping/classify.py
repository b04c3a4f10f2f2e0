"""designopt classify"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from designopt.cli import output


def classify(
    model: Annotated[Path, Argument(metavar="MODEL.json", help="From designopt train.")],
    cases: Annotated[
        Path, Argument(metavar="CASES", help="A table, a layer or a raster of the raw features.")
    ],
    to: Annotated[
        Path,
        Option(metavar="FILE", help=".csv or .xlsx; for a layer also .gpkg or .geojson; else .tif"),
    ],
    as_json: output.Json = False,
    overwrite: output.Overwrite = False,
) -> None:
    """Give each row, shape or cell its class and that class's probability."""
    import designopt
    from designopt.report.mapping import classified_summary

    done = designopt.classify(designopt.read_model(model), cases, to, overwrite=overwrite)
    if as_json:
        output.print_json(done.as_dict())
    else:
        output.print_text(classified_summary(done))
