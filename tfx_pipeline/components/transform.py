"""Transform's module: embedding ids and entity positions, from the library's feature function."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
import tensorflow_transform as tft

from ra_capnet_keras.config import Config
from ra_capnet_keras.features.examples import flatten_mentions
from ra_capnet_keras.features.featurizer import Features, Featurizer
from ra_capnet_keras.features.vocabulary import Vocabulary
from ra_capnet_keras.training.encoded_bags import EncodedBags, concatenate
from tfx_pipeline.components.stored_examples import read_in_pair_order

_COPIED = ("head", "tail", "relations", "source")
_COMPUTED = ("tokens", "casing", "lengths", "positions", "types", "lost_middle")
_BAGS_A_PIECE = 4096


def preprocessing_fn(
    inputs: Mapping[str, tf.RaggedTensor], custom_config: Mapping[str, Any]
) -> dict[str, tf.SparseTensor]:
    """Flat lists for each bag, which hold for each mention in turn:

    `tokens` and `casing` (as many as its entry in `lengths`), 4 `positions` (the tokens at which
    the head and the tail start and end), 2 `types` and a `lost_middle` flag.
    """
    config = Config.model_validate_json(custom_config["config"])
    vocabulary = Vocabulary.load(Path(custom_config["vocabulary_uris"][0]))
    featurizer = tft.make_and_track_object(lambda: Featurizer(vocabulary, config.features))
    mentions, sizes = flatten_mentions(inputs)
    features, _, _, lost_middle = featurizer(*mentions)

    def sentences(values: tf.Tensor) -> tf.RaggedTensor:
        rows = tf.RaggedTensor.from_row_splits(values, tf.cast(features.splits, tf.int64))
        return tf.gather(rows, features.sentence_of)

    tokens = sentences(features.tokens)
    by_mention = {
        "tokens": tokens,
        "casing": sentences(features.casing),
        "lengths": tokens.row_lengths(),
        "positions": features.spans,
        "types": features.types,
        "lost_middle": lost_middle,
    }
    outputs = {key: inputs[key] for key in _COPIED} | {
        key: _by_bag(tf.cast(values, tf.int64), sizes) for key, values in by_mention.items()
    }
    # Transform would store a ragged output under another name.
    return {key: values.to_sparse() for key, values in outputs.items()}


def _by_bag(values: Any, sizes: tf.Tensor) -> tf.RaggedTensor:
    return tf.RaggedTensor.from_row_lengths(values, sizes).merge_dims(1, -1)


def read_transformed(patterns: Sequence[str]) -> EncodedBags:
    """What `preprocessing_fn` emitted for a split."""
    return concatenate(_pieces(read_in_pair_order(patterns)))


def _pieces(stored: Sequence[bytes]) -> Iterator[EncodedBags]:
    spec = {key: tf.io.RaggedFeature(tf.string) for key in _COPIED} | {
        key: tf.io.RaggedFeature(tf.int64) for key in _COMPUTED
    }
    for start in range(0, len(stored), _BAGS_A_PIECE):
        bags = tf.io.parse_example(stored[start : start + _BAGS_A_PIECE], spec)
        flat = {key: values.flat_values.numpy() for key, values in bags.items()}
        yield EncodedBags(
            pairs=[
                (h.decode(), t.decode()) for h, t in zip(flat["head"], flat["tail"], strict=True)
            ],
            labels=[tuple(map(bytes.decode, names)) for names in bags["relations"].to_list()],
            sizes=bags["lengths"].row_lengths().numpy(),
            features=Features(
                tokens=flat["tokens"],
                casing=flat["casing"],
                splits=np.append(0, np.cumsum(flat["lengths"])),
                sentence_of=np.arange(len(flat["lengths"])),
                spans=flat["positions"],
                types=flat["types"],
            ),
            lost_middle=int(flat["lost_middle"].sum()),
            sources=[sys.intern(source.decode()) for source in flat["source"]],
        )
