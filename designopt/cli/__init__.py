"""The command line: one thin module a command, each importing its libraries only when run."""

import sys

import typer

from designopt.cli.compare import compare
from designopt.cli.evaluate import evaluate
from designopt.cli.export import export
from designopt.cli.fit import fit
from designopt.cli.frontier import frontier
from designopt.cli.init import init
from designopt.cli.report import report
from designopt.cli.search import search
from designopt.cli.simulate import simulate
from designopt.model.errors import DesignoptError

app = typer.Typer(
    help="Plan where and when to collect training data for a two-class classifier.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.callback()
def _root() -> None:
    pass


app.command()(search)
app.command()(evaluate)
app.command()(simulate)
app.command()(compare)
app.command()(frontier)
app.command()(export)
app.command()(report)
app.command()(fit)
app.command()(init)


def main() -> None:
    try:
        app()
    except DesignoptError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
