"""From encoded splits to trained weights."""

import logging
from pathlib import Path

import keras
import numpy as np

from ra_capnet_keras.config import Config
from ra_capnet_keras.export.trained_model import build_network, load_model
from ra_capnet_keras.features.sentences import warn_of_lost_middles
from ra_capnet_keras.training.devices import training_scope
from ra_capnet_keras.training.encoded_bags import EncodedBags
from ra_capnet_keras.training.loop import History, fit
from ra_capnet_keras.training.preparation import Preparation
from ra_capnet_keras.training.stored_vectors import StoredVectors, store_vectors
from ra_capnet_keras.training.warm_start import inherit

logger = logging.getLogger(__name__)


def fit_network(
    preparation: Preparation,
    train: EncodedBags,
    validation: EncodedBags,
    *,
    config: Config,
    work_dir: Path,
) -> tuple[list[np.ndarray], History]:
    """The weights of the best epoch, whatever devices and precision they were trained with."""
    relations = sorted(train.facts)
    logger.info(
        "Training on %d pairs with %d facts of %d relations; validating on %d pairs",
        *(len(train.pairs), train.facts.total(), len(relations), len(validation.pairs)),
    )
    window = preparation.vocabulary.within_reach(config.features)
    warn_of_lost_middles(train.lost_middle + validation.lost_middle, window)
    logger.info("Checkpoints and TensorBoard logs go to %s", work_dir)

    pretrained, weights = preparation.vocabulary.pretrained, preparation.first_weights
    frozen: list[np.ndarray] = []
    stored = None
    with training_scope(config.training):
        keras.utils.set_random_seed(config.training.seed)
        if pretrained and not config.training.pretrained_learning_rate:
            frozen, weights = weights, []
            encoder, table = pretrained.build_encoder(), work_dir / "vectors"
            encoder.set_weights(frozen)
            train, validation = store_vectors(encoder, (train, validation), table)
            stored = StoredVectors(table, pretrained.width, word_dropout=config.model.word_dropout)
            del encoder
        network = build_network(
            preparation.vocabulary,
            config,
            word_dim=preparation.word_dim,
            relations=len(relations),
            embedding=stored,
        )
        network.word_embedding.set_weights(weights)
        if preparation.ancestor:
            inherit(network, relations, preparation.vocabulary, load_model(preparation.ancestor))
        history = fit(
            network,
            train,
            validation,
            relations=relations,
            config=config.training,
            work_dir=work_dir,
            warm=bool(preparation.ancestor),
        )
    # The embedding is a model's first layer.
    return frozen + network.get_weights(), history
