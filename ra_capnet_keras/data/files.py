"""Reading and writing users' files, gzipped or not."""

import gzip
import re
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from ra_capnet_keras.errors import InputError

Lines = Iterator[tuple[int, str]]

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


def read_lines(path: Path) -> Lines:
    """The lines of a UTF-8 file, numbered from 1, with their endings as they are."""
    with open_input(path, "rt", encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
        for number, line in enumerate(file, start=1):
            if not line.isascii() and _UNDECODED_BYTE.search(line):
                raise InputError(f"{path}:{number}: not UTF-8 text; save the file as UTF-8")
            yield number, line


def suffix_of(path: Path) -> str:
    """In lower case, and past any `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def open_output(path: Path) -> Iterator[BinaryIO]:
    """A file, gzipped for `.gz`, that takes the place of `path` only once it is whole."""
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file")
    if path.exists() and not path.is_file():
        # A pipe or a device is written to, never replaced.
        with opener(path, "wb") as file:
            yield file
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=path.parent) as private:
        staged = Path(private, path.name)
        with opener(staged, "wb") as file:
            yield file
        staged.replace(path)


def require_apart(out: Path, *inputs: Path | None) -> None:
    """Refuses an output that would replace an input, or be read as one by the next run."""
    for path in filter(None, inputs):
        if out.resolve().is_relative_to(path.resolve()):
            raise InputError(f"{out}: is, or lies in, the input {path}; write somewhere else")
