import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ra_capnet_keras.errors import InputError


def require_vacant(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} already exists; move it away or choose another folder")
    if os.path.ismount(folder):
        raise InputError(
            f"{folder} is a mount point, which cannot be replaced; name a folder in it"
        )


@contextmanager
def atomic_folder(destination: Path, staging_area: Path) -> Iterator[Path]:
    """Yields a folder to fill, which then becomes `destination` whole, or not at all.

    It never replaces another. `staging_area` must be on the destination's file system.
    """
    staging_area.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=staging_area) as private:
        # Not the temporary folder itself, which only its owner may read.
        staged = Path(private, "staged")
        staged.mkdir()
        yield staged
        for path in staged.rglob("*"):
            if path.is_file():
                with path.open("r+b") as file:
                    os.fsync(file.fileno())
        destination.parent.mkdir(parents=True, exist_ok=True)
        require_vacant(destination)
        staged.rename(destination)
