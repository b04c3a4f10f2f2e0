"""Files' bytes, and bytes as text."""

import logging
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from designopt.model.errors import DesignoptError

WESTERN = "cp1252"  # what Excel's plain CSV is in, in western Europe and the Americas
_ACCENTED = rb"\w{0,9}[\x80-\xff][\w\x80-\xff]{0,20}"

log = logging.getLogger("designopt")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn a failure to read the file into a message."""
    try:
        yield
    except FileNotFoundError:
        raise DesignoptError(f"{path} does not exist; check the path") from None
    except OSError as error:
        raise DesignoptError(f"cannot read {path}: {error.strerror or error}") from None
    except UnicodeDecodeError as error:
        raise _unreadable(path, f"{error.encoding.upper()} text") from None


def encoding_of(content: bytes, label: object) -> str:
    """UTF-8, UTF-16 with its byte-order mark, or Windows-1252: the first that fits."""
    from charset_normalizer import from_bytes

    fits = from_bytes(content, threshold=math.inf, cp_isolation=["utf_8", "utf_16", WESTERN])
    # Nearly any bytes fit Windows-1252, and the library's own ranking at times puts it first.
    for fit in sorted(fits, key=lambda fit: fit.encoding == WESTERN):
        if fit.encoding == WESTERN and (word := re.search(_ACCENTED, content)):
            log.warning(
                f"{label} is read as Windows-1252, as in {word[0].decode(WESTERN)!r}; if that "
                "is wrong, set its encoding key, or save it as UTF-8"
            )
        return fit.encoding
    raise _unreadable(label, "text in UTF-8, UTF-16 or Windows-1252")


def read_text(path: Path, encoding: str | None = None) -> str:
    with reading(path):
        content = path.read_bytes()
        return content.decode(encoding or encoding_of(content, path)).removeprefix("\ufeff")


def _unreadable(label: object, what: str) -> DesignoptError:
    return DesignoptError(
        f"{label} is not {what}; save it again as UTF-8, or give a table's or layer's own "
        'encoding in its key, such as encoding = "cp1250"'
    )
