"""Freeing disk space. Metadata and reports stay, so `status` loses nothing of what is left."""

import shutil
import time
from collections.abc import Iterable
from pathlib import Path

from ml_metadata.proto.metadata_store_pb2 import Artifact

from ra_capnet_keras.errors import InputError
from serving.versions import list_versions, served_version
from tfx_pipeline.lineage import Lineage, Run
from tfx_pipeline.records import Release
from tfx_pipeline.root import Root
from tfx_pipeline.status import runs_by_version

_VERDICTS = ("DataGate", "Gate")
# An orchestrator's run holds no lock between its steps.
_SECONDS_STILL_RUNNING = 2 * 86_400


def prune(root: Root, *, versions: int = 5, runs: int = 3, dry_run: bool = False) -> list[Path]:
    """Keeps that many of the newest, and the baselines with their runs. Gives what it removed."""
    if min(versions, runs) < 1:
        raise InputError("at least 1 version and 1 run must be kept")
    with root.running(), root.changing_versions():
        lineage, served = Lineage(root), served_version(root.serving)
        folders, all_runs = list_versions(root.serving), lineage.runs()
        baselines = _baselines(root, served)
        # Broken versions above the served one do not count, and keep their numbers taken.
        newest = [version for version in folders if version <= (served or 0)][:versions]
        old_versions = [
            folder
            for version, folder in folders.items()
            if version < min(newest, default=0) and version not in baselines
        ]
        run_of = runs_by_version(root, all_runs)
        recent = time.time() - _SECONDS_STILL_RUNNING
        kept = [
            *all_runs[:runs],
            *(run for run in all_runs if run.started > recent and run.outcome is None),
            *(run_of[version] for version in baselines if version in run_of),
        ]
        old_outputs = _outputs_outside(root, kept) if all_runs else []
        cutoff = min([recent, *(run.started for run in all_runs[:runs])])
        leftovers = [*root.training.glob("*"), *root.plans.glob("*")]
        leftovers = [path for path in leftovers if path.stat().st_mtime < cutoff]
        if not dry_run:
            _mark_deleted(lineage, all_runs, old_outputs)
            for path in (*old_versions, *old_outputs, *leftovers):
                _remove(root, path)
    return [*old_versions, *old_outputs, *leftovers]


def _baselines(root: Root, served: int | None) -> set[int]:
    if served is None:
        return set()
    release = Release.of(root.version(served))
    return {served, release.best or served, release.ancestor or served}


def _place(path: str | Path) -> tuple[str, ...]:
    """Step, output and execution: the same even if the root has moved."""
    return Path(path).parts[-3:]


def _outputs_outside(root: Root, kept: Iterable[Run]) -> list[Path]:
    """Found on disk, since what a killed step wrote is in no metadata."""
    wanted = {_place(artifact.uri) for run in kept for artifact in run.outputs.values()}
    return sorted(
        path
        for path in root.artifacts.glob("*/*/*")
        if _place(path) not in wanted and _place(path)[0] not in _VERDICTS and path.name.isdecimal()
    )


def _mark_deleted(lineage: Lineage, runs: Iterable[Run], folders: Iterable[Path]) -> None:
    """First, so that the cache never offers a folder that is half gone."""
    places = set(map(_place, folders))
    gone = {a.id: a for run in runs for a in run.outputs.values() if _place(a.uri) in places}
    for artifact in gone.values():
        artifact.state = Artifact.DELETED
    lineage.store.put_artifacts(list(gone.values()))


def _remove(root: Root, path: Path) -> None:
    if path.is_symlink() or not path.is_dir():
        path.unlink()
        return
    if path.parent == root.serving:
        # A server must never see half a version.
        shutil.rmtree(root.staging, ignore_errors=True)
        path = path.rename(root.staging)
    shutil.rmtree(path)
