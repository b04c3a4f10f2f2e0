"""designopt train"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from designopt.cli import output
from designopt.model.errors import require


def train(
    problem: Annotated[Path, Argument(metavar="PROBLEM.toml", help="The problem.")],
    design: Annotated[Path, Argument(metavar="DESIGN.csv", help="The design.")],
    results: Annotated[
        Path, Argument(metavar="RESULTS", help="A table of site, any time, and the raw features.")
    ],
    out: Annotated[Path, Option(metavar="MODEL.json", help="Where to write the classifier.")],
    label: Annotated[
        str | None, Option(metavar="COLUMN", help="The column of the classes that were found.")
    ] = None,
    image: Annotated[
        Path | None, Option("--features", metavar="IMAGE.tif", help="Read the features from this.")
    ] = None,
    table: Annotated[
        Path | None, Option(metavar="FILE.csv", help="Also write the joined training table.")
    ] = None,
    as_json: output.Json = False,
    overwrite: output.Overwrite = False,
) -> None:
    """Join the results to the design, and train the classifier."""
    import designopt
    from designopt.files.designs import write_csv
    from designopt.files.mapping.models import model_figures
    from designopt.files.mapping.training import join_results, joined_table, train_joined
    from designopt.files.writing import check_target
    from designopt.report.mapping import training_summary

    require(
        table is None or (table.suffix.lower() == ".csv" and table.resolve() != out.resolve()),
        f"--table needs a .csv file of its own, not {table}",
    )
    for path in filter(None, (out, table)):
        check_target(path, overwrite)
    loaded = designopt.load_problem(problem)
    joined = join_results(loaded, design, results, label=label, image=image)
    model = train_joined(loaded, joined)
    designopt.write_model(model, out, overwrite=overwrite)
    if table:
        write_csv(joined_table(loaded, joined), table)
    if as_json:
        output.print_json(model_figures(model) | {"n": joined.counts} | joined.departures)
    else:
        output.print_text(f"{training_summary(model, joined)}\nWrote {out}.")
