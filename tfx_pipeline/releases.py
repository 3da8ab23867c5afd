"""Changing what is served. Every change is a new, highest version, renamed into place."""

import shutil
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from ra_capnet_keras.card import ModelCard
from ra_capnet_keras.errors import InputError
from ra_capnet_keras.export.atomic_folder import atomic_folder
from serving.versions import list_versions, served_version, why_broken
from tfx_pipeline.records import Hold, Note, Release
from tfx_pipeline.root import Root


def push(
    root: Root, model: Path, release: Release, *, baseline: int | None
) -> tuple[Literal["pushed", "unchanged", "held"], int | None]:
    """Publishes `model`, if `baseline` is still being served. Also gives what is served now."""
    with root.changing_versions():
        served = served_version(root.serving)
        if served is not None and _model_id(root.version(served)) == _model_id(model):
            # This run may have been killed just after its push.
            is_ours = Release.of(root.version(served)).run == release.run
            return "pushed" if is_ours else "unchanged", served
        if Hold.load(root.state):
            return "held", served
        if served != baseline:
            raise InputError(
                f"the served version changed from {baseline} to {served} since this run began, "
                "so nothing was pushed; run again to compare with it"
            )
        return "pushed", _publish(root, model, release)


def roll_back(root: Root, to: int | None = None, *, reason: str = "") -> tuple[int, int]:
    """Republishes an earlier version, and holds pushes. Gives its old and its new number."""
    with root.changing_versions():
        served = served_version(root.serving)
        to = _previous(root, served) if to is None else to
        folder = root.version(to)
        if not folder.is_dir():
            there = ", ".join(map(str, sorted(list_versions(root.serving)))) or "none"
            raise InputError(f"there is no version {to}; {root.serving} has {there}")
        if to == served:
            raise InputError(f"version {to} is the one being served")
        ModelCard.load(folder)
        if cause := why_broken(folder):
            raise InputError(f"version {to} does not load: {cause}")
        note, old = Note.now(reason), Release.of(folder)
        # The hold comes first: a rollback without one would be undone by the next run.
        Hold(note).save(root.state)
        release = replace(old, best=None, restores=old.restores or to, restored=note)
        return to, _publish(root, folder, release)


def release_hold(root: Root) -> Hold | None:
    with root.changing_versions():
        hold = Hold.load(root.state)
        (root.state / Hold.FILE).unlink(missing_ok=True)
    return hold


def _previous(root: Root, served: int | None) -> int:
    """Each rollback goes further back, and never to a version that one has left behind."""
    limit = served or 0
    for version, folder in list_versions(root.serving).items():
        if version > limit:
            continue
        restores = Release.of(folder).restores
        if version == limit:
            limit = restores or limit
        elif not why_broken(folder):
            return version
    raise InputError(f"{root.serving} has no earlier version that loads")


def _publish(root: Root, model: Path, release: Release) -> int:
    # Under the lock, whatever is staged was left by a process that was killed.
    shutil.rmtree(root.staging, ignore_errors=True)
    version = max(list_versions(root.serving), default=0) + 1
    with atomic_folder(root.version(version), root.staging) as staged:
        try:
            shutil.copytree(model, staged, dirs_exist_ok=True)
        except shutil.Error as errors:
            (_, _, cause), *_ = errors.args[0]
            raise OSError(f"version {version} could not be written: {cause}") from errors
        release.save(staged)
    return version


def _model_id(folder: Path) -> str:
    return ModelCard.load(folder).model_id
