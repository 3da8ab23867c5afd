"""Starting from an earlier model, whose words, types and relations may be others."""

from collections.abc import Hashable, Sequence

import keras
import numpy as np

from ra_capnet_keras.config import Config
from ra_capnet_keras.export.trained_model import TrainedModel
from ra_capnet_keras.features.vocabulary import FIRST_ID, Vocabulary
from ra_capnet_keras.features.word_vectors import Learned
from ra_capnet_keras.models import RelationModel

# The settings that neither shape a weight nor change what it means.
_FREE_SETTINGS = {
    *("dropout", "word_dropout", "bag_pooling", "bag_sharpness", "routing_iterations"),
    *("margin", "absent_weight", "l2_weight", "entropy_weight", "auxiliary_weight"),
    *("disagreement_weight", "head_disagreement", "capsule_disagreement"),
}

Names = Sequence[Hashable]


def why_not_from(old: Config, new: Config) -> str | None:
    """The setting by which a model of the `new` config cannot use the weights of an `old` one."""
    before, now = (config.model.model_dump(exclude=_FREE_SETTINGS) for config in (old, new))
    for name in now:
        if before[name] != now[name]:
            return f"model.{name} was {before[name]}, and is now {now[name]}"
    return None


def learned_vectors(model: TrainedModel) -> Learned:
    return Learned(model.vocabulary.words, model.network.word_embedding.get_weights()[0])


def inherit(
    network: RelationModel, relations: Sequence[str], vocabulary: Vocabulary, old: TrainedModel
) -> None:
    """Copies all but the word embedding. What is new keeps its first values."""

    def names_along(
        layer: str, weight: keras.Variable, source: np.ndarray
    ) -> tuple[int, Names, Names]:
        """The axis that may differ, and the names along it in the new and the old weight."""
        if layer == "type_embedding":
            reserved = range(FIRST_ID)
            return 0, [*reserved, *vocabulary.types], [*reserved, *old.vocabulary.types]
        if layer == "classifier":
            return -1, [*relations, None], [*old.card.relations, None]
        if layer in ("routing", "auxiliary_head"):
            axis = -2 if (layer, weight.name) == ("routing", "kernel") else -1
            return axis, relations, old.card.relations
        # The FFN gains inputs, at the end, when the data gains entity types.
        return 0, range(weight.shape[0]), range(len(source))

    for name, layer in vars(network).items():
        theirs = getattr(old.network, name, None)
        if name == "word_embedding" or not isinstance(theirs, keras.layers.Layer):
            continue
        for weight, source in zip(layer.weights, theirs.get_weights(), strict=True):
            if not source.ndim:
                weight.assign(source)
                continue
            axis, new_names, old_names = names_along(name, weight, source)
            row_of = {each: row for row, each in enumerate(old_names)}
            kept = [row for row, each in enumerate(new_names) if each in row_of]
            values = np.array(weight.numpy())
            inherited = source.take([row_of[new_names[row]] for row in kept], axis)
            np.moveaxis(values, axis, 0)[kept] = np.moveaxis(inherited, axis, 0)
            weight.assign(values)
