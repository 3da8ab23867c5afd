from typing import Any

import keras
from keras import ops

from ra_capnet_keras.tensor_types import Shape, Tensor

PIECES = 3


@keras.saving.register_keras_serializable("ra_capnet")
class PiecewiseCNN(keras.layers.Layer):
    """A convolution over 3 words, and each filter's maximum in 3 pieces (Zeng et al. 2015).

    The pieces end with the first entity, with the second, and with the sentence. Takes `words`
    `[M, L, k]` and token `spans` `[M, 4]`. Gives the rectified maxima `[M, 3 · filters]` and,
    in place of attention, each word's share of its piece's maxima, `[M, 3, L]`.
    """

    def __init__(self, filters: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.filters = filters

    def build(self, words_shape: Shape, spans_shape: Shape) -> None:
        self.convolution = keras.layers.Conv1D(
            self.filters, 3, padding="same", activation="relu", dtype=self.dtype_policy
        )
        self.convolution.build(words_shape)

    def call(
        self, words: Tensor, spans: Tensor, words_mask: Tensor = None
    ) -> tuple[Tensor, Tensor]:
        mentions, length = ops.shape(words)[:2]
        ends = ops.cast(spans, "int32")[:, 1::2, None]
        piece = ops.sum(ops.cast(ops.arange(length, dtype="int32") >= ends, "int32"), axis=1)
        if words_mask is not None:
            words = ops.where(words_mask[:, :, None], words, 0.0)
            piece = ops.where(words_mask, piece, PIECES)
        # Masked words make a fourth piece, which is dropped.
        segment = ops.reshape(ops.arange(mentions, dtype="int32")[:, None] * 4 + piece, (-1,))
        responses = ops.reshape(self.convolution(words), (-1, self.filters))
        maxima = ops.relu(ops.segment_max(responses, segment, mentions * 4))
        features = ops.reshape(maxima, (-1, 4 * self.filters))[:, : PIECES * self.filters]

        won = ops.where(responses == ops.take(maxima, segment, axis=0), responses, 0.0)
        shares = ops.one_hot(piece, 4, axis=1, dtype=won.dtype)[:, :PIECES]
        shares = shares * ops.reshape(ops.sum(won, axis=1), (mentions, 1, length))
        return features, ops.divide_no_nan(shares, ops.sum(shares, axis=2, keepdims=True))

    def compute_mask(self, words: Tensor, previous_mask: Tensor) -> None:
        return None

    def compute_output_shape(self, words_shape: Shape, spans_shape: Shape) -> tuple[Shape, Shape]:
        mentions, length, _ = words_shape
        return (mentions, PIECES * self.filters), (mentions, PIECES, length)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"filters": self.filters}
