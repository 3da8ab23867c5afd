from typing import Any

import keras
from keras import ops

from ra_capnet_keras.tensor_types import Shape, Tensor

PADDING_ID = 0
UNKNOWN_ID = 1


@keras.saving.register_keras_serializable("ra_capnet")
class WordEmbedding(keras.layers.Layer):
    """Word vectors xʷ (section 3.1): ids `[..., L]` → `[..., L, output_dim]`.

    Id 0 is padding and is masked. In training, a `word_dropout` share of the other ids becomes
    1, the unknown word, so that its vector is learned too.
    """

    def __init__(
        self, input_dim: int, output_dim: int, *, word_dropout: float = 0.0, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.input_dim = input_dim
        self.output_dim = output_dim
        self.word_dropout = word_dropout
        self.seed_generator = keras.random.SeedGenerator()

    def build(self, input_shape: Shape) -> None:
        self.embeddings = self.add_weight(
            shape=(self.input_dim, self.output_dim), initializer="uniform", name="embeddings"
        )

    def call(self, ids: Tensor, training: bool = False) -> Tensor:
        ids = ops.cast(ids, "int32")
        if training and self.word_dropout:
            draw = keras.random.uniform(ops.shape(ids), seed=self.seed_generator)
            dropped = ops.logical_and(draw < self.word_dropout, ops.not_equal(ids, PADDING_ID))
            ids = ops.where(dropped, UNKNOWN_ID, ids)
        return ops.cast(self._look_up(ids), self.compute_dtype)

    def _look_up(self, ids: Tensor) -> Tensor:
        # With `.value`, TensorFlow reads only these rows instead of copying the table.
        return ops.take(self.embeddings.value, ids, axis=0)

    def compute_mask(self, ids: Tensor, previous_mask: Tensor = None) -> Tensor:
        return ops.not_equal(ids, PADDING_ID)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (*input_shape, self.output_dim)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            "input_dim": self.input_dim,
            "output_dim": self.output_dim,
            "word_dropout": self.word_dropout,
        }
