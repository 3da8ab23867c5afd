"""WordVectors: the vocabulary and its vectors, which Transform and the Trainer both need."""

from pathlib import Path

from tfx.dsl.component.experimental.annotations import InputArtifact, OutputArtifact, Parameter
from tfx.dsl.component.experimental.decorators import component
from tfx.types import Artifact
from tfx.types.standard_artifacts import Examples

from ra_capnet_keras.config import Config
from ra_capnet_keras.features.examples import example_to_bag
from ra_capnet_keras.training.preparation import prepare
from tfx_pipeline.components.stored_examples import read_split


class PreparedVocabulary(Artifact):
    """A folder that `Preparation.load` reads."""

    TYPE_NAME = "PreparedVocabulary"


@component
def WordVectors(
    examples: InputArtifact[Examples],
    vocabulary: OutputArtifact[PreparedVocabulary],
    config: Parameter[str],
    vectors_file: Parameter[str],
    ancestor: Parameter[str],
    cache_key: Parameter[str],
) -> None:
    bags = map(example_to_bag, read_split(examples, "train"))
    paths = (Path(path) if path else None for path in (vectors_file, ancestor))
    prepare(bags, Config.model_validate_json(config), *paths).save(Path(vocabulary.uri))
