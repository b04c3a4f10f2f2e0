"""Compiled kernels on disk. A cache that is damaged or cannot be written only costs a compile."""

import hashlib
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile
from platformdirs import user_cache_dir


def _folder() -> Path:
    # Numba misses a change to a callee in another file, so the folder is named after them all.
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    sources = b"".join(file.read_bytes() for file in files)
    digest = hashlib.sha256(sources + b"checked" * bool(numba.config.BOUNDSCHECK)).hexdigest()
    return Path(numba.config.CACHE_DIR or user_cache_dir("designopt"), digest[:16])


CACHE = _folder()


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4)


class _CheckedFiles(IndexDataCacheFile):
    """Each file ends in a checksum, since damaged machine code would crash the process."""

    def _dump(self, content: Any) -> bytes:
        data = super()._dump(content)
        return data + _checksum(data)

    def _load_data(self, name: str) -> Any:
        data = Path(self._data_path(name)).read_bytes()
        return super()._load_data(name) if data[:-4] and data[-4:] == _checksum(data[:-4]) else None

    def _load_index(self) -> dict[Any, str]:
        with suppress(Exception):  # a damaged pickle can raise anything
            return super()._load_index()
        return {}


class KernelCache(FunctionCache):
    def __init__(self, function: Any) -> None:
        theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(CACHE)
        try:
            super().__init__(function)
        finally:
            numba.config.CACHE_DIR = theirs
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self._cache_path, self._impl.filename_base, stamp)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, compiled)
