"""Writing files whole or not at all, and never over an earlier one unasked."""

import itertools
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from designopt.model.errors import DesignoptError, require


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn the system's refusal to write into a message."""
    try:
        yield
    except OSError as error:
        # Windows refuses to replace a file that Excel or a GIS has open.
        locked = isinstance(error, PermissionError) and os.access(path, os.F_OK)
        raise DesignoptError(
            f"cannot write {path}: {error.strerror or error}; "
            + "close any program that has it open, or " * locked
            + "choose a folder that is writable and has room"
        ) from error


@contextmanager
def _scratch(parent: Path) -> Iterator[Path]:
    """A folder for a while. `tempfile` will not do, because of Windows.

    There its folders are private, and a file moved out of one stays so; and where it is denied
    access it tries name after name, up to `TMP_MAX` of them, as if each were taken.
    """
    folder = parent / f".writing-{secrets.token_hex(6)}"
    folder.mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def whole_file(path: str | Path) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` only if all goes well.

    It has the same name in a scratch folder, since writers pick formats and layer names by it.
    """
    path = Path(path)
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with _scratch(path.parent) as scratch:
            draft = scratch / path.name
            yield draft
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
            draft.replace(path)


def check_target(path: str | Path, overwrite: bool = False) -> None:
    """Refuse, before any work is done, a file that cannot or should not be written."""
    path = Path(path)
    with writing(path):
        require(not path.is_dir(), f"{path} is a folder; name a file")
        require(
            overwrite or not path.exists(),
            f"{path} already exists; choose another place, or pass --overwrite",
        )
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        with _scratch(folder) as scratch:
            (scratch / path.name).touch()


def output_folder(out: Path | None, names: Iterable[str], overwrite: bool = False) -> Path:
    """Make the folder for a run's files: `out`, or else a new one under outputs/."""
    folder = _new_folder(Path("outputs")) if out is None else Path(out)
    for name in names:
        check_target(folder / name, overwrite)
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    return folder


def _new_folder(parent: Path) -> Path:
    stamp, repeats = f"run-{datetime.now():%Y%m%d-%H%M%S}", itertools.count(2)
    folder = parent / stamp
    with writing(parent):
        parent.mkdir(exist_ok=True)
        while True:
            try:
                folder.mkdir()  # making it is the claim: two runs may start in one second
                return folder
            except FileExistsError:
                folder = parent / f"{stamp}-{next(repeats)}"
