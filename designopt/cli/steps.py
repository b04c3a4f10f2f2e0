"""What the commands that search share."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from designopt.cli.output import stderr_console

TimeLimit = Annotated[
    float | None,
    typer.Option(metavar="SECONDS", help="For each search; by default, to suit the problem."),
]
Jobs = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Threads; by default, one for each core.")
]


@contextmanager
def shown_steps() -> Iterator[Callable[[str], None]]:
    """A function that shows the step in hand, where there is a terminal to show it on."""
    try:
        with stderr_console().status("Starting") as status:
            yield status.update
    except KeyboardInterrupt:
        stderr_console().print("Stopped before the end.")
        raise


@contextmanager
def run_folder(out: Path | None, names: Iterable[str], overwrite: bool) -> Iterator[Path]:
    """The folder for a run's files. One made under outputs/ goes again if it stays empty."""
    from designopt.files.writing import output_folder

    folder = output_folder(out, names, overwrite)
    try:
        yield folder
    finally:
        if out is None and not any(folder.iterdir()):
            folder.rmdir()
