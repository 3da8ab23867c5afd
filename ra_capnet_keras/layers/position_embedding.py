from typing import Any

import keras
from keras import ops

from ra_capnet_keras.tensor_types import Shape, Tensor


def distance_to_span(positions: Tensor, start: Tensor, end: Tensor) -> Tensor:
    """Negative before the span [start, end), 0 inside it, and positive after it."""
    return ops.minimum(positions - start, 0) + ops.maximum(positions - end + 1, 0)


@keras.saving.register_keras_serializable("ra_capnet")
class PositionEmbedding(keras.layers.Layer):
    """Vectors xᵖ¹ and xᵖ² for each token's distance to the two entities (section 3.1).

    Takes a `sequence` `[M, L, ...]`, for its length and mask, and token `spans` `[M, 4]`: head
    start, head end, tail start, tail end. Gives `[xᵖ¹; xᵖ²]`, of shape `[M, L, 2 · output_dim]`,
    or with `merge_mode="sum"` their sum. Distances are clipped to ±`max_distance`.
    """

    def __init__(
        self, max_distance: int, output_dim: int, *, merge_mode: str = "concat", **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        if merge_mode not in ("concat", "sum"):
            raise ValueError(f"`merge_mode` must be 'concat' or 'sum', got {merge_mode!r}")
        self.max_distance = max_distance
        self.output_dim = output_dim
        self.merge_mode = merge_mode

    def build(self, sequence_shape: Shape, spans_shape: Shape) -> None:
        shape = (2 * self.max_distance + 1, self.output_dim)
        self.to_head = self.add_weight(shape=shape, initializer="uniform", name="to_head")
        self.to_tail = self.add_weight(shape=shape, initializer="uniform", name="to_tail")

    def call(self, sequence: Tensor, spans: Tensor) -> Tensor:
        spans = ops.cast(spans, "int32")
        positions = ops.expand_dims(ops.arange(ops.shape(sequence)[1], dtype="int32"), 0)

        def embed(table: Tensor, start: Tensor, end: Tensor) -> Tensor:
            distance = distance_to_span(positions, start, end)
            rows = ops.clip(distance, -self.max_distance, self.max_distance) + self.max_distance
            return ops.take(table, rows, axis=0)

        to_head = embed(self.to_head, spans[:, 0:1], spans[:, 1:2])
        to_tail = embed(self.to_tail, spans[:, 2:3], spans[:, 3:4])
        if self.merge_mode == "sum":
            return to_head + to_tail
        return ops.concatenate([to_head, to_tail], axis=-1)

    def compute_mask(self, sequence: Tensor, previous_mask: Tensor) -> Tensor:
        return previous_mask

    def compute_output_shape(self, sequence_shape: Shape, spans_shape: Shape) -> Shape:
        return (*sequence_shape[:2], self.output_dim * (1 if self.merge_mode == "sum" else 2))

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            "max_distance": self.max_distance,
            "output_dim": self.output_dim,
            "merge_mode": self.merge_mode,
        }
