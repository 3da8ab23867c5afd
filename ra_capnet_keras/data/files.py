"""Reading and writing users' files, gzipped or not."""

import functools
import gzip
import io
import re
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from ra_capnet_keras.errors import InputError

Lines = Iterator[tuple[int, str]]

# Some data sets are a JSON list on a single line.
MAX_LINE_CHARACTERS = 500_000_000
# Text packs about 4 times, and records that repeat their sentences about 30 times.
MAX_EXPANSION, _FREE_BYTES = 300, 2**24

_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")


def check_expansion(path: Path, packed: int, unpacked: int) -> None:
    if unpacked > _FREE_BYTES + MAX_EXPANSION * packed:
        raise InputError(f"{path}: unpacks to over {MAX_EXPANSION} times its size")


class _BoundedGzip(gzip.GzipFile):
    def __init__(self, path: Path, raw: BinaryIO) -> None:
        super().__init__(fileobj=raw, mode="rb")
        self._path, self._raw = path, raw

    def read1(self, size: int = -1) -> bytes:
        # A pipe cannot say how much of it was read.
        if self._raw.seekable():
            check_expansion(self._path, self._raw.tell(), self.tell())
        return super().read1(size)

    def read(self, size: int | None = -1) -> bytes:
        if size is None or size < 0:
            return b"".join(iter(functools.partial(self.read1, 2**20), b""))
        return self.read1(0) + super().read(size)


@contextmanager
def open_input(path: Path, **options: Any) -> Iterator[Any]:
    """Bytes, or text if given `options`. Any failure to read is raised as an `InputError`."""
    try:
        with path.open("rb") as raw:
            file: Any = _BoundedGzip(path, raw) if path.suffix.lower() == ".gz" else raw
            with io.TextIOWrapper(file, **options) if options else file as opened:
                yield opened
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot be read: {cause}") from error


def read_lines(path: Path) -> Lines:
    """The lines of a UTF-8 file, numbered from 1, with their endings as they are."""
    with open_input(path, encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
        lines = iter(functools.partial(file.readline, MAX_LINE_CHARACTERS), "")
        for number, line in enumerate(lines, start=1):
            if len(line) == MAX_LINE_CHARACTERS:
                raise InputError(f"{path}:{number}: a line of {len(line):,} characters or more")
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
