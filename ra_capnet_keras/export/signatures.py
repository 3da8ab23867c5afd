"""The SavedModel: raw text in, scores out, with no need of this project.

TF Serving's batching joins and splits tensors on axis 0, so each has a row for each item.
"""

from pathlib import Path

import keras
import tensorflow as tf

from ra_capnet_keras.card import ModelCard
from ra_capnet_keras.export.chunked_scoring import score_in_chunks
from ra_capnet_keras.features.examples import MENTION_FEATURES, flatten_mentions
from ra_capnet_keras.features.featurizer import MENTION_SPECS, Featurizer
from ra_capnet_keras.features.padding import pad_rows
from ra_capnet_keras.models import RelationModel
from ra_capnet_keras.tensor_types import Tensor


class Signatures:
    def __init__(self, model: RelationModel, featurizer: Featurizer, card: ModelCard) -> None:
        self.model = model
        self.featurizer = featurizer
        self.card = card
        self.score = tf.function(self._score, input_signature=MENTION_SPECS, autograph=False)
        self.explain = tf.function(self._explain, input_signature=MENTION_SPECS, autograph=False)

    def _score(
        self, text: Tensor, spans: Tensor, types: Tensor, *, explain: bool = False
    ) -> dict[str, Tensor]:
        features, offsets, valid, lost_middle = self.featurizer(text, spans, types)
        outputs = score_in_chunks(self.model, features, attention=explain)
        if explain:
            outputs["token_spans"] = pad_rows(offsets, features.splits, features.sentence_of)
        zeroed = {name: _zero_unless(valid, values) for name, values in outputs.items()}
        return zeroed | {"valid": valid, "lost_middle": lost_middle}

    def serving_default(self, text: Tensor, spans: Tensor, types: Tensor) -> dict[str, Tensor]:
        outputs = self.score(text, spans, types)
        return {"scores": outputs["scores"], "valid": outputs["valid"]}

    def _explain(self, text: Tensor, spans: Tensor, types: Tensor) -> dict[str, Tensor]:
        return self._score(text, spans, types, explain=True)

    def bags(self, examples: Tensor) -> dict[str, Tensor]:
        mentions, sizes = flatten_mentions(tf.io.parse_example(examples, MENTION_FEATURES))
        outputs = self.score(*mentions)
        by_bag = tf.RaggedTensor.from_row_lengths(outputs["valid"], sizes, validate=False)
        valid = (sizes > 0) & tf.reduce_all(by_bag, axis=1)
        scores = self.model.pooling(outputs["scores"], sizes)
        return {"scores": _zero_unless(valid, scores), "valid": valid}

    def metadata(self, dummy: Tensor) -> dict[str, Tensor]:
        return {"metadata": tf.fill(tf.shape(dummy), self.card.to_json())}


def write_saved_model(
    model: RelationModel, featurizer: Featurizer, card: ModelCard, folder: Path
) -> None:
    # An RNN traced beside a GPU would hold cuDNN ops, which a CPU cannot load.
    twin = type(model).from_config(model.get_config() | {"use_cudnn": False})
    twin.set_weights(model.get_weights())
    signatures = Signatures(twin, featurizer, card)

    # A plain `tf.saved_model.save` reloads in Python, but loses its variables in a Session.
    archive = keras.export.ExportArchive()
    # The endpoints bring the weights; tracking the model too would store, and load, each twice.
    archive.track(featurizer)
    archive.add_endpoint("serving_default", signatures.serving_default, MENTION_SPECS)
    archive.add_endpoint("explain", signatures.explain, MENTION_SPECS)
    archive.add_endpoint("bags", signatures.bags, [tf.TensorSpec([None], tf.string, "examples")])
    archive.add_endpoint(
        "metadata", signatures.metadata, [tf.TensorSpec([None], tf.string, "dummy")]
    )
    archive.write_out(str(folder), verbose=False)


def _zero_unless(valid: Tensor, values: Tensor) -> Tensor:
    return tf.where(tf.reshape(valid, [-1] + [1] * (values.shape.rank - 1)), values, 0)
