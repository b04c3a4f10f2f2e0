"""Optuna's storages, opened by path or URL. A URL may hold a password, so none is ever shown."""

import re
from pathlib import Path

from optuna.storages import BaseStorage, RDBStorage, get_storage
from optuna.storages.journal import JournalFileBackend, JournalFileOpenLock, JournalStorage

from designopt.model.errors import require

_JOURNAL_START = b'{"op_code":'
_ADDRESS = re.compile(r"://|^postgres\S*:|:.*@|password\s*=")  # also a mistyped one
_CONNECT_SECONDS = 10
_STALE_LOCK_SECONDS = 3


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


def is_address(location: str) -> bool:
    return bool(_ADDRESS.search(location))


def name_of(location: str) -> str:
    return "the database" if is_address(location) else location


def explain(location: str, error: Exception) -> str:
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


def open_storage(location: str) -> BaseStorage:
    return _open_database(location) if is_address(location) else _open_journal(Path(location))


def _open_database(url: str) -> BaseStorage:
    scheme, _, rest = url.partition("://")
    require(
        re.fullmatch(r"postgres(ql)?(\+\w+)?", scheme),
        "the storage must be a journal file's path, or a URL such as postgresql://user@host/name",
    )
    driver = scheme.partition("+")[2] or "psycopg"
    options = {"pool_pre_ping": True, "connect_args": {"connect_timeout": _CONNECT_SECONDS}}
    return get_storage(RDBStorage(f"postgresql+{driver}://{rest}", engine_kwargs=options))


def _open_journal(path: Path) -> BaseStorage:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b") as file:
        file.seek(0)
        require(
            _JOURNAL_START.startswith(file.read(len(_JOURNAL_START))),
            f"{path} is not a journal; name a new file, or one that a search wrote",
        )
    return JournalStorage(JournalFileBackend(str(path), _MendingLock(path)))
