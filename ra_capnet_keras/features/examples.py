"""A bag as a `tf.Example`: what ExampleGen writes and the `bags` signature reads."""

from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from ra_capnet_keras.data.bags import Bag
from ra_capnet_keras.data.records import Mention
from ra_capnet_keras.features.featurizer import mention_tensors
from ra_capnet_keras.tensor_types import Tensor

MENTION_FEATURES = {
    "text": tf.io.RaggedFeature(tf.string),
    "spans": tf.io.RaggedFeature(tf.int64),
    "types": tf.io.RaggedFeature(tf.string),
}


def bag_to_example(bag: Bag) -> tf.train.Example:
    """`head`, `tail`, `relations`, `source`; for each mention a `text`, 4 `spans`, 2 `types`."""
    text, spans, types = mention_tensors(bag.mentions)
    example = tf.train.Example()
    features = example.features.feature
    features["text"].bytes_list.value.extend(text)
    features["spans"].int64_list.value.extend(spans.ravel().tolist())
    names: dict[str, Any] = {"head": bag.pair[:1], "tail": bag.pair[1:], "relations": bag.relations}
    names.update(source=[bag.source], types=types.ravel())
    for key, values in names.items():
        features[key].bytes_list.value.extend(value.encode() for value in values)
    return example


def example_to_bag(serialized: bytes) -> Bag:
    features = tf.train.Example.FromString(serialized).features.feature
    head, tail, relations, source, texts, types = (
        [value.decode() for value in features[key].bytes_list.value]
        for key in ("head", "tail", "relations", "source", "text", "types")
    )
    offsets = features["spans"].int64_list.value
    spans = list(zip(offsets[0::2], offsets[1::2], strict=True))
    mentions = map(Mention, texts, spans[0::2], spans[1::2], types[0::2], types[1::2])
    return Bag((head[0], tail[0]), list(mentions), tuple(relations), *source)


def flatten_mentions(bags: Mapping[str, tf.RaggedTensor]) -> tuple[tuple[Tensor, ...], Tensor]:
    """The (text, spans, types) of parsed Examples, a mention a row, and each bag's size.

    `types` may be absent. A bag whose lists disagree in length gets size 0.
    """
    sizes = bags["text"].row_lengths()
    typed = bags["types"].row_lengths() > 0
    whole = (bags["spans"].row_lengths() == 4 * sizes) & (
        ~typed | (bags["types"].row_lengths() == 2 * sizes)
    )
    text, spans, given_types = (
        tf.boolean_mask(bags[key].values, tf.repeat(whole, bags[key].row_lengths()))
        for key in MENTION_FEATURES
    )
    sizes = tf.where(whole, sizes, 0)
    typed_rows = tf.where(tf.repeat(typed, sizes))
    types = tf.tensor_scatter_nd_update(
        tf.fill([tf.size(text), 2], ""), typed_rows, tf.reshape(given_types, [-1, 2])
    )
    return (text, tf.reshape(spans, [-1, 4]), types), sizes
