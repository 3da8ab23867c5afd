import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from ra_capnet_keras.errors import InputError


@contextmanager
def own_work_dir(work_area: Path, run_id: str) -> Iterator[Path]:
    """A run's own folder, so that other data or settings never resume it. Success removes it."""
    work_dir = work_area / run_id
    work_dir.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(work_dir / "lock").acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(f"another process is running this same training in {work_dir}") from None
    with lock:
        yield work_dir
    shutil.rmtree(work_dir)
    if not any(work_area.iterdir()):
        work_area.rmdir()
