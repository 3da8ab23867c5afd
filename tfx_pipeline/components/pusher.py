"""The Pusher, with a push that is atomic and numbers versions 1, 2, 3."""

import json
from pathlib import Path
from typing import Any

from tfx import components
from tfx.components.pusher import executor
from tfx.dsl.components.base.executor_spec import ExecutorClassSpec
from tfx.types import Artifact

from tfx_pipeline.records import Verdict
from tfx_pipeline.releases import push
from tfx_pipeline.root import Root


class AtomicPushExecutor(executor.Executor):
    """The stock executor copies file by file, and skips a push in the same second as the last."""

    def Do(
        self,
        input_dict: dict[str, list[Artifact]],
        output_dict: dict[str, list[Artifact]],
        exec_properties: dict[str, Any],
    ) -> None:
        (pushed,) = output_dict["pushed_model"]
        self._MarkNotPushed(pushed)
        if not self.CheckBlessing(input_dict):
            return
        root = Root.at(**json.loads(exec_properties["custom_config"]))
        verdict = Verdict.require(input_dict["model_blessing"][0].uri)
        model = Path(self.GetModelPath(input_dict))
        outcome, version = push(root, model, verdict.release, baseline=verdict.baseline_version)
        pushed.set_string_custom_property("outcome", outcome)
        pushed.set_string_custom_property("serving_version", str(version or ""))
        if outcome == "pushed" and version:
            self._MarkPushed(pushed, str(root.version(version)), pushed_version=str(version))


def Pusher(*, blessing: Any, infra_blessing: Any, root: Root) -> components.Pusher:
    """Without a `model`, it takes InfraValidator's copy, which has the warm-up requests."""
    return components.Pusher(
        model_blessing=blessing,
        infra_blessing=infra_blessing,
        custom_config={"path": str(root.path), "name": root.name},
        custom_executor_spec=ExecutorClassSpec(AtomicPushExecutor),
    )
