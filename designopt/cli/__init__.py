"""The command line: one thin module a command, each importing its libraries only when run."""

import logging
import os
import signal
import sys
from typing import Annotated

import typer

from designopt import __version__
from designopt.cli.compare import compare
from designopt.cli.evaluate import evaluate
from designopt.cli.export import export
from designopt.cli.fit import fit
from designopt.cli.frontier import frontier
from designopt.cli.init import init
from designopt.cli.mapping.accuracy import accuracy
from designopt.cli.mapping.classify import classify
from designopt.cli.mapping.holdout import holdout
from designopt.cli.mapping.train import train
from designopt.cli.output import guard_output, print_text, stderr_console
from designopt.cli.report import report
from designopt.cli.search import search
from designopt.cli.simulate import simulate
from designopt.model.errors import DesignoptError

app = typer.Typer(
    help="Plan where and when to collect training data for a classifier, and map with it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(asked: bool) -> None:
    if asked:
        print_text(f"designopt {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


app.command()(search)
app.command()(evaluate)
app.command()(simulate)
app.command()(compare)
app.command()(frontier)
app.command()(export)
app.command()(report)
app.command()(fit)
app.command()(train)
app.command()(classify)
app.command()(holdout)
app.command()(accuracy)
app.command()(init)


class _Notices(logging.Handler):
    """Prints the library's warnings on standard error, clear of any progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        stderr_console().print(record.getMessage(), soft_wrap=True)


_NOTICES = _Notices()


def main() -> None:
    logging.getLogger("designopt").addHandler(_NOTICES)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        guard_output()
        app()
    except DesignoptError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except (KeyboardInterrupt, SystemExit) as ending:
        if getattr(ending, "code", 130) != 130:
            raise
        # An orderly shutdown is slow, and can crash around a thread that is still compiling.
        sys.stdout.flush()
        os._exit(130)
