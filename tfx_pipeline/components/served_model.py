"""ServedModel: the baselines."""

import logging
import shutil
from pathlib import Path

from tfx.dsl.component.experimental.annotations import OutputArtifact, Parameter
from tfx.dsl.component.experimental.decorators import component
from tfx.orchestration.portable.outputs_utils import RESOLVED_AT_RUNTIME
from tfx.types import Artifact
from tfx.types.standard_artifacts import Model
from tfx.utils import path_utils

from ra_capnet_keras.card import ModelCard
from serving.versions import served_version, why_broken
from tfx_pipeline.records import Release

logger = logging.getLogger(__name__)


@component
def ServedModel(model: OutputArtifact[Model], serving_dir: Parameter[str]) -> None:
    """Not TFX's latest-blessed resolver, which may name a model that was never served.

    The Evaluator takes one baseline artifact, so the best version lies beside the served one.
    """
    version = served_version(Path(serving_dir))
    if version is None:
        model.uri = RESOLVED_AT_RUNTIME  # TFX then publishes no artifact.
        return
    served = Path(serving_dir, str(version))
    # A version that is served but cannot be judged stops the run, rather than going unopposed.
    ModelCard.load(served)
    shutil.copytree(served, model_folder(model))
    model.set_int_custom_property("version", version)

    best = Release.of(served).best or version
    if cause := why_broken(Path(serving_dir, str(best))):
        logger.warning("The best version, %d, is no baseline, as it does not load: %s", best, cause)
        best = version
    if best != version:
        shutil.copytree(Path(serving_dir, str(best)), best_beside(model_folder(model)))
    model.set_int_custom_property("best_version", best)


def model_folder(model: Artifact) -> Path:
    return Path(path_utils.serving_model_dir(model.uri))


def best_beside(served: Path) -> Path:
    return served.with_name("Best")


def is_served(model: Artifact, served: Artifact | None) -> bool:
    ids = {ModelCard.load(model_folder(each)).model_id for each in (model, served) if each}
    return served is not None and len(ids) == 1
