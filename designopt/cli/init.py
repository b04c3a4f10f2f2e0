"""`designopt init`."""

from pathlib import Path
from typing import Annotated

import typer

from designopt.cli.output import print_text


def init(
    path: Annotated[Path, typer.Argument(metavar="PROBLEM.toml")] = Path("problem.toml"),
    example: Annotated[str, typer.Option(metavar="NAME", help="The example to copy.")] = "starter",
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the file.")] = False,
) -> None:
    """Write a commented problem file to start from."""
    from designopt.files.problem.loading import example_path
    from designopt.files.writing import check_target, whole_file

    content = example_path(example).read_bytes()
    check_target(path, overwrite)
    with whole_file(path) as draft:
        draft.write_bytes(content)
    print_text(f"Wrote {path}. Edit it, or run it as it is: designopt search {path}")
