"""What the commands that run many searches share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from designopt.cli.output import stderr_console

TimeLimit = Annotated[
    float | None,
    typer.Option(metavar="SECONDS", help="For each search; by default, to suit the problem."),
]
Jobs = Annotated[int | None, typer.Option(min=1, help="Threads; by default, one for each core.")]


@contextmanager
def shown_steps() -> Iterator[Callable[[str], None]]:
    """A function that shows the step in hand, where there is a terminal to show it on."""
    with stderr_console().status("Starting") as status:
        yield status.update
