"""What lies where in a pipeline's root, and its locks."""

import logging
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from urllib.parse import quote

import filelock

from ra_capnet_keras import DEFAULT_NAME
from ra_capnet_keras.data.files import open_output
from ra_capnet_keras.errors import InputError

FORMAT_VERSION = 1
_FORMAT_FILE = "format_version"

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Root:
    """One model's share of a root. Make one with `at` or `existing`."""

    path: Path
    name: str

    @classmethod
    def at(cls, path: str | Path, name: str = DEFAULT_NAME) -> Self:
        if not re.fullmatch(r"[A-Za-z0-9][\w.-]*", name, re.ASCII):
            raise InputError(f"the name {name!r} may hold only letters, digits, '_', '-' and '.'")
        path = Path(path).resolve()
        if re.search(r"[*?\[\\]", path.as_posix()):
            raise InputError(f"{path}: TFX would read *, ?, [ or \\ in a root's path as a pattern")
        _check_format(path / _FORMAT_FILE)
        return cls(path, name)

    @classmethod
    def existing(cls, path: str | Path, name: str = DEFAULT_NAME) -> Self:
        root = cls.at(path, name)
        if not (root.serving.is_dir() or root.artifacts.is_dir()):
            names = sorted(folder.name for folder in root.path.glob("artifacts/*"))
            hint = f"; it has {', '.join(names)}" if names else ""
            raise InputError(f"{root.path}: no pipeline named {name} has run in this root{hint}")
        return root

    @property
    def serving(self) -> Path:
        return self.path / "serving" / self.name

    @property
    def artifacts(self) -> Path:
        return self.path / "artifacts" / self.name

    @property
    def training(self) -> Path:
        return self.path / "training"

    @property
    def staging(self) -> Path:
        return self.path / "staging"

    @property
    def state(self) -> Path:
        """Holds what operators have decided."""
        return self.path / "state" / self.name

    @property
    def plans(self) -> Path:
        return self.path / "plans" / self.name

    def version(self, number: int) -> Path:
        return self.serving / str(number)

    def plan(self, key: str) -> Path:
        return self.plans / f"{quote(key, safe='')}.json"

    def report(self, run_id: str) -> Path:
        return self.path / "reports" / self.name / f"{quote(run_id, safe='')}.md"

    def command(self, action: str) -> str:
        """For advice that can be pasted."""
        name = [] if self.name == DEFAULT_NAME else ["--name", self.name]
        return shlex.join(["ra-capnet", "pipeline", action, "--root", str(self.path), *name])

    def changing_versions(self) -> filelock.BaseFileLock:
        """Held only briefly, so that a rollback never waits for a training."""
        return filelock.FileLock(self.path / "push.lock", is_singleton=True)

    @contextmanager
    def running(self) -> Iterator[None]:
        """One process at a time writes artifacts and metadata. A killed one holds no lock."""
        lock = filelock.FileLock(self.path / "run.lock", is_singleton=True)
        try:
            held = lock.acquire(blocking=False)
        except filelock.Timeout:
            logger.info("Waiting for another run in %s", self.path)
            held = lock.acquire()
        with held:
            if not (marker := self.path / _FORMAT_FILE).exists():
                with open_output(marker) as file:
                    file.write(b"%d\n" % FORMAT_VERSION)
            yield


def _check_format(marker: Path) -> None:
    """A root without the file has format 1."""
    version = marker.read_bytes().strip() if marker.is_file() else b"1"
    if not version.isdigit():
        raise InputError(f"{marker}: is damaged; it should hold a number")
    if int(version) > FORMAT_VERSION:
        raise InputError(
            f"{marker.parent}: the root has format version {int(version)}, and this release reads "
            f"up to {FORMAT_VERSION}; upgrade ra-capnet"
        )
