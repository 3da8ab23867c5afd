"""The versions in a folder, and those of them that a server holds."""

import functools
import gc
import logging
from pathlib import Path
from typing import NamedTuple

import grpc

from ra_capnet_keras.extras import MissingExtraError
from serving.protocol import ServerError
from serving.session_model import SessionModel

logger = logging.getLogger(__name__)


class BrokenVersionError(Exception):
    pass


class Ended(NamedTuple):
    cause: str
    """Why it does not load; empty for a version that was unloaded."""
    files: object = None
    """How its folder looked then. A copy that was still under way is tried again."""


def list_versions(models: Path) -> dict[int, Path]:
    """The numbered folders, the highest first."""
    folders = [path for path in models.glob("*") if path.name.isdecimal() and path.is_dir()]
    return dict(sorted(((int(path.name), path) for path in folders), reverse=True))


def load_version(folder: Path, *, warmups: int | None = None) -> SessionModel:
    try:
        model = SessionModel(folder)
        model.warm_up(most=warmups)
    except MissingExtraError:
        # The version is sound, so an older one must not stand in for it.
        raise
    except Exception as error:  # Damaged files raise all kinds.
        cause = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise BrokenVersionError(cause) from error
    return model


def served_version(models: Path) -> int | None:
    """The highest version that loads."""
    for version, folder in list_versions(models).items():
        if cause := why_broken(folder):
            logger.warning("Skipping %s, which does not load: %s", folder, cause)
        else:
            return version
    return None


def why_broken(folder: Path) -> str | None:
    return _why_broken(folder, _files_of(folder))


@functools.lru_cache(16)
def _why_broken(folder: Path, files: object) -> str | None:
    """A run asks several times, and each load takes a second or more."""
    try:
        load_version(folder, warmups=1)
    except BrokenVersionError as error:
        return str(error)
    return None


class Versions:
    """The highest `keep` versions that load. Requests read `loaded` while `refresh` replaces it."""

    def __init__(self, models: Path, name: str, keep: int) -> None:
        self.models = models
        self.name = name
        self.keep = keep
        self.loaded: dict[int, SessionModel] = {}
        self.ended: dict[int, Ended] = {}

    def get(self, name: str, version: int | None) -> tuple[int, SessionModel]:
        loaded = self.loaded
        chosen = max(loaded) if version is None else version
        if name != self.name or chosen not in loaded:
            asked = f"Latest({name})" if version is None else f"Specific({name}, {version})"
            raise ServerError(f"Servable not found for request: {asked}", grpc.StatusCode.NOT_FOUND)
        return chosen, loaded[chosen]

    def count_broken(self) -> int:
        """Of those in the folder that would be served if they loaded."""
        newer = [version for version in list_versions(self.models) if version > max(self.loaded)]
        return sum(bool(self.ended[version].cause) for version in newer if version in self.ended)

    def refresh(self) -> None:
        before = self.loaded
        wanted: list[int] = []
        for version, folder in list_versions(self.models).items():
            if len(wanted) < self.keep and (version in self.loaded or self._load(version, folder)):
                wanted.append(version)
        # With nothing to take their place, as when a mount is lost, the old ones go on.
        if wanted and (dropped := self.loaded.keys() - wanted):
            self.ended = self.ended | dict.fromkeys(dropped, Ended(""))
            self.loaded = {version: self.loaded[version] for version in wanted}
        # A graph is full of cycles, and the collector cannot see how much memory it holds.
        if self.loaded is not before:
            gc.collect()

    def _load(self, version: int, folder: Path) -> bool:
        files = _files_of(folder)
        if version in self.ended and self.ended[version].files == files:
            return False
        try:
            model = load_version(folder)
        except (BrokenVersionError, MissingExtraError) as error:
            if isinstance(error, MissingExtraError) and not self.loaded:
                raise
            logger.warning("Skipping %s, which does not load: %s", folder, error)
            self.ended = self.ended | {version: Ended(str(error), files)}
            return False
        if self.loaded and version > max(self.loaded):
            logger.info("Now serving version %d", version)
        self.loaded = self.loaded | {version: model}
        return True


def _files_of(folder: Path) -> frozenset[tuple[Path, int, int]]:
    stats = ((path, path.stat()) for path in folder.rglob("*") if path.exists())
    return frozenset((path, stat.st_size, stat.st_ctime_ns) for path, stat in stats)
