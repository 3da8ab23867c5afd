"""From `Features` to a padded batch."""

import tensorflow as tf

from ra_capnet_keras.features.featurizer import Features
from ra_capnet_keras.tensor_types import Tensor


def pad_rows(values: Tensor, splits: Tensor, rows: Tensor) -> Tensor:
    """The chosen `rows` of a flat list, padded on the right with zeros."""
    starts = tf.gather(splits, rows)[:, None]
    lengths = tf.gather(splits, rows + 1)[:, None] - starts
    positions = tf.range(tf.maximum(tf.reduce_max(lengths), 0))
    inside = positions < lengths
    padded = tf.gather(values, tf.where(inside, starts + positions, 0))
    return tf.where(inside if values.shape.rank == 1 else inside[..., None], padded, 0)


def length_class(lengths: Tensor) -> Tensor:
    """Rises each time that lengths double past 64, so a batch of one class has little padding."""
    return tf.searchsorted(64 * 2 ** tf.range(16), lengths, out_type=tf.int64)


def model_inputs(features: Features, mentions: Tensor) -> dict[str, Tensor]:
    """The model's inputs for the chosen `mentions`, with each of their sentences once."""
    sentences, sentence_of = tf.unique(tf.gather(features.sentence_of, mentions))
    return {
        "tokens": pad_rows(features.tokens, features.splits, sentences),
        "casing": pad_rows(features.casing, features.splits, sentences),
        "sentence_of": sentence_of,
        "spans": tf.gather(features.spans, mentions),
        "types": tf.gather(features.types, mentions),
    }
