"""Optuna's storages, opened by path or URL. A URL may hold a password, so none is ever shown."""

import logging
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import optuna
import sqlalchemy
from optuna.storages import BaseStorage, RDBStorage, get_storage
from optuna.storages.journal import JournalFileBackend, JournalFileOpenLock, JournalStorage

from designopt.model.errors import require
from designopt.study.addresses import is_address

NAME = "designopt"

_JOURNAL_START = b'{"op_code":'
_CONNECT_SECONDS = 10
_STALE_LOCK_SECONDS = 3
_ADVISORY_LOCK = int.from_bytes(b"designop")  # any 64-bit number that other programs will not use
_LOG_LEVEL_LOCK = threading.Lock()


class _MendingLock(JournalFileOpenLock):
    """A killed worker or a full disk can leave half a line, which would spoil the next one."""

    def __init__(self, journal: Path) -> None:
        super().__init__(str(journal), grace_period=_STALE_LOCK_SECONDS)
        self.journal = journal

    def acquire(self) -> bool:
        super().acquire()
        try:
            with self.journal.open("r+b") as file:
                file.seek(max(file.seek(0, 2) - 1, 0))
                if file.read() not in (b"", b"\n"):
                    file.seek(0)
                    file.truncate(file.read().rfind(b"\n") + 1)
        except OSError:
            self.release()
            raise
        return True


def create_study(**options: Any) -> optuna.Study:
    """`optuna.create_study`, without its announcement. The log's level is the caller's to set."""
    log = logging.getLogger("optuna")
    with _LOG_LEVEL_LOCK:
        level = log.level
        log.setLevel(logging.ERROR)
        try:
            return optuna.create_study(**options)
        finally:
            log.setLevel(level)


def name_of(location: str | Path) -> str:
    return "the database" if is_address(location) else str(location)


def explain(location: str | Path, error: Exception) -> str:
    """Why a storage failed. Drivers quote URLs, so their own words are not passed on."""
    if isinstance(error, ImportError):
        return 'PostgreSQL needs its driver; install designopt with the extra "postgres"'
    if is_address(location):
        return (
            f"cannot use the database ({type(error).__name__}); check that it is running, "
            "and the URL's host, port, database, user and password"
        )
    if isinstance(error, OSError):
        return f"cannot use {location}: {error.strerror}; it needs a writable folder with room"
    return f"{location} is damaged; start afresh with another folder or storage"


def open_storage(location: str | Path) -> BaseStorage:
    """The storage, made if need be, with a study called `NAME` in it."""
    if not is_address(location):
        return _with_study(_open_journal(Path(location)))
    url = _with_driver(str(location))
    options = {"pool_pre_ping": True, "connect_args": {"connect_timeout": _CONNECT_SECONDS}}
    with _taking_turns(sqlalchemy.create_engine(url, **options)):
        return _with_study(get_storage(RDBStorage(url, engine_kwargs=options)))


def _with_study(storage: BaseStorage) -> BaseStorage:
    if NAME not in optuna.get_all_study_names(storage):
        create_study(storage=storage, study_name=NAME, load_if_exists=True)
    return storage


def _with_driver(url: str) -> str:
    scheme, _, rest = url.partition("://")
    require(
        re.fullmatch(r"postgres(ql)?(\+\w+)?", scheme),
        "the storage must be a journal file's path, or a URL such as postgresql://user@host/name; "
        "put ./ before a path that looks like a URL",
    )
    return f"postgresql+{scheme.partition('+')[2] or 'psycopg'}://{rest}"


@contextmanager
def _taking_turns(database: sqlalchemy.Engine) -> Iterator[None]:
    """Workers that start together would each make Optuna's tables, and all but one would fail.

    The lock goes with the transaction, so a worker that is killed holds nobody up.
    """
    try:
        with database.begin() as connection:
            connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_ADVISORY_LOCK})")
            yield
    finally:
        database.dispose()


def _open_journal(path: Path) -> BaseStorage:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b") as file:
        file.seek(0)
        require(
            _JOURNAL_START.startswith(file.read(len(_JOURNAL_START))),
            f"{path} is not a journal; name a new file, or one that a search wrote",
        )
    return JournalStorage(JournalFileBackend(str(path), _MendingLock(path)))
