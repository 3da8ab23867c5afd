"""Running a frozen encoder once, and not in every epoch."""

import dataclasses
import itertools
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from tqdm import tqdm

from ra_capnet_keras.features.padding import length_class, pad_rows
from ra_capnet_keras.features.vocabulary import FIRST_ID
from ra_capnet_keras.layers import PretrainedEncoder, WordEmbedding
from ra_capnet_keras.tensor_types import Shape, Tensor
from ra_capnet_keras.training.encoded_bags import EncodedBags

_TOKENS_A_CALL = 2048
_DTYPE = np.dtype("float16")

logger = logging.getLogger(__name__)


class StoredVectors(WordEmbedding):
    """An embedding whose table is a file, with a row for each token of each sentence."""

    def __init__(self, path: Path, output_dim: int, **kwargs: Any) -> None:
        table = np.memmap(path, _DTYPE, "r").reshape(-1, output_dim)
        super().__init__(len(table), output_dim, **kwargs)
        self._take = lambda ids: np.asarray(table[ids])

    def build(self, input_shape: Shape) -> None:
        """It has no weights."""

    def _look_up(self, ids: Tensor) -> Tensor:
        vectors = tf.numpy_function(self._take, [ids], _DTYPE, stateful=False)
        return tf.ensure_shape(vectors, [*ids.shape, self.output_dim])


def store_vectors(
    encoder: PretrainedEncoder, splits: Sequence[EncodedBags], path: Path
) -> list[EncodedBags]:
    """Writes the table of `StoredVectors`, and gives the splits with its rows as their tokens.

    It goes on from where a killed run stopped writing.
    """
    tokens = np.concatenate([split.features.tokens for split in splits])
    lengths = np.concatenate([np.diff(split.features.splits) for split in splits])
    bounds = np.append(0, np.cumsum(lengths)).astype(np.int32)
    # The file holds the sentences by length, so that a call has little padding.
    order = np.argsort(lengths, kind="stable")
    first_rows = np.empty_like(lengths)
    first_rows[order] = FIRST_ID + np.cumsum(lengths[order]) - lengths[order]
    call_of = first_rows[order] // _TOKENS_A_CALL + length_class(lengths[order]).numpy()
    calls = np.split(order, np.flatnonzero(np.diff(call_of)) + 1)

    flat = tf.constant(tokens), tf.constant(bounds)

    @tf.function(input_signature=[tf.TensorSpec([None], tf.int32)], autograph=False)
    def encode(sentences: Tensor) -> Tensor:
        ids = pad_rows(*flat, sentences)
        return tf.cast(tf.boolean_mask(encoder(ids), ids > 0), _DTYPE)

    row_bytes = encoder.output_dim * _DTYPE.itemsize
    logger.info("Encoding %d tokens into %d MiB", len(tokens), len(tokens) * row_bytes >> 20)
    with path.open("ab") as file:
        written = file.tell() // row_bytes
        for sentences in tqdm(calls, "Encoding", leave=False, disable=None):
            start, last = int(first_rows[sentences[0]]), sentences[-1]
            if first_rows[last] + lengths[last] > written:
                # This drops half a call's rows, or adds the zeros of padding and unknown.
                file.truncate(start * row_bytes)
                file.write(encode(sentences.astype(np.int32)).numpy().tobytes())

    rows = (np.repeat(first_rows - bounds[:-1], lengths) + np.arange(len(tokens))).astype(np.int32)
    ends = list(itertools.accumulate(len(split.features.tokens) for split in splits))
    return [
        dataclasses.replace(split, features=split.features._replace(tokens=own))
        for split, own in zip(splits, np.split(rows, ends[:-1]), strict=True)
    ]
