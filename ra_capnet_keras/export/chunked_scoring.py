"""Scoring any number of mentions in bounded memory, inside the graph."""

import tensorflow as tf

from ra_capnet_keras.features.featurizer import Features
from ra_capnet_keras.features.padding import length_class, model_inputs
from ra_capnet_keras.models import RelationModel
from ra_capnet_keras.tensor_types import Tensor

# Mentions times tokens in a chunk. Each mention counts for some tokens more, for its capsules.
_CHUNK_TOKENS = 16_384
_TOKENS_A_MENTION = 24


def score_in_chunks(
    model: RelationModel, features: Features, *, attention: bool = False
) -> dict[str, Tensor]:
    """`scores` `[N, R]` and, if asked, `attention` `[N, heads, L]`, in the mentions' order.

    Mentions go by length and then by sentence, so a chunk has little padding and shares the most.
    """
    lengths = tf.gather(features.splits[1:] - features.splits[:-1], features.sentence_of)
    longest = tf.maximum(tf.reduce_max(lengths), 0)
    keys = tf.cast(lengths, tf.int64) * 2**32 + tf.cast(features.sentence_of, tf.int64)
    order = tf.argsort(keys, stable=True)
    lengths = tf.gather(lengths, order)
    costs = tf.cumsum(tf.cast(lengths + _TOKENS_A_MENTION, tf.int64), exclusive=True)
    _, _, sizes = tf.unique_with_counts(costs // _CHUNK_TOKENS + length_class(lengths))
    starts = tf.cumsum(sizes, exclusive=True)

    shapes = {"scores": [None, model.relations]}
    if attention:
        shapes["attention"] = [None, model.attention_heads, None]

    def score_chunk(chunk: Tensor, results: dict[str, Tensor]) -> tuple[Tensor, dict[str, Tensor]]:
        mentions = order[starts[chunk] : starts[chunk] + sizes[chunk]]
        outputs = model.score_mentions(model_inputs(features, mentions))
        missing = longest - tf.shape(outputs["attention"])[2]
        outputs["attention"] = tf.pad(outputs["attention"], [[0, 0], [0, 0], [0, missing]])
        return chunk + 1, {name: results[name].write(chunk + 1, outputs[name]) for name in shapes}

    def empty_result(shape: list[int | None]) -> tf.TensorArray:
        # A first, empty piece gives the result its shape when there are no mentions.
        pieces = tf.TensorArray(
            tf.float32, tf.size(sizes) + 1, element_shape=shape, infer_shape=False
        )
        return pieces.write(0, tf.zeros([0, *(size or longest for size in shape[1:])]))

    _, results = tf.while_loop(
        lambda chunk, _: chunk < tf.size(sizes),
        score_chunk,
        (0, {name: empty_result(shape) for name, shape in shapes.items()}),
        parallel_iterations=4,
    )
    restore = tf.math.invert_permutation(order)
    return {name: tf.gather(pieces.concat(), restore) for name, pieces in results.items()}
