"""The Pusher, with a push that is atomic and numbers versions 1, 2, 3."""

import json
import shutil
from pathlib import Path
from typing import Any

import filelock
from tfx import components
from tfx.components.pusher import executor
from tfx.dsl.components.base.executor_spec import ExecutorClassSpec
from tfx.types import Artifact

from ra_capnet_keras.errors import InputError
from ra_capnet_keras.export.atomic_folder import atomic_folder
from serving.session_model import list_versions, load_highest_version
from tfx_pipeline.components.gate import read_verdict


class AtomicPushExecutor(executor.Executor):
    """The stock executor copies file by file, and skips a push in the same second as the last."""

    def Do(
        self,
        input_dict: dict[str, list[Artifact]],
        output_dict: dict[str, list[Artifact]],
        exec_properties: dict[str, Any],
    ) -> None:
        (pushed,) = output_dict["pushed_model"]
        if not self.CheckBlessing(input_dict):
            self._MarkNotPushed(pushed)
            return
        settings = json.loads(exec_properties["custom_config"])
        folder = push(
            Path(self.GetModelPath(input_dict)),
            Path(settings["serving_dir"]),
            baseline=read_verdict(input_dict["model_blessing"][0].uri)["baseline_version"],
            root=Path(settings["root"]),
        )
        self._MarkPushed(pushed, pushed_destination=str(folder), pushed_version=folder.name)


def Pusher(*, model: Any, blessing: Any, serving_dir: Path, root: Path) -> components.Pusher:
    return components.Pusher(
        model=model,
        model_blessing=blessing,
        custom_config={"serving_dir": str(serving_dir), "root": str(root)},
        custom_executor_spec=ExecutorClassSpec(AtomicPushExecutor),
    )


def push(model: Path, serving_dir: Path, *, baseline: int | None, root: Path) -> Path:
    """Publishes `model` as the next version, if `baseline` is still the one being served."""
    with filelock.FileLock(root / "push.lock"):
        served, _ = load_highest_version(serving_dir) or (None, None)
        if served != baseline:
            raise InputError(
                f"the served version changed from {baseline} to {served} during this run, so "
                "nothing was pushed; run again to compare with it"
            )
        destination = serving_dir / str(max(list_versions(serving_dir), default=0) + 1)
        with atomic_folder(destination, root / "staging") as staged:
            shutil.copytree(model, staged, dirs_exist_ok=True)
    return destination
