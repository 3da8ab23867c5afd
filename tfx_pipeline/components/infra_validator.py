"""InfraValidator: tries the export in a real server, and adds its warm-up requests.

TFX's own needs Docker or Kubernetes, and does not look at the answers.
"""

import shutil
import tempfile
from pathlib import Path

import msgspec
import numpy as np
from tfx.dsl.component.experimental.annotations import InputArtifact, OutputArtifact
from tfx.dsl.component.experimental.decorators import component
from tfx.types import Artifact
from tfx.types.standard_artifacts import Examples, InfraBlessing, Model, ModelRun

from ra_capnet_keras.card import ModelCard
from ra_capnet_keras.data.bags import Bag
from ra_capnet_keras.errors import InputError
from ra_capnet_keras.features.examples import example_to_bag
from ra_capnet_keras.gates.check import Check
from ra_capnet_keras.inference import score_bags
from serving import Client, ServerError
from serving.process import NotStartedError, server_process
from serving.warmup import write_warmup
from tfx_pipeline.acceptance import STAMPED_MODEL
from tfx_pipeline.components.served_model import is_served, model_folder
from tfx_pipeline.components.stored_examples import read_split
from tfx_pipeline.components.trainer import FIRST_SCORES

_CHECK = "check.json"
# A GPU rounds more coarsely than the CPU that serves.
_TOLERANCE = 0.01


@component
def InfraValidator(
    model: InputArtifact[Model],
    model_run: InputArtifact[ModelRun],
    examples: InputArtifact[Examples],
    blessing: OutputArtifact[InfraBlessing],
    served: InputArtifact[Model] = None,
) -> None:
    if is_served(model, served):
        check = Check("servable", True, "this very model is being served")
    else:
        stamped = Path(shutil.copytree(model_folder(model), Path(blessing.uri, STAMPED_MODEL)))
        write_warmup(stamped)
        expected = np.load(Path(model_run.uri, FIRST_SCORES))
        bags = list(map(example_to_bag, read_split(examples, "val")[: len(expected)]))
        check = check_servable(stamped, bags, expected)
        blessing.set_int_custom_property("has_model", 1)
    blessing.set_int_custom_property("blessed", int(check.passed))
    Path(blessing.uri, _CHECK).write_bytes(msgspec.json.encode(check))


def read_check(blessing: Artifact) -> Check:
    return msgspec.json.decode(Path(blessing.uri, _CHECK).read_bytes(), type=Check)


def check_servable(model: Path, bags: list[Bag], expected: np.ndarray) -> Check:
    advice = "Run again, in case the machine was at fault; otherwise report it as a bug."
    with tempfile.TemporaryDirectory() as models:
        Path(models, "1").symlink_to(model)
        try:
            with server_process(Path(models)) as server, Client(server.address) as client:
                scores, card = score_bags(client, bags)
        except (NotStartedError, ServerError, InputError) as error:
            return Check("servable", False, str(error), advice=advice)
    if card != ModelCard.load(model):
        return Check("servable", False, "the export's card is not its folder's", advice=advice)
    gap = float(np.abs(scores - expected).max())
    return Check.of(
        "servable",
        gap <= _TOLERANCE,
        f"a new server warmed up, and scored {len(bags)} validation pairs within {gap:.1e} of "
        f"the Trainer; {_TOLERANCE} is allowed",
        advice=advice,
        gap=gap,
        allowed=_TOLERANCE,
    )
