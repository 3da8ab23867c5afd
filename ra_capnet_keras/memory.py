"""Working with more data than is comfortable in memory."""

import gc
import pickle
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self


@contextmanager
def collector_paused() -> Iterator[None]:
    """Records hold no cycles, yet looking for some takes much of the time of reading them."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class Spool[T]:
    """Keeps batches for a second pass, in a private temporary file once they pass 32 MB."""

    def __enter__(self) -> Self:
        self._file = tempfile.SpooledTemporaryFile(32 * 2**20)
        self._batches = 0
        return self

    def __exit__(self, *exception: object) -> None:
        self._file.close()

    def append(self, batch: T) -> None:
        pickle.dump(batch, self._file, pickle.HIGHEST_PROTOCOL)
        self._batches += 1

    def __iter__(self) -> Iterator[T]:
        self._file.seek(0)
        return (pickle.load(self._file) for _ in range(self._batches))
