import keras
from keras import ops

from ra_capnet_keras.tensor_types import Shape, Tensor


@keras.saving.register_keras_serializable("ra_capnet")
class SpanMeans(keras.layers.Layer):
    """Mean states of the head, of the tail (Eq. 4's entity states) and of the words between.

    Takes `states` `[M, L, d]` and token `spans` `[M, 4]`; gives three tensors `[M, d]`. Masked
    steps do not count, and the mean of no words is zero.
    """

    def call(
        self, states: Tensor, spans: Tensor, states_mask: Tensor = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        head_start, head_end, tail_start, tail_end = ops.unstack(ops.cast(spans, "int32"), 4, 1)
        starts = ops.stack([head_start, tail_start, ops.minimum(head_end, tail_end)], axis=1)
        ends = ops.stack([head_end, tail_end, ops.maximum(head_start, tail_start)], axis=1)
        positions = ops.arange(ops.shape(states)[1], dtype="int32")
        inside = ops.logical_and(positions >= starts[..., None], positions < ends[..., None])
        if states_mask is not None:
            inside = ops.logical_and(inside, states_mask[:, None, :])
        weights = ops.cast(inside, states.dtype)
        weights = weights / ops.maximum(ops.sum(weights, axis=-1, keepdims=True), 1.0)
        head, tail, between = ops.unstack(ops.matmul(weights, states), 3, 1)
        return head, tail, between

    def compute_mask(self, states: Tensor, previous_mask: Tensor) -> None:
        return None

    def compute_output_shape(self, states_shape: Shape, spans_shape: Shape) -> tuple[Shape, ...]:
        return ((states_shape[0], states_shape[-1]),) * 3
