"""A trained model, and its folder."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import keras
import msgspec
import numpy as np

from ra_capnet_keras.card import ModelCard
from ra_capnet_keras.config import FORMAT_1_MODEL, Config, load_config
from ra_capnet_keras.data.records import Mention
from ra_capnet_keras.errors import InputError
from ra_capnet_keras.evaluation.explanation import Explanation
from ra_capnet_keras.export.signatures import Signatures, write_saved_model
from ra_capnet_keras.extras import MissingExtraError
from ra_capnet_keras.features.featurizer import Featurizer, mention_tensors
from ra_capnet_keras.features.sentences import warn_of_lost_middles
from ra_capnet_keras.features.vocabulary import Vocabulary
from ra_capnet_keras.inference import MentionScores
from ra_capnet_keras.models import Baseline, RACapNet, RelationModel
from ra_capnet_keras.tensor_types import Tensor

_CONFIG = "config.json"
_WEIGHTS = "model.weights.h5"
_TRAINED_ON = "trained_on.npy"
_MENTIONS_A_CALL = 4096


class TrainedModel:
    """A Keras model with all that it needs to score raw text in this process."""

    def __init__(
        self, *, network: RelationModel, vocabulary: Vocabulary, config: Config, card: ModelCard
    ) -> None:
        self.network = network
        self.vocabulary = vocabulary
        self.config = config
        self.card = card
        self.featurizer = Featurizer(vocabulary, config.features)
        self._signatures = Signatures(network, self.featurizer, card)

    def score(self, mentions: Sequence[Mention]) -> MentionScores:
        """Scores each mention by itself. One with bad offsets is marked invalid."""

        def score_from(start: int) -> dict[str, Tensor]:
            piece = mentions[start : start + _MENTIONS_A_CALL]
            return self._signatures.score(*mention_tensors(piece))

        parts = [score_from(0)]
        if len(mentions) > _MENTIONS_A_CALL:
            # One piece is tokenised, on a single core, while another is in the model.
            with ThreadPoolExecutor(2) as pool:
                parts += pool.map(
                    score_from, range(_MENTIONS_A_CALL, len(mentions), _MENTIONS_A_CALL)
                )
        outputs = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        warn_of_lost_middles(int(outputs["lost_middle"].sum()), self.featurizer.config)
        return MentionScores(outputs["scores"], outputs["valid"], self.card)

    def explain(self, mention: Mention) -> Explanation:
        """One mention's relations, and the words that each head attends to."""
        outputs = self._signatures.explain(*mention_tensors([mention]))
        warn_of_lost_middles(int(outputs["lost_middle"][0]), self.featurizer.config)
        return Explanation.of(mention, self.card, outputs)

    def write(self, folder: Path, trained_on: np.ndarray) -> None:
        """Fills an empty folder, which is then a SavedModel too."""
        write_saved_model(self.network, self.featurizer, self.card, folder)
        self.network.save_weights(folder / _WEIGHTS)
        self.vocabulary.save(folder)
        self.card.save(folder)
        settings = self.config.model_dump_json(indent=2, exclude={"gate"})
        (folder / _CONFIG).write_text(settings + "\n", encoding="utf-8")
        np.save(folder / _TRAINED_ON, trained_on)


def build_network(
    vocabulary: Vocabulary,
    config: Config,
    *,
    word_dim: int,
    relations: int,
    embedding: keras.layers.Layer | None = None,
) -> RelationModel:
    """An untrained model, with the vocabulary's own embedding or encoder unless given another."""
    if embedding is None and vocabulary.pretrained:
        embedding = vocabulary.pretrained.build_encoder()
    return (RACapNet if config.model.architecture == "ra-capnet" else Baseline)(
        words=vocabulary.word_ids,
        word_dim=word_dim,
        relations=relations,
        types=vocabulary.type_ids,
        options=config.model,
        embedding=embedding,
        use_cudnn=config.training.cudnn and "auto",
    )


def load_model(folder: str | Path) -> TrainedModel:
    """Opens a folder that `train` wrote, or a version that the pipeline pushed."""
    folder = Path(folder)
    card = ModelCard.load(folder)
    config = load_stored_config(folder)
    try:
        vocabulary = Vocabulary.load(folder)
        network = build_network(
            vocabulary, config, word_dim=card.word_dim, relations=len(card.relations)
        )
        network.load_weights(folder / _WEIGHTS)
    except MissingExtraError:
        raise
    except (OSError, ValueError, RecursionError, msgspec.MsgspecError) as error:
        cause = str(error).strip().splitlines()[0]
        raise InputError(f"{folder}: the model folder is damaged: {cause}") from error
    return TrainedModel(network=network, vocabulary=vocabulary, config=config, card=card)


def load_stored_config(folder: Path) -> Config:
    implied = FORMAT_1_MODEL if ModelCard.load(folder).format_version == 1 else {}
    return load_config(file=folder / _CONFIG, model=implied)


def load_trained_on(folder: Path) -> np.ndarray:
    """The sorted digests of the mentions that a model trained on."""
    return np.load(folder / _TRAINED_ON)
