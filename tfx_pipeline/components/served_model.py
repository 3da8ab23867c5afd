"""ServedModel: the baseline. It is never cached, since it reads the serving folder."""

import shutil
from pathlib import Path

from tfx.dsl.component.experimental.annotations import OutputArtifact, Parameter
from tfx.dsl.component.experimental.decorators import component
from tfx.orchestration.portable.outputs_utils import RESOLVED_AT_RUNTIME
from tfx.types import Artifact
from tfx.types.standard_artifacts import Model
from tfx.utils import path_utils

from ra_capnet_keras.export.card import ModelCard
from serving.session_model import load_highest_version


@component
def ServedModel(model: OutputArtifact[Model], serving_dir: Parameter[str]) -> None:
    """Not TFX's latest-blessed resolver, which may name a model that was never served."""
    served = load_highest_version(Path(serving_dir))
    if served is None:
        model.uri = RESOLVED_AT_RUNTIME  # TFX then publishes no artifact.
        return
    version, loaded = served
    # A version that is served but cannot be judged stops the run, rather than going unopposed.
    ModelCard.load(loaded.folder)
    shutil.copytree(loaded.folder, model_folder(model))
    model.set_int_custom_property("version", version)


def model_folder(model: Artifact) -> Path:
    return Path(path_utils.serving_model_dir(model.uri))
