"""The one feature function, shared by training, Transform and the export."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from ra_capnet_keras.config import FeatureConfig
from ra_capnet_keras.data.records import Mention
from ra_capnet_keras.features.pieces import PieceTokenizer
from ra_capnet_keras.features.sentences import split_sentences
from ra_capnet_keras.features.tokens import casing_of, lower_case
from ra_capnet_keras.features.vocabulary import FIRST_ID, Vocabulary
from ra_capnet_keras.layers.word_embedding import UNKNOWN_ID
from ra_capnet_keras.tensor_types import Tensor

MENTION_SPECS = [
    tf.TensorSpec([None], tf.string, name="text"),
    tf.TensorSpec([None, 4], tf.int64, name="spans"),
    tf.TensorSpec([None, 2], tf.string, name="types"),
]


class Features(NamedTuple):
    """The model's inputs before padding, as int32 tensors or arrays; see `RelationModel`."""

    tokens: Tensor
    """[T]: the word ids of S sentences, one after another."""
    casing: Tensor
    """[T]"""
    splits: Tensor
    """[S + 1]: sentence s owns `tokens[splits[s]:splits[s + 1]]`."""
    sentence_of: Tensor
    """[N]"""
    spans: Tensor
    """[N, 4]"""
    types: Tensor
    """[N, 2]"""


class Featurized(NamedTuple):
    features: Features
    offsets: Tensor
    """[T, 2]: each token's characters in its text."""
    valid: Tensor
    lost_middle: Tensor


class Featurizer(tf.Module):
    """Turns `text` `[N]`, character `spans` `[N, 4]` and `types` `[N, 2]` into `Features`."""

    def __init__(self, vocabulary: Vocabulary, config: FeatureConfig) -> None:
        super().__init__()
        self.config = vocabulary.within_reach(config)
        self.words = _lookup_table(vocabulary.words)
        self.pieces = PieceTokenizer(vocabulary.pretrained) if vocabulary.pretrained else None
        self.types = _lookup_table(vocabulary.types)

    def __call__(self, text: Tensor, spans: Tensor, types: Tensor) -> Featurized:
        sentences = split_sentences(text, spans, self.config, self.pieces)
        words, word_of = tf.unique(sentences.words)
        features = Features(
            tokens=sentences.pieces if self.pieces else tf.gather(self._word_ids(words), word_of),
            casing=tf.gather(casing_of(words), word_of),
            splits=sentences.splits,
            sentence_of=sentences.sentence_of,
            spans=sentences.spans,
            types=self.types.lookup(tf.reshape(types, [tf.size(text), 2])),
        )
        return Featurized(features, sentences.offsets, sentences.valid, sentences.lost_middle)

    def _word_ids(self, words: Tensor) -> Tensor:
        exact = self.words.lookup(words)
        return tf.where(exact == UNKNOWN_ID, self.words.lookup(lower_case(words)), exact)


def mention_tensors(mentions: Sequence[Mention]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Arrays that match `MENTION_SPECS`."""
    # A lone surrogate becomes bytes that the graph marks invalid, rather than an error here.
    text = [mention.text.encode(errors="surrogatepass") for mention in mentions]
    spans = itertools.chain.from_iterable((*mention.head, *mention.tail) for mention in mentions)
    types = [name for mention in mentions for name in (mention.head_type, mention.tail_type)]
    return (
        np.array(text, dtype=object),
        np.fromiter(spans, np.int64).reshape(len(mentions), 4),
        np.array(types, dtype=object).reshape(-1, 2),
    )


def named_mention_tensors(mentions: Sequence[Mention]) -> dict[str, np.ndarray]:
    """The inputs of the `serving_default` signature."""
    names = [spec.name for spec in MENTION_SPECS]
    return dict(zip(names, mention_tensors(mentions), strict=True))


def _lookup_table(names: list[str]) -> tf.lookup.StaticHashTable:
    # "" is unknown in any case; listing it spares TensorFlow an empty table.
    keys = tf.constant(["", *names])
    ids = tf.range(UNKNOWN_ID, FIRST_ID + len(names))
    return tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(keys, ids), UNKNOWN_ID)
