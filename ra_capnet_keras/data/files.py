"""Opening users' files, gzipped or not."""

import gzip
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ra_capnet_keras.errors import InputError

_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")


@contextmanager
def open_input(path: Path, mode: str, **options: str) -> Iterator[Any]:
    """`open`, through gzip for `.gz`, with any failure to read raised as an `InputError`."""
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, mode, **options) as file:
            yield file
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot be read: {cause}") from error


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines of a UTF-8 file, numbered from 1."""
    with open_input(path, "rt", encoding="utf-8-sig", errors="surrogateescape") as file:
        for number, line in enumerate(file, start=1):
            if not line.isascii() and _UNDECODED_BYTE.search(line):
                raise InputError(f"{path}:{number}: not UTF-8 text; save the file as UTF-8")
            yield number, line
