"""Input that changes after its digest was taken, but before a step has read it.

TFX would keep what the step made of the new content under the old content's digest.
"""

import contextlib
from collections.abc import Iterable
from pathlib import Path
from typing import Self

import msgspec

from ra_capnet_keras.data.files import open_output
from ra_capnet_keras.digests import digest
from tfx_pipeline.root import Root

READING_STEPS = ("Label", "ExampleGen", "WordVectors")
_FILE = "cache_generation"


class Watch(msgspec.Struct, frozen=True):
    paths: list[str]
    stamp: str
    """Of the names, sizes and times of the files."""

    @classmethod
    def of(cls, paths: Iterable[str | Path]) -> Self:
        names, stamps = list(map(str, paths)), []
        for path in map(Path, names):
            for each in [path, *sorted(path.rglob("*"))]:
                with contextlib.suppress(OSError):
                    stamps.append((str(each), each.stat().st_size, each.stat().st_mtime_ns))
        return cls(names, digest(repr(stamps).encode()))

    def drop_cache_if_changed(self, root: Root, run_id: str) -> None:
        if Watch.of(self.paths) != self:
            with open_output(root.state / _FILE) as file:
                file.write(f", since {run_id}".encode())


def cache_generation(root: Root) -> str:
    """The end of every cache key."""
    file = root.state / _FILE
    return file.read_text(encoding="utf-8") if file.exists() else ""
