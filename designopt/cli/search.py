"""`designopt search`"""

import contextlib
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from designopt.cli import output
from designopt.cli.steps import Jobs
from designopt.model.errors import require

if TYPE_CHECKING:
    from designopt.search.solve import Progress

JOURNAL = "progress.journal"
_LONG_RUN = 10.0  # seconds from which a search saves its progress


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
    """Find the best design, and write design.csv, result.json and map.png."""
    import designopt
    from designopt.files.results import DESIGN, MAP, RESULT, write_result
    from designopt.files.writing import output_folder

    problem = output.open_problem(problem_file, example)
    if resume:
        require(
            out and not storage, "--resume needs --out DIR; with --storage a search resumes anyway"
        )
        require(out and (out / JOURNAL).exists(), f"{out} holds no {JOURNAL} to resume from")
    elif out and not overwrite:
        require(
            not (out / JOURNAL).exists(),
            f"{out} holds an earlier search; add --resume or --overwrite, or choose another --out",
        )
    folder = output_folder(out, [DESIGN, RESULT, MAP], overwrite or resume)
    journal = folder / JOURNAL
    if not resume and str(journal) != storage:
        journal.unlink(missing_ok=True)
    saves = resume or method == "optuna" or (time_limit or 0) >= _LONG_RUN

    try:
        with _progress_bar() as progress:
            result = designopt.solve(
                problem,
                method=method.value,
                time_limit=time_limit,
                seed=seed,
                jobs=jobs,
                storage=storage or (journal if saves else None),
                progress=progress,
            )
    except BaseException:
        with contextlib.suppress(OSError):
            folder.rmdir()  # only if it is empty
        raise
    write_result(result, folder)
    designopt.save_map(result, folder / MAP)
    if json:
        output.print_json(result.as_dict() | {"folder": str(folder)})
    else:
        output.print_summary(result)
        output.print_text(f"\nWrote {DESIGN}, {RESULT} and {MAP} to {folder}")
    if result.interrupted:
        raise typer.Exit(130)


@contextlib.contextmanager
def _progress_bar() -> Iterator["Progress"]:
    """A bar on a terminal; in a log, a line for each tenth of the work that finds a better design."""
    from rich.progress import Progress as Bar

    console, logged = output.stderr_console(), [(-1, "")]
    with Bar(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Searching", total=1.0)

        def show(done: float, aeer: float | None) -> None:
            text = f"Searching, best AEER {aeer:.6g}" if aeer else "Searching"
            bar.update(task, completed=done, description=text)
            if not console.is_terminal and int(10 * done) > logged[0][0] and text != logged[0][1]:
                console.print(f"{done:4.0%} {text}")
                logged[0] = int(10 * done), text

        yield show
