"""`designopt search`"""

import contextlib
import os
import threading
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from designopt.cli import output
from designopt.cli.steps import Jobs, run_folder
from designopt.model.errors import DesignoptError, require

if TYPE_CHECKING:
    from designopt.search.solve import Progress


class Method(StrEnum):
    auto = "auto"
    greedy = "greedy"
    anneal = "anneal"
    optuna = "optuna"


def search(
    problem_file: output.ProblemFile = None,
    example: output.Example = None,
    out: output.OutFolder = None,
    method: Annotated[Method, typer.Option(help="How to search.")] = Method.auto,
    time_limit: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="By default, work that suits the problem's size."),
    ] = None,
    seed: output.Seed = 0,
    jobs: Jobs = None,
    storage: Annotated[
        str | None,
        typer.Option(metavar="URL", help="A journal file or postgresql:// URL that workers share."),
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on from the progress saved in --out.")
    ] = False,
    overwrite: output.Overwrite = False,
    json: output.Json = False,
) -> None:
    """Find the best design.

    Writes design.csv, result.json and map.png. Ctrl-C writes the best design so far.
    """
    problem = output.open_problem(problem_file, example)

    # The map's libraries are loaded now, so that nobody waits for them after Ctrl-C.
    from designopt import save_map, solve
    from designopt.files.results import DESIGN, JOURNAL, MAP, RESULT, write_result
    from designopt.files.writing import output_folder
    from designopt.search.interrupts import stopping_on_signals

    stop = threading.Event()
    # A signal ends the search, but never cuts short the writing of its design.
    with stopping_on_signals(stop), _claimed_folder(out, storage, resume, overwrite) as folder:
        with _progress_bar() as progress:
            result = solve(
                problem,
                method=method.value,
                time_limit=time_limit,
                seed=seed,
                jobs=jobs,
                storage=storage or (folder / JOURNAL if resume else None),
                checkpoint=folder / JOURNAL,
                progress=progress,
                stop=stop,
            )
        if (folder / DESIGN).exists() and not (overwrite or resume):
            output.stderr_console().print(f"Another search has written to {folder} meanwhile.")
            folder = output_folder(None, [])
        write_result(result, folder)
        save_map(result, folder / MAP)
        if json:
            output.print_json(result.as_dict() | {"folder": str(folder)})
        else:
            output.print_summary(result)
            output.print_text(f"\nWrote {DESIGN}, {RESULT} and {MAP} to {folder}")
    if stop.is_set():
        raise typer.Exit(130)


@contextlib.contextmanager
def _claimed_folder(
    out: Path | None, storage: str | None, resume: bool, overwrite: bool
) -> Iterator[Path]:
    """The run's folder, with any earlier search in it resumed, replaced or refused."""
    from designopt.files.results import DESIGN, JOURNAL, MAP, RESULT, holds_design

    earlier = out / JOURNAL if out and not storage and os.access(out / JOURNAL, os.F_OK) else None
    if resume:
        require(out, "--resume needs --out DIR, the folder of the search to go on with")
        require(
            earlier or storage,
            f"{out} holds no {JOURNAL} to resume from; a search of a few seconds saves none",
        )
    require(
        resume or overwrite or not earlier,
        f"{out} holds an earlier search; add --resume or --overwrite, or choose another --out",
    )
    with run_folder(out, [DESIGN, RESULT, MAP], overwrite or resume) as folder:
        if earlier and not resume:
            earlier.unlink()
        try:
            yield folder
        except DesignoptError:
            # A journal with no design would only stand in the way of the mended problem.
            if not (resume or storage or holds_design(folder / JOURNAL)):
                (folder / JOURNAL).unlink(missing_ok=True)
            raise


@contextlib.contextmanager
def _progress_bar() -> Iterator["Progress"]:
    """A bar on a terminal; in a log, a line for each tenth of the work that betters the design."""
    from rich.progress import Progress as Bar

    console, logged_tenth, logged_text = output.stderr_console(), -1, ""
    with Bar(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Searching", total=1.0)

        def show(done: float, aeer: float | None) -> None:
            nonlocal logged_tenth, logged_text
            text = f"Searching, best AEER {aeer:.6g}" if aeer else "Searching"
            bar.update(task, completed=done, description=text)
            if not console.is_terminal and int(10 * done) > logged_tenth and text != logged_text:
                console.print(f"{done:4.0%} {text}")
                logged_tenth, logged_text = int(10 * done) if aeer else -1, text

        yield show
