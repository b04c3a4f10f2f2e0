"""Results that are kept for whoever asks next, within a bound on their size."""

import threading
from collections.abc import Hashable
from typing import Any


class Memory:
    """A mapping that forgets what was used longest ago, once it holds over `capacity` bytes."""

    def __init__(self, capacity: int) -> None:
        self._room = capacity
        self._entries: dict[Hashable, tuple[Any, int]] = {}
        self._lock = threading.Lock()

    def get(self, key: Hashable, default: Any = None) -> Any:
        with self._lock:
            if key not in self._entries:
                return default
            self._entries[key] = self._entries.pop(key)
            return self._entries[key][0]

    def put(self, key: Hashable, value: Any, size: int) -> None:
        size += 1000  # for the entry itself
        with self._lock:
            self._room += self._entries.pop(key, (None, 0))[1] - size
            self._entries[key] = value, size
            while self._room < 0:
                self._room += self._entries.pop(next(iter(self._entries)))[1]
