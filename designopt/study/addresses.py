"""Telling a database's address from a path. An address may hold a password, so none is shown."""

import re
from pathlib import Path

_DATABASE = re.compile(r"^postgres(ql)?(\+\w+)?:|://.*@|\bpassword\s*=", re.IGNORECASE)
_MISTYPED = re.compile(r"://|^[A-Za-z][\w.+%-]+:.*\S@")  # such as user:password@host


def names_database(text: str) -> bool:
    """Whether text is beyond doubt a database's address, wherever it was typed."""
    return bool(_DATABASE.search(text))


def is_address(storage: str | Path) -> bool:
    """Whether a storage is meant as an address, if a mistyped one. A `Path` never is."""
    return isinstance(storage, str) and (names_database(storage) or bool(_MISTYPED.search(storage)))
