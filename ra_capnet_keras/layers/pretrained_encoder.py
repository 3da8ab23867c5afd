from collections.abc import Mapping
from typing import Any

import keras
from keras import ops

from ra_capnet_keras.layers.word_embedding import PADDING_ID
from ra_capnet_keras.tensor_types import Shape, Tensor

# Added to the tokenizer's ids, since its own padding id need not be ours.
PIECE_OFFSET = PADDING_ID + 1


def upper_half(backbone: keras.Model) -> keras.Model:
    """Gives the states of the upper layers; the last alone is bent towards its first task."""
    layers = backbone.transformer_layers
    return keras.Model(backbone.input, [layer.output for layer in layers[len(layers) // 2 :]])


@keras.saving.register_keras_serializable("ra_capnet")
class PretrainedEncoder(keras.layers.Layer):
    """A keras-hub backbone in place of word vectors: ids `[S, L]` → `[S, L, hidden_dim]`.

    A token's vector is its mean state in the upper half of the layers. An id is the tokenizer's
    plus 1, and 0 pads on the right. Start and end tokens are added for the backbone alone.

    Args:
        backbone_config: the serialised backbone. Its weights are not loaded here.
        start_id: the tokenizer's id of the start token.
        end_id: that of the end token.
    """

    def __init__(
        self, backbone_config: Mapping[str, Any], start_id: int, end_id: int, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.backbone_config = dict(backbone_config)
        self.start_id = start_id
        self.end_id = end_id
        settings = {**backbone_config["config"], "dtype": self.dtype_policy.name}
        backbone = keras.saving.deserialize_keras_object({**backbone_config, "config": settings})
        self.output_dim = backbone.hidden_dim
        self.backbone = upper_half(backbone)
        self.built = True

    def call(self, ids: Tensor, training: bool = False) -> Tensor:
        ids = ops.pad(ops.cast(ids, "int32"), [(0, 0), (1, 1)])
        positions = ops.arange(ops.shape(ids)[1], dtype="int32")[None]
        end = 1 + ops.sum(ops.cast(ids > PADDING_ID, "int32"), axis=1, keepdims=True)
        ids = ops.where(positions == end, self.end_id, ops.maximum(ids - PIECE_OFFSET, 0))
        inputs = {
            "token_ids": ops.where(positions == 0, self.start_id, ids),
            "padding_mask": ops.cast(positions <= end, "int32"),
            "segment_ids": ops.zeros_like(ids),
        }
        inputs = {key: inputs[key] for key in self.backbone.input}
        states = keras.tree.flatten(self.backbone(inputs, training=training))
        return sum(state[:, 1:-1] for state in states) / len(states)

    def compute_mask(self, ids: Tensor, previous_mask: Tensor = None) -> Tensor:
        return ops.not_equal(ids, PADDING_ID)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (*input_shape, self.output_dim)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            "backbone_config": self.backbone_config,
            "start_id": self.start_id,
            "end_id": self.end_id,
        }
