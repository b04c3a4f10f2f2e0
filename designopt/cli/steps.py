"""What the commands that search share."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from designopt.cli.output import print_json, print_text, stderr_console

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


def run_searches(
    run: Callable[..., Any],
    write: Callable[[Any, Path], None],
    describe: Callable[[Any], object],
    names: Iterable[str],
    out: Path | None,
    overwrite: bool,
    as_json: bool,
) -> None:
    """Run a comparison or a frontier, write its files, which have these `names`, and print it.

    A signal ends the searches, but never cuts short the writing of what they found.
    """
    from designopt.search.interrupts import stopping_on_signals

    stop = threading.Event()
    with (
        stopping_on_signals(stop),
        run_folder(out, names, overwrite) as folder,
        shown_steps() as progress,
    ):
        found = run(progress=progress, stop=stop)
        write(found, folder)
    if as_json:
        print_json(found.as_dict() | {"folder": str(folder)})
    else:
        print_text(f"{describe(found)}\n\nWrote the table, pictures and designs to {folder}.")
    if found.interrupted:
        raise typer.Exit(130)
